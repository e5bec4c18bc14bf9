"""The options of translators and encoders. As with a method, a record's fields are its options and their help."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from encoders.catalogue import BASELINE_ENGLISH, BASELINE_OTHERS
from harness.services.server import ChatServerOptions, ServerOptions
from translators.answers import AnswerKind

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


@dataclass
class TrainedChatOptions(ChatServerOptions):
    """A chat model that was trained to translate, under its maker's prompt."""

    model: str | None = None
    _: KW_ONLY
    tokens: Annotated[int | None, Field(ge=1, le=32768), "of its longest answer; by default 128 for each sense"] = None


@dataclass
class ChatOptions(TrainedChatOptions):
    """Any chat model, local or served. A translation service or an embedding server takes the first six options."""

    _: KW_ONLY
    prompt: Annotated[str, "readings, describe, or your own template's file"] = "readings"
    answer: Annotated[AnswerKind | None, "json, or text for a plain list; your own prompt has text by default"] = None
    n: Annotated[int | None, Field(ge=1, le=20), "how many readings it is asked for; by default 3"] = None


@dataclass
class EmbeddingServerOptions(ServerOptions):
    """An encoder at a server, by the name that it has there."""

    model: str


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
