"""Device selection, and errors that name the device as their cause."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ..errors import AbsaError, InputError

type Device = str | int | torch.device


class DeviceMemoryError(AbsaError, torch.OutOfMemoryError):
    """The accelerator has too little free memory for the model or a batch."""


def resolve_device(device: Device | None) -> torch.device:
    """Return ``device`` as a `torch.device`; for ``None``, CUDA if it is available and otherwise the CPU.

    Raises:
        InputError: The name is invalid, or this machine has no such device.
    """
    if device is None or device == "":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        resolved = torch.device(device)
        module = torch.get_device_module(resolved)
    except RuntimeError as error:
        raise _build_device_error(f"Device {device!r} is not a device that PyTorch can run on.") from error
    if resolved.type == "cuda" and not module.is_available():
        cause = (
            "PyTorch finds no NVIDIA GPU with a working driver"
            if torch.backends.cuda.is_built()
            else f"PyTorch {torch.__version__} was built without CUDA"
        )
        raise _build_device_error(f"Device '{resolved}' is not available: {cause}.")
    if not module.is_available() or (resolved.index or 0) >= max(module.device_count(), 1):
        raise _build_device_error(f"Device '{resolved}' is not available on this machine.")
    return resolved


def _build_device_error(problem: str) -> InputError:
    candidates = ["cpu"]
    if accelerator := torch.accelerator.current_accelerator(check_available=True):
        candidates += [f"{accelerator.type}:{index}" for index in range(torch.accelerator.device_count())]
    return InputError(
        f"{problem} Available devices: {', '.join(candidates)}.", parameter="device", candidates=candidates
    )


@contextmanager
def translate_memory_errors() -> Iterator[None]:
    """Raise PyTorch's out-of-memory error as a `DeviceMemoryError`, which front ends show in one line."""
    try:
        yield
    except DeviceMemoryError:
        raise
    except torch.OutOfMemoryError as error:
        raise DeviceMemoryError(
            f"The GPU is out of memory. Free some of it, or use the device 'cpu'. PyTorch reports: {error}"
        ) from error
