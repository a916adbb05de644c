"""The same work with AVX-512 turned off, as most processors lack it. Each library reads its switch when it loads."""

from dataclasses import replace
from functools import partial

import ducc0
import torch
from numba.core.registry import cpu_target
from numpy.core._multiarray_umath import __cpu_dispatch__, __cpu_features__

from amrclassify.models.catalogue import DEFAULT
from speeds import bands
from speeds.interfaces import in_python
from speeds.measure import Figures, Settings, in_new_process, print_markdown
from speeds.predict import predict_rates

_NUMPY_FEATURES = [name for name in __cpu_dispatch__ if name.startswith(("AVX512", "X86_V4"))]
_SWITCHES = {
    "NUMBA_CPU_NAME": "x86-64-v3",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "ATEN_CPU_CAPABILITY": "avx2",  # torch's own kernels
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",  # Intel documents this for its own processors alone
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": " ".join(_NUMPY_FEATURES),
    "DUCC0_MAX_PSABI_LEVEL": "3",  # for its wheels; a build from source has no switch
}


def time_avx2(settings: Settings) -> Figures:
    if not _users_of_avx512():
        print("This processor has no AVX-512, so every figure is without it.\n")
        return {}
    settings = replace(settings, models=tuple(name for name in settings.models if name == DEFAULT or "-rml" in name))
    band = bands.busy(settings, "synthetic-2.4M")
    usual, without = _speeds(settings, band), in_new_process(partial(_without_avx512, settings, band), _SWITCHES)
    rows = [[name, speed, without[name], f"{without[name] / speed:.0%}"] for name, speed in usual.items()]
    print_markdown("With and without AVX-512, one core", ["", "AVX-512", "AVX2", "Share"], rows)
    return {}


def _speeds(settings: Settings, band: bands.Band) -> dict[str, float]:
    speeds = {f"`{band.name}` in Python, MS/s": in_python(band)[0]}
    for name, rate in predict_rates(settings).items():
        speeds[f"`predict` of `{name}`, windows/s" if name in settings.models else f"{name}, windows/s"] = rate
    return speeds


def _without_avx512(settings: Settings, band: bands.Band) -> dict[str, float]:
    if users := _users_of_avx512():
        raise RuntimeError(f"{' and '.join(users)} ignored the switch, and would still use AVX-512")
    return _speeds(settings, band)


def _users_of_avx512() -> list[str]:
    """Of the libraries that can be asked."""
    uses = {
        "Numba": "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2],
        "torch": torch.backends.cpu.get_cpu_capability() == "AVX512",
        "NumPy": any(__cpu_features__[name] for name in _NUMPY_FEATURES),
        "ducc0": ducc0.misc.native_vector_lengths()[0] == 16,
    }
    return [name for name, does in uses.items() if does]
