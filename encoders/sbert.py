"""sentence-transformers text towers, distilled to match a CLIP picture tower."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike
from sentence_transformers import SentenceTransformer
from transformers import AutoModel

from encoders.kernels import fused
from encoders.loading import check_match
from encoders.protocol import Weights
from encoders.runtime import DTYPES, inference, to_numpy


def load_sentence_encoder(folder: Path, device: str) -> Any:
    """Refuses one whose weights are missing or left over."""
    # The library fills missing weights with random ones and keeps no report of it.
    model, report = AutoModel.from_pretrained(folder, output_loading_info=True, trust_remote_code=False)
    missing = [key for key in report["missing_keys"] if not key.startswith("pooler.")]
    check_match(model, folder, missing, report["unexpected_keys"])
    return SentenceTransformer(str(folder), device=device, trust_remote_code=False)


class Texts:
    """A sentence encoder as a text tower."""

    def __init__(self, weights: Weights) -> None:
        if not (weights.folder / "modules.json").is_file():
            raise ValueError(f"{weights.folder} has no modules.json, so it is no sentence-transformers model")
        self._device = weights.device
        self._model = load_sentence_encoder(weights.folder, weights.device)
        fused(self._model.to(DTYPES[weights.precision]))

    def embed(self, texts: Sequence[str], language: str) -> ArrayLike:
        with inference(self._device):
            return to_numpy(
                self._model.encode(list(texts), batch_size=len(texts), convert_to_tensor=True, show_progress_bar=False)
            )

    def overflows(self, text: str) -> bool:
        return bool(len(self._model.tokenizer.encode(text, verbose=False)) > self._model.max_seq_length)
