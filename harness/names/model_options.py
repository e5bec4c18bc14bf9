"""The options of translators and encoders. As with a method, a record's fields are its options and their help."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from encoders.catalogue import BASELINE_ENGLISH, BASELINE_OTHERS
from harness.compute.servers import CONCURRENCY, MOST_CONCURRENCY

_Beams = Annotated[int, Field(ge=1, le=50)]


@dataclass(frozen=True)
class NoOptions:
    """For a name that takes neither a location nor an option."""


@dataclass(frozen=True)
class FolderOptions:
    """For a name that takes a folder and nothing else."""

    folder: Path


@dataclass(frozen=True)
class TranslationModelOptions:
    """A translation model. MODEL is the hub id or the folder of another one of its family."""

    model: str | None = None
    _: KW_ONLY
    n: Annotated[_Beams, "how many of the best translations are readings"] = 1
    beam: Annotated[_Beams, "the width of the search, which is at least n"] = 5
    via: Annotated[str | None, "a language to translate through"] = None
    back: Annotated[str | None, "a language to translate to and back from"] = None
    tokenizer: Annotated[str | None, "for a converted folder, which holds none"] = None
    source: Annotated[str, "the languages of a single OPUS-MT model, as in fa/hi"] = ""


@dataclass(frozen=True)
class TrainedChatOptions:
    """A chat model that was trained to translate, under its maker's prompt."""

    model: str | None = None
    _: KW_ONLY
    tokens: Annotated[int, Field(ge=1, le=32768), "of its longest answer"] = 128
    url: Annotated[str | None, "of an OpenAI-compatible server that runs MODEL"] = None
    revision: Annotated[str | None, "names what that server runs, if it does not say"] = None
    concurrency: Annotated[int, Field(ge=1, le=MOST_CONCURRENCY), "requests in flight to that server"] = CONCURRENCY


@dataclass(frozen=True)
class ChatOptions(TrainedChatOptions):
    """Any chat model, local or served."""

    _: KW_ONLY
    prompt: Annotated[str, "readings, describe, or your own template's file"] = "readings"
    n: Annotated[int | None, Field(ge=1, le=20), "how many readings it is asked for; by default 3"] = None


@dataclass(frozen=True, kw_only=True)
class BaselineOptions:
    """The organisers' baseline, which reads texts and pictures as they are written."""

    en: Annotated[str, "the encoder for English items"] = BASELINE_ENGLISH
    others: Annotated[str, "the encoder for all other items"] = BASELINE_OTHERS


@dataclass(frozen=True)
class DualEncoderOptions:
    """A model with both towers, by its hub id or its folder."""

    model: str


@dataclass(frozen=True)
class OpenClipOptions(DualEncoderOptions):
    """A model of open_clip, by its hub id or its folder."""

    _: KW_ONLY
    arch: Annotated[str | None, "for weights without a config, as open_clip.list_pretrained() gives it"] = None
    tag: Annotated[str | None, "likewise"] = None


@dataclass(frozen=True)
class TextTowerOptions(DualEncoderOptions):
    """A text tower, by its hub id or its folder."""

    _: KW_ONLY
    pictures: Annotated[str | None, "the encoder whose picture tower it was trained to match"] = None
