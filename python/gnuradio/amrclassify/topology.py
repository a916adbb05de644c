"""What a flowgraph's connections say about a block."""

import re
from collections import defaultdict
from typing import Any

from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.lifetime import blocks_of, flowgraphs

# GNU Radio's own sources that give samples as fast as they are taken. An alias is a block's name and a number.
_UNCLOCKED = re.compile(r"(file|file_meta|wavfile|vector|sig|noise|fastnoise|null)_source\d+")
_THROTTLE = re.compile(r"throttle\d+")
_ROUTER = re.compile(r"router\d+")


def flowgraphs_with(block: "gr.basic_block") -> list["gr.top_block"]:
    """The one that is starting the block, and any that has run it before and was never stopped."""
    return [each for each in flowgraphs() if any(block.alias() in edge for edge in _edges(each))]


def has_clock(block: "gr.basic_block", its_flowgraphs: list["gr.top_block"]) -> bool | None:
    """True behind a Throttle, False behind only files and generators, and otherwise None."""
    answers = {_has_clock(block.alias(), _edges(each)) for each in its_flowgraphs}
    return answers.pop() if len(answers) == 1 else None


def has_router(block: "gr.basic_block", its_flowgraphs: list["gr.top_block"]) -> bool:
    """Whether the block's samples reach a router."""
    reversed_edges = [(target, source) for each in its_flowgraphs for source, target in _edges(each)]
    return any(map(_ROUTER.fullmatch, _upstream(block.alias(), reversed_edges)))


def feeding(kind: type, block: "gr.basic_block") -> list[Any]:
    """Those of our own blocks of one kind whose samples reach `block`."""
    aliases = {alias for each in flowgraphs_with(block) for alias in _upstream(block.alias(), _edges(each))}
    return [each for each in blocks_of(kind) if each.alias() in aliases]


def _edges(flowgraph: "gr.top_block") -> list[tuple[str, str]]:
    return re.findall(r"^(.+):\d+->(.+):\d+$", flowgraph.edge_list(), re.MULTILINE)


def _upstream(block: str, edges: list[tuple[str, str]]) -> list[str]:
    feeders = defaultdict(list)
    for source, target in edges:
        feeders[target].append(source)
    upstream = [block]
    for alias in upstream:
        upstream += set(feeders[alias]) - set(upstream)
    return upstream


def _has_clock(block: str, edges: list[tuple[str, str]]) -> bool | None:
    upstream = _upstream(block, edges)
    sources = set(upstream) - {target for _, target in edges}
    if any(map(_THROTTLE.fullmatch, upstream)):
        return True
    return False if all(map(_UNCLOCKED.fullmatch, sources)) else None
