"""Going on after a fault."""

from collections.abc import Iterator
from contextlib import contextmanager

from gnuradio.amrclassify.messages import LogOnce


@contextmanager
def logging_errors(log: LogOnce, trouble: str) -> Iterator[None]:
    """An error in `work()` or a handler would hang the flowgraph, and one in `stop()` would abort the program."""
    try:
        yield
    except Exception as error:
        log.error(trouble, error)
