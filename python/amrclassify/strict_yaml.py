"""What every reader of a user's YAML shares. Only plain values are built, so a file cannot run anything."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from amrclassify.errors import brief


class UniqueKeyLoader(yaml.SafeLoader):
    """Raises ValueError for a key that is set twice, of which PyYAML would keep the last in silence."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise ValueError(f"line {key.start_mark.line + 1} sets `{brief(key.value)}` a second time")
            seen.add(key.value)
        return node


@contextmanager
def located_errors() -> Iterator[None]:
    """Turns PyYAML's errors into a ValueError of one line, which says where the fault is."""
    try:
        yield
    except yaml.MarkedYAMLError as error:
        raise ValueError(f"line {error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}") from error
    except yaml.reader.ReaderError as error:
        raise ValueError(f"byte {error.position} is not UTF-8 text") from error
