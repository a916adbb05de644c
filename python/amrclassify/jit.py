"""Compiling our Numba kernels, and checking the arrays that Python gives them, since they check no bounds."""

import logging
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numba

from amrclassify.errors import NO_NUMBA_CACHE, NUMBA_CACHE_CURE, InputError


def njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, without the GIL, and with a cache wherever Numba has a folder that it may write."""

    # Left unsaid, it is taken from whichever caller is compiled first.
    options = {"fastmath": False} | options

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(**options | {"cache": True, "nogil": True})(function)
        except RuntimeError:  # both the package's folder and the user's home are read-only
            _warn_once()
            return numba.njit(**options | {"cache": False, "nogil": True})(function)

    return decorate


@cache
def _warn_once() -> None:
    logging.getLogger("amrclassify").warning("%s: %s", NO_NUMBA_CACHE, NUMBA_CACHE_CURE)


def check_shapes(kernel: str, shapes: str, arrays: Sequence[Any]) -> dict[str, int]:
    """Raise InputError unless the arrays or tensors have these shapes, and give the size behind each name.

    Args:
        kernel: its name, for the message.
        shapes: one for each array, with commas between them. An axis is a number, or a name that stands for the
            same size wherever it occurs.
        arrays: the kernel's arguments.

    Example:
        `check_shapes("fir", "n time 2, taps, n time 2", [signal, taps, output])["taps"]`
    """
    sizes: dict[str, int] = {}
    for shape, array in zip(shapes.split(","), arrays, strict=True):
        axes = shape.split()
        if len(axes) != len(array.shape) or any(
            size != (int(axis) if axis.isdecimal() else sizes.setdefault(axis, size))
            for axis, size in zip(axes, array.shape, strict=True)
        ):
            wanted = ", ".join(str(sizes.get(axis, axis)) for axis in axes)
            raise InputError(f"the kernel {kernel} got an array of shape {tuple(array.shape)}: give it ({wanted})")
    return sizes
