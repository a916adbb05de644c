"""What a model file may ask for. Its metadata is checked before anything is built from it, and raises ValueError."""

from dataclasses import fields
from typing import Annotated, Any

from msgspec import Meta

from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.schema import between, checked, description_of

_MOST_LABELS = 4096
LONGEST_LABEL = 1000  # characters
_LONGEST_LIST = 128

TEMPERATURE = between(1e-3, 1e3)
_Label = Annotated[str, Meta(max_length=LONGEST_LABEL, pattern=r"\A[^\ud800-\udfff]+\Z")]  # which UTF-8 can hold
_Labels = Annotated[
    tuple[_Label, ...],
    Meta(min_length=1, max_length=_MOST_LABELS, description=f"a list of 1 to {_MOST_LABELS} names, none of them empty"),
]

# By name. The weights in the file bound the product of the sizes.
_ANY_SETTING: Any = Annotated[
    between(1, 8192, int) | between(0, 1), Meta(description="a size from 1 to 8192, or a share")
]
_SETTINGS = {
    **dict.fromkeys(["blocks", "graph_layers", "mamba_layers"], between(0, _LONGEST_LIST, int)),
    **dict.fromkeys(["dropout", "pool_ratios"], between(0, 1)),
    "neighbours": between(1, 64, int),
    "reach": between(1, 127, int),
    "spline_order": between(1, 16, int),
    "threshold_scale": between(0, 1000),
}
_FRONT_END = {
    "power_share": between(0.5, 0.9999),
    "occupancy": between(0.02, 1),
    "flat_width": between(0.5, 16),
    "stop_width": between(0.5, 16),
    "fewest_windows": between(1, 256, int),
    "bag_windows": between(1, 1024, int),
    "segment_bags": between(1, 64, int),
    "quiet_window_power": between(0, 0.99),
    "dither_power": between(0, 1),
}


def checked_labels(given: object) -> tuple[str, ...]:
    labels = checked("labels", given, _Labels)
    if len(set(labels)) < len(labels):
        raise ValueError("a label occurs twice")
    return labels


def check_built_in_settings(settings: dict[str, Any]) -> None:
    """An encoder that another package adds may take any plain values, and checks them itself."""
    for name, value in settings.items():
        one = _SETTINGS.get(name, _ANY_SETTING)
        row = Annotated[list[one], Meta(max_length=_LONGEST_LIST)]  # type: ignore[valid-type]
        rows = Annotated[list[one | row], Meta(max_length=_LONGEST_LIST)]  # type: ignore[valid-type]
        wanted = description_of(one) + f", up to {_LONGEST_LIST} in a list" * isinstance(value, list)
        checked(name, value, Annotated[one | rows | bool, Meta(description=wanted)])


def checked_front_end(given: dict[str, Any]) -> FrontEndSettings:
    settings = FrontEndSettings(**given)
    for each in fields(settings):
        checked(each.name, getattr(settings, each.name), _FRONT_END.get(each.name, each.type))
    if settings.flat_width >= settings.stop_width:
        raise ValueError("`flat_width` is not under `stop_width`")
    return settings
