"""The encoders that a recipe or a model file can name: ours, and those that installed packages add."""

import inspect
import json
import pkgutil
from collections.abc import Callable
from importlib import metadata
from typing import Any

from amrclassify.errors import ModelError, brief

ENTRY_POINTS = "amrclassify.encoders"

# By name, so that a model pays only for importing its own kernels.
BUILT_IN = {
    "ahfn": "amrclassify.models.ahfn:Ahfn",
    "conv": "amrclassify.models.conv:Conv",
    "cumulant": "amrclassify.models.cumulant_mlp:Moments",
    "kgnn": "amrclassify.models.kgnn:Kgnn",
}
# What a stored model means when it does not mention a setting, where that is not today's default.
_UNSTATED = {"kgnn": {"aggregator": False, "ffn_width": 48}}


def encoder_named(name: str) -> Callable[..., Any]:
    """The class behind an architecture's name. A name is only looked up, so a file cannot choose what is imported."""
    if name in BUILT_IN:
        return pkgutil.resolve_name(BUILT_IN[name])
    added = metadata.entry_points(group=ENTRY_POINTS)
    offers = {entry.value: entry for entry in added.select(name=name)}
    if not offers:
        known = ", ".join(sorted({*BUILT_IN, *added.names}))
        raise ModelError(f"no installed package adds the architecture {brief(name)!r}; there are {known}")
    if len(offers) > 1:
        raise ModelError(f"the architecture {name!r} is both {' and '.join(sorted(offers))}; uninstall one")
    (entry,) = offers.values()
    try:
        return entry.load()
    except Exception as error:  # another package's code can raise anything
        raise ModelError(f"the architecture {name!r} does not import from {entry.value}: {brief(error)}") from error


def with_defaults(encoder: Callable[..., Any], settings: dict[str, Any]) -> dict[str, Any]:
    """With every default that JSON can hold spelled out, so that a stored model outlives a change to them."""
    _, *keywords = inspect.signature(encoder).parameters.values()
    return {keyword.name: keyword.default for keyword in keywords if _is_json(keyword.default)} | settings


def stored_settings(architecture: str, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that build the network which a model file or a checkpoint with these `settings` holds."""
    return _UNSTATED.get(architecture, {}) | settings


def _is_json(value: object) -> bool:
    try:
        json.dumps(value)
    except TypeError:
        return False
    return True
