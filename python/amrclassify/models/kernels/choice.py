"""Whether a kernel or its plain torch reference runs, and at what precision."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor


class _ThreadChoice(threading.local):
    is_plain = False


_choice = _ThreadChoice()


def suits_kernels(activations: Tensor) -> bool:
    return activations.is_cpu and activations.dtype in (torch.float32, torch.bfloat16) and not _choice.is_plain


@contextmanager
def plain_torch() -> Iterator[None]:
    """No kernel runs on this thread inside the block, so that an exporter or a counter sees every operation."""
    before, _choice.is_plain = _choice.is_plain, True
    try:
        yield
    finally:
        _choice.is_plain = before


def without_autocast(values: Tensor) -> AbstractContextManager[Any]:
    """For a ranking, in which bfloat16 would make many scores tie."""
    return nullcontext() if values.is_meta else torch.autocast(values.device.type, enabled=False)
