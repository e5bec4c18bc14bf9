"""What tells two objects of one class apart, so that they share neither a signature nor stored results."""

import functools
import hashlib
import inspect
import re
import sys
import sysconfig
import weakref
from collections import deque
from collections.abc import Mapping, Set
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from harness.core.text import digest

# Objects may hold each other, and a setting is seldom deeper than this.
_DEEPEST = 8
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


class _AfterUse(NamedTuple):
    """The digests of an object's settings after our latest call of it, and before our first."""

    now: str
    at_first: str


_after_use: dict[int, _AfterUse] = {}
"""By the id of a living object."""


def settings_digest(thing: object) -> str:
    """Returns a digest of an object's settings, or an empty text if it has none."""
    now = _digest_now(thing)
    known = _after_use.get(id(thing))
    return known.at_first if known and known.now == now else now


def note_use(thing: object, digest_before: str) -> None:
    """Call it after using an object. What changed meanwhile is its log or its cache, and no new setting."""
    with suppress(TypeError):  # A class with __slots__ may allow no weak reference.
        if id(thing) not in _after_use:
            weakref.finalize(thing, _after_use.pop, id(thing), None)
        _after_use[id(thing)] = _AfterUse(_digest_now(thing), digest_before)


def _digest_now(thing: object) -> str:
    values = {name: _as_data(value, 0) for name, value in _settings(thing).items()}
    return digest(values, 8) if values else ""


def _settings(thing: object) -> dict[str, object]:
    """Returns the attributes that are named like its constructor's parameters, or all where that is not enough."""
    constructor = type(thing).__init__
    if isinstance(thing, type) or constructor is object.__init__:
        return {}
    parameters = [name for name in inspect.signature(constructor).parameters if name != "fingerprint"][1:]
    attributes = {name.lstrip("_"): value for name, value in getattr(thing, "__dict__", {}).items()}
    settings = {name: attributes[name] if name in attributes else getattr(thing, name, None) for name in parameters}
    keeps_one_under_another_name = not attributes.keys() >= set(parameters) and not is_dataclass(thing)
    return settings | attributes if keeps_one_under_another_name else settings


def _as_data(value: Any, depth: int) -> object:
    """Returns a value as data that is the same in every process. Of a library's model, that is only its class."""
    if isinstance(value, str | bytes | int | float | complex | range | Path | Enum | None):
        return repr(value)
    if isinstance(value, re.Pattern):
        return [repr(value.pattern), value.flags]
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return [hashlib.sha256(value.tobytes()).hexdigest(), value.shape, str(value.dtype)]
    if depth < _DEEPEST and (parts := _parts_of(value)) is not None:
        data = [_as_data(part, depth + 1) for part in parts]
        return sorted(data, key=str) if isinstance(value, Set) else data
    return getattr(value, "__qualname__", type(value).__qualname__)


def _parts_of(value: Any) -> list[object] | None:
    """Returns what a value consists of, or None if it is a library's own affair."""
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple | deque | Set):
        return list(value)
    if hasattr(value, "to_dict") and hasattr(value, "iloc"):  # pandas
        return [value.to_dict(), value.to_numpy()]
    # Whoever holds a tensor has imported torch, and nobody else should wait for that.
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        return _parts_of_tensor(value)
    if hasattr(value, "tolist") and not isinstance(value, type):  # An array of objects, or another library's.
        return [value.tolist()]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, FunctionType) and not value.__code__.co_filename.startswith(_LIBRARIES):
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if is_dataclass(value) and not isinstance(value, type):
        return [type(value), {field.name: getattr(value, field.name, None) for field in fields(value)}]
    if isinstance(value, SimpleNamespace) or _is_the_users(value):
        return [type(value), getattr(value, "__dict__", {})]
    return None


def _parts_of_tensor(tensor: Any) -> list[object]:
    """Returns its numbers as arrays of bytes. A list of them would take minutes for a model's weights."""
    import torch

    tensor = tensor.detach().resolve_conj().resolve_neg()
    kind = [str(tensor.dtype), tuple(tensor.shape)]
    if tensor.is_meta:
        return [kind]
    if tensor.is_quantized:
        parts = [tensor.dequantize()]
    elif tensor.is_mkldnn or tensor.layout == torch.strided:
        parts = [tensor.to_dense()]
    else:
        sparse = tensor.to_sparse_coo().coalesce()
        parts = [sparse.indices(), sparse.values()]
    # NumPy has no bfloat16.
    return [kind, *(part.cpu().contiguous().flatten().view(torch.uint8).numpy() for part in parts)]


def _is_the_users(value: object) -> bool:
    """Says whether its class is the user's own. A class from a notebook or a prompt has no file."""
    kind = type(value)
    if kind.__module__ == "__main__":
        return True
    file = getattr(inspect.getmodule(kind), "__file__", None)
    return bool(file) and not str(file).startswith(_LIBRARIES)
