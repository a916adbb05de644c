"""A recipe's YAML, as people type it."""

import re
from pathlib import Path
from typing import Any

import yaml

from amrclassify.strict_yaml import UniqueKeyLoader, located_errors

_LARGEST_FILE = 2**16  # bytes
_MOST_VALUES = 10_000  # with every alias spelled out


class _Loader(UniqueKeyLoader):
    """Of its own, so that the numbers below are read so in recipes alone."""


def _scientific(loader: _Loader, node: yaml.ScalarNode) -> float:
    value = float(node.value)
    return int(value) if value.is_integer() else value


# YAML 1.1, which PyYAML follows, takes 1e-3 and 2.5e4 for text.
_Loader.add_implicit_resolver("!scientific", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("+-.0123456789"))
_Loader.add_constructor("!scientific", _scientific)


def parse_yaml(text: str | bytes) -> Any:
    """Raises ValueError, with the cause."""
    try:
        with located_errors():
            loader = _Loader(text)
            root = loader.get_single_node()
            pending = [root]
            for _ in range(_MOST_VALUES):
                if not pending:
                    return root and loader.construct_document(root)
                node = pending.pop()
                if isinstance(node, yaml.SequenceNode):
                    pending += node.value
                elif isinstance(node, yaml.MappingNode):
                    pending += [part for pair in node.value for part in pair]
    except (RecursionError, LookupError, AttributeError, TypeError) as error:  # deep nesting, or a misused !!tag
        raise ValueError("it holds a value that YAML cannot build") from error
    raise ValueError(f"it holds over {_MOST_VALUES:,} values")


def read_keys(path: Path) -> dict[Any, Any]:
    """Raises ValueError, with the cause."""
    if path.stat().st_size > _LARGEST_FILE:
        raise ValueError(f"it is over {_LARGEST_FILE >> 10} KiB long")
    keys = parse_yaml(path.read_bytes())
    if not isinstance(keys, dict):
        raise ValueError("it holds no lines of `key: value`")
    return keys
