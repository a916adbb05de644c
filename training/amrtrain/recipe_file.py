"""A recipe's YAML, as people type it. Only plain values are built, so a file cannot run anything."""

import re
from pathlib import Path
from typing import Any

import yaml

_LARGEST_FILE = 2**16  # bytes
_MOST_VALUES = 10_000  # with every alias spelled out


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:  # PyYAML would keep the last in silence
                raise ValueError(f"line {key.start_mark.line + 1} sets `{key.value}` a second time")
            seen.add(key.value if isinstance(key, yaml.ScalarNode) else None)
        return super().construct_mapping(node, deep)


def _scientific(loader: _Loader, node: yaml.ScalarNode) -> float:
    value = float(node.value)
    return int(value) if value.is_integer() else value


# YAML 1.1, which PyYAML follows, takes 1e-3 and 2.5e4 for text.
_Loader.add_implicit_resolver("!scientific", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("+-.0123456789"))
_Loader.add_constructor("!scientific", _scientific)


def parse_yaml(text: str | bytes) -> Any:
    """Raises ValueError, with the cause."""
    try:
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
    except yaml.MarkedYAMLError as error:
        raise ValueError(f"line {error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}") from error
    except yaml.reader.ReaderError as error:
        raise ValueError(f"byte {error.position} is not UTF-8 text") from error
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
