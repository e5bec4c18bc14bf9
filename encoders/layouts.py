"""What a model's small files say about it. Reading them imports no heavy library."""

import json
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def read_json(path: Path) -> dict[str, Any]:
    """Empty where there is no such file."""
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def clip_folder(folder: Path) -> Path:
    """sentence-transformers keeps a CLIP one level down."""
    return folder / "0_CLIPModel" if (folder / "0_CLIPModel").is_dir() else folder


def model_type(folder: Path) -> str:
    """As its config.json has it."""
    return str(read_json(clip_folder(folder) / "config.json").get("model_type"))


def m_clip_companions(folder: Path, options: Mapping[str, str]) -> dict[str, str]:
    """The model whose config an M-CLIP is built from."""
    return {"modelBase": read_json(folder / "config.json")["modelBase"]}


def open_clip_companions(folder: Path, options: Mapping[str, str]) -> dict[str, str]:
    """The text model and tokenizer that an open_clip config names."""
    if "arch" in options:
        library = find_spec("open_clip")
        config = read_json(
            Path((library and library.origin) or "").with_name("model_configs") / f"{options['arch']}.json"
        )
    else:
        config = read_json(folder / "open_clip_config.json").get("model_cfg", {})
    own_tokenizer = "arch" not in options and any(folder.glob("tokenizer*"))
    roles = ["hf_model_name"] if own_tokenizer else ["hf_model_name", "hf_tokenizer_name"]
    return {role: name for role in roles if (name := config.get("text_cfg", {}).get(role))}


def embeds_pictures(folder: Path) -> bool:
    """Says whether a sentence-transformers model takes pictures as well as texts."""
    return "image" in read_json(folder / "sentence_bert_config.json").get("modality_config", {})
