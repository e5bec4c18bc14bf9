"""From a chat model's name to its task."""

from collections.abc import Callable
from pathlib import Path

from harness.common.errors import BadInput
from harness.compute.model_files import Model, Snapshot
from harness.compute.servers import Server
from harness.compute.task import versions
from harness.models.chat.tasks import Ask, AskServer, AskTextModel, AskVisionModel
from harness.pictures.picture import DECODING_VERSION


def chat_model(name: str, url: str | None, revision: str | None, concurrency: int) -> Model | Server:
    """`name` is a hub id or a folder or, with `url`, what the server calls it."""
    if url:
        return Server(url, name, revision, concurrency)
    if revision:
        raise BadInput(f"revision= names what a server runs; for a hub model write {name}@REVISION")
    return Model.parse(name)


def served_task(server: Server, cache: Path) -> Ask:
    """It asks the server what it runs."""
    identity = {"url": server.url, "model": server.model, "served": server.served(cache), "decoding": DECODING_VERSION}
    return AskServer(server.model, identity, server)


def local_task(
    kind: type[AskTextModel | AskVisionModel], model: Model, snapshot_of: Callable[[Model], Snapshot], precision: str
) -> Ask:
    """It fetches the model if need be."""
    snapshot = snapshot_of(model)
    identity = {"revision": snapshot.revision, "precision": precision, "decoding": DECODING_VERSION}
    return kind(model.location, identity | versions("transformers"), snapshot.folder, precision)
