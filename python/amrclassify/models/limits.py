"""What a model file may ask for. Its metadata is checked before anything is built from it."""

from dataclasses import fields
from typing import Any

from amrclassify.errors import brief
from amrclassify.frontend.settings import FrontEndSettings

_MOST_LABELS = 4096
LONGEST_LABEL = 1000  # bytes
_LONGEST_LIST = 128
_TEMPERATURES = (1e-3, 1e3)

# By name. The weights in the file bound the product of the sizes.
_ANY_SETTING = (1, 8192)
_SETTINGS = {
    **dict.fromkeys(["blocks", "graph_layers", "mamba_layers"], (0, _LONGEST_LIST)),
    "neighbours": (1, 64),
    "reach": (1, 127),
    "spline_order": (1, 16),
    "dropout": (0, 1),
    "pool_ratios": (0, 1),
    "threshold_scale": (0, 1000),
}

_ANY_CONSTANT = (-65536, 65536)
_CONSTANTS = {
    "power_share": (0.5, 0.9999),
    "occupancy": (0.02, 1),
    "flat_width": (0.5, 16),
    "stop_width": (0.5, 16),
    "fewest_windows": (1, 256),
    "bag_windows": (1, 1024),
    "segment_bags": (1, 64),
    "quiet_window_power": (0, 0.99),
    "dither_power": (0, 1),
}


def check_labels(labels: object) -> None:
    """These checks raise ValueError with the cause."""
    if not isinstance(labels, list) or not 1 <= len(labels) <= _MOST_LABELS:
        raise ValueError(f"its labels are not a list of 1 to {_MOST_LABELS}")
    if not all(isinstance(label, str) and 0 < len(label.encode()) <= LONGEST_LABEL for label in labels):
        raise ValueError("a label is empty, too long, or not text")
    if len(set(labels)) < len(labels):
        raise ValueError("a label occurs twice")


def check_temperature(temperature: object) -> None:
    _check_number("temperature", temperature, _TEMPERATURES)


def check_settings(settings: dict[str, Any]) -> None:
    """Of any encoder. One that another package adds may take any plain values, and checks them itself."""
    if not isinstance(settings, dict):
        raise ValueError("its settings are not a table of names and values")


def check_built_in_settings(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        values = [value]
        for _ in range(2):  # a list of layers, each a list of sizes
            if any(isinstance(item, list) and len(item) > _LONGEST_LIST for item in values):
                raise ValueError(f"{brief(name)} lists more than {_LONGEST_LIST} values")
            values = [part for item in values for part in (item if isinstance(item, list) else [item])]
        for item in values:
            if not isinstance(item, bool):
                _check_number(name, item, _SETTINGS.get(name, _ANY_SETTING if isinstance(item, int) else (0, 1)))


def check_front_end(settings: FrontEndSettings) -> None:
    for constant in fields(settings):
        name, value = constant.name, getattr(settings, constant.name)
        if constant.type in (bool, int) and type(value) is not constant.type:
            raise ValueError(f"{name} is {brief(repr(value))}, not of type {constant.type.__name__}")
        if constant.type in (int, float):
            _check_number(name, value, _CONSTANTS.get(name, _ANY_CONSTANT))
    if settings.flat_width >= settings.stop_width:
        raise ValueError("flat_width is not under stop_width")


def _check_number(name: str, value: object, bounds: tuple[float, float]) -> None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number and bounds[0] <= value <= bounds[1]):  # type: ignore[operator]
        raise ValueError(f"{brief(name)} is {brief(repr(value))}, not from {bounds[0]:g} to {bounds[1]:g}")
