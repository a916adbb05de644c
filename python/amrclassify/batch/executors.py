"""Where tasks run: in this process, in several, or on a Dask cluster. Each is a `concurrent.futures.Executor`."""

import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from amrclassify.errors import AmrError, InputError, brief

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing.connection import Connection

_ATTEMPTS = 3
_CONNECTING = 4  # seconds

_log = logging.getLogger("amrclassify")


class WorkerLostError(AmrError):
    """One task has ended each worker that took it."""

    def __init__(self) -> None:
        super().__init__("each process that worked on it died, perhaps for lack of memory: run fewer at once")


class Workers(Executor):
    """An executor that runs each task as it is submitted, here. Its subclasses run them elsewhere."""

    is_here = True

    def count(self) -> int:
        """How many tasks can run at once."""
        return 1

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future:
        future: Future = Future()
        try:
            future.set_result(task(*arguments, **keywords))
        except Exception as error:
            future.set_exception(error)
        return future

    def result(self, future: Future) -> Any:
        return future.result()


def open_workers(jobs: int = 1, scheduler: str | None = None) -> Workers:
    """To be used in a `with` block, whose end abandons the tasks that are left."""
    if not isinstance(jobs, int) or jobs < 1:
        raise InputError(f"cannot run {jobs!r} jobs: give a whole number from 1 up")
    if scheduler is not None and jobs > 1:
        raise InputError("a cluster has its own number of workers: give either the jobs or the scheduler")
    return Cluster(scheduler) if scheduler is not None else Processes(jobs) if jobs > 1 else Workers()


class Processes(Workers):
    """A ProcessPoolExecutor fails all its tasks when one process dies. So each process here has a pool to itself."""

    is_here = False

    def __init__(self, count: int) -> None:
        import multiprocessing  # which takes a while to import

        self._count = count
        self._context = multiprocessing.get_context("spawn")  # a forked process can use neither CUDA nor OpenMP
        self._lifeline, self._held = self._context.Pipe(duplex=False)
        self._threads = ThreadPoolExecutor(count)
        self._pools: dict[int, ProcessPoolExecutor] = {}  # by thread
        self._threads_before = os.environ.get("OMP_NUM_THREADS")
        os.environ["OMP_NUM_THREADS"] = "1"  # NumPy's threads in every process would fight over the cores

    def count(self) -> int:
        return self._count

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future:
        return self._threads.submit(self._run, task, *arguments, **keywords)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._held.close()
        self._threads.shutdown(cancel_futures=True)
        for pool in self._pools.values():
            pool.shutdown()
        self._lifeline.close()
        os.environ.pop("OMP_NUM_THREADS", None)
        os.environ.update({} if self._threads_before is None else {"OMP_NUM_THREADS": self._threads_before})

    def _run(self, task: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        from concurrent.futures import ProcessPoolExecutor

        thread = threading.get_ident()
        for _ in range(_ATTEMPTS):
            if self._held.closed:
                break
            if thread not in self._pools:
                self._pools[thread] = ProcessPoolExecutor(1, self._context, _begin_worker, (self._lifeline,))
            try:
                return self._pools[thread].submit(task, *arguments, **keywords).result()
            except BrokenExecutor:
                self._pools.pop(thread).shutdown()
        raise WorkerLostError


def _begin_worker(lifeline: "Connection") -> None:
    """The worker ends when the parent lets go of the pipe's other end, even by being killed."""
    import signal

    def end_with_parent() -> None:
        try:
            lifeline.poll(None)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=end_with_parent, daemon=True).start()


class Cluster(Workers):
    """Dask itself gives a lost worker's task to another."""

    is_here = False

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            from amrclassify.installation.interpreters import pip_install_beside_numpy

            raise InputError(f"a scheduler needs Dask: run `{pip_install_beside_numpy('distributed')}`") from None
        if not address.strip():  # Dask would start a cluster of its own
            raise InputError("the scheduler's address is empty: give one such as tcp://127.0.0.1:8786")
        self._address, self._killed = address, distributed.KilledWorker
        # In two steps, because a client that failed to connect must be closed too, or it holds up the exit.
        self._client = distributed.Client.__new__(distributed.Client)
        try:
            self._client.__init__(address, timeout=_CONNECTING, set_as_default=False)  # type: ignore[misc]
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            with suppress(AttributeError):  # if it failed before it began
                self._client.close()
            raise InputError(
                f"cannot reach a Dask scheduler at {address} ({brief(error)}): start one, or check the address"
            ) from error
        self._executor = self._client.get_executor(pure=False)
        if not self._client.nthreads():
            _log.warning("the cluster at %s has no worker yet, so the work waits for one", address)

    def count(self) -> int:
        self._check_connection()
        return max(sum(self._client.nthreads().values()), 1)

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future:
        self._check_connection()
        return self._executor.submit(task, *arguments, **keywords)

    def result(self, future: Future) -> Any:
        try:
            return future.result()
        except self._killed:
            raise WorkerLostError from None
        except CancelledError:
            raise self._lost() from None

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        noisy = logging.getLogger("distributed.client")  # it logs a traceback if it was still trying to reconnect
        was_disabled, noisy.disabled = noisy.disabled, True
        try:
            self._client.close()
        finally:
            noisy.disabled = was_disabled

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> AmrError:
        return AmrError(f"the scheduler at {self._address} has stopped: start it, and run this again to resume")
