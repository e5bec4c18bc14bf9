"""Choosing where a model runs."""

import ctypes
import os
import platform
import re
import sys
from functools import cache
from pathlib import Path

from harness.common.console import say
from harness.common.errors import BadInput, Failure, counted, unknown

PRECISIONS = ("fp32", "bf16", "fp16")


def check_device(device: str) -> None:
    """Refuses a name that is no device's."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
        raise BadInput(f"unknown device '{device}'; use auto, cpu, cuda, cuda:N or mps")


def check_precision(precision: str) -> None:
    """Refuses a name that is no precision's."""
    if precision not in PRECISIONS:
        raise unknown("precision", precision, PRECISIONS)


def resolve(device: str) -> str:
    """The device that `auto` stands for, or the named one if this machine has it."""
    if device == "cpu":
        return device
    import torch

    # torch counts a GPU whose driver is too old to use.
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    has_mps = torch.backends.mps.is_available()
    if device == "auto":
        return "cuda" if gpus else "mps" if has_mps else "cpu"
    if not (has_mps if device == "mps" else int(device.partition(":")[2] or 0) < gpus):
        raise Failure(f"this machine has no device {device}; leave out --device to use what it has")
    return device


@cache
def for_ctranslate2(device: str) -> str:
    """It has no MPS, and on CUDA it needs cuBLAS 12, which torch no longer brings."""
    if not device.startswith("cuda"):
        return "cpu"
    import ctranslate2

    if int(device.partition(":")[2] or 0) >= ctranslate2.get_cuda_device_count():
        say(f"Translating on the CPU, since CTranslate2 cannot use {device}.", "yellow")
        return "cpu"
    from_pip = [file for entry in sys.path for file in Path(entry).glob("nvidia/cublas/lib/libcublas.so.12")]
    system = "cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12"
    try:
        ctypes.CDLL(str(from_pip[0]) if from_pip else system, mode=ctypes.RTLD_GLOBAL)
    except OSError:
        say("Translating on the CPU; for the GPU, install this package's `cuda` extra.", "yellow")
        return "cpu"
    return device


def cores() -> int:
    """Those that this process may use; a worker is told its share."""
    if (share := os.environ.get("OMP_NUM_THREADS", "")).isdigit() and int(share):
        return int(share)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def describe(device: str) -> str:
    """Such as 'NVIDIA H100' or 'AMD EPYC 9R14, 2 cores'."""
    if device.startswith("cuda"):
        import torch

        return str(torch.cuda.get_device_name(device))
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.is_file() else None
    name = model[1] if model else platform.processor() or platform.machine()
    return f"{name}, {device if device != 'cpu' else counted(cores(), 'core')}"


def keep_freed_memory() -> None:
    """glibc hands each layer's activations back to the system, and faulting them in again costs a sixth of the time.

    It holds for the whole process, so only the command line and workers ask for it.
    """
    trim_threshold, mmap_threshold = -1, -3
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(mmap_threshold, 32 << 20)
        mallopt(trim_threshold, 256 << 20)


def is_out_of_memory(error: Exception) -> bool:
    """Whether a smaller batch might succeed."""
    signs = ("out of memory", "can't allocate memory", "bad_alloc", "could not allocate")
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in signs)


def release_memory() -> None:
    """Frees what an unloaded model held."""
    import gc

    gc.collect()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()
