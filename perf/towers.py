"""SigLIP 2 base's towers alone, in the harness and in inference runtimes. Each runs in its own process."""

import json
import os
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from perf.peers import SIGLIP

COUNTS = {"pictures": 32, "texts": 64}
# A peer gets the best of these.
_BATCHES = {"pictures": (2, 8), "texts": (8, 32)}
Embed = Callable[[Any], Any]


def absent(peer: str) -> str | None:
    if not find_spec(peer):
        return f"{peer} is not installed"
    if peer == "openvino" and find_spec("openvino_telemetry"):
        return "openvino would report usage; uninstall openvino-telemetry"
    return None


def export(folder: str, photos: str) -> None:
    """The inputs, plain transformers' vectors of them, and each tower as an ONNX file."""
    import torch
    from PIL import Image
    from transformers import AutoModel, AutoProcessor

    model, processor = AutoModel.from_pretrained(SIGLIP), AutoProcessor.from_pretrained(SIGLIP)
    files = sorted(Path(photos).glob("*images/*"))[: COUNTS["pictures"]]
    texts = [f"a photo of thing number {number}" for number in range(COUNTS["texts"])]
    inputs = processor(
        text=texts,
        images=[Image.open(f).convert("RGB") for f in files],
        padding="max_length",
        max_length=64,
        return_tensors="pt",
    )
    Path(folder, "texts.json").write_text(json.dumps(texts))

    class Pooled(torch.nn.Module):
        def __init__(self, tower: Any) -> None:
            super().__init__()
            self.tower = tower

        def forward(self, batch: Any) -> Any:
            return self.tower(batch).pooler_output

    for side, tower, batch in (
        ("pictures", model.vision_model, inputs.pixel_values),
        ("texts", model.text_model, inputs.input_ids),
    ):
        with torch.no_grad():
            np.savez(Path(folder, side), inputs=batch.numpy(), vectors=Pooled(tower)(batch).numpy())
        if find_spec("onnxscript"):
            shapes = ({0: torch.export.Dim.DYNAMIC},)
            torch.onnx.export(
                Pooled(tower).eval(), (batch[:2],), Path(folder, f"{side}.onnx"), dynamic_shapes=shapes, verbose=False
            )


def _harness(folder: Path, side: str, precision: str, inputs: Any) -> tuple[Embed, Any, tuple[int, ...]]:
    import torch

    from encoders import hf_any
    from encoders.protocol import Weights
    from harness.compute.devices import keep_freed_memory
    from harness.compute.model_files import Model
    from harness.models.encoding.tasks import EmbedPictures, EmbedTexts

    keep_freed_memory()
    weights = Weights(Model(SIGLIP).resolve(folder).folder, "cpu", precision)
    if side == "pictures":
        # Back into bytes, as the harness takes them.
        pixels = torch.from_numpy((inputs + 1) * 127.5).round().byte()
        return hf_any.Pictures(weights).embed, list(pixels), (EmbedPictures.cpu_batch,)
    tower = hf_any.Texts(weights)
    return (
        lambda texts: tower.embed(texts, "en"),
        json.loads((folder / "texts.json").read_text()),
        (EmbedTexts.cpu_batch,),
    )


def _onnxruntime(folder: Path, side: str, precision: str, inputs: Any) -> tuple[Embed, Any, tuple[int, ...]]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    session = onnxruntime.InferenceSession(folder / f"{side}.onnx", providers=["CPUExecutionProvider"])
    return lambda batch: session.run(None, {session.get_inputs()[0].name: batch})[0], inputs, _BATCHES[side]


def _openvino(folder: Path, side: str, precision: str, inputs: Any) -> tuple[Embed, Any, tuple[int, ...]]:
    if reason := absent("openvino"):
        raise SystemExit(reason)
    import openvino

    hint = {"INFERENCE_PRECISION_HINT": "f32" if precision == "fp32" else precision}
    model = openvino.Core().compile_model(folder / f"{side}.onnx", "CPU", hint)
    return lambda batch: model(batch)[0].copy(), inputs, _BATCHES[side]


def rate(folder: str, runtime: str, side: str, precision: str) -> None:
    """Inputs a second, best of three; and how far its cosines with the other side are from transformers'."""
    own, other = (np.load(Path(folder, f"{name}.npz")) for name in (side, *(COUNTS.keys() - {side})))
    embed, inputs, sizes = globals()[f"_{runtime}"](Path(folder), side, precision, own["inputs"])
    seconds = []
    for size in (*sizes[:1], *sizes * 3):
        start = time.perf_counter()
        vectors = np.concatenate([embed(inputs[first : first + size]) for first in range(0, len(inputs), size)])
        seconds.append(time.perf_counter() - start)
    ours, theirs, others = (
        x / np.linalg.norm(x, axis=1, keepdims=True) for x in (vectors, own["vectors"], other["vectors"])
    )
    print(json.dumps({"rate": len(inputs) / min(seconds), "apart": float(np.abs((ours - theirs) @ others.T).max())}))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
