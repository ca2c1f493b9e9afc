"""Lazy, ordered maps over threads and worker processes, with bounded read-ahead."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from multiprocessing import current_process
from typing import Any

import cloudpickle
import loky

logger = logging.getLogger(__name__)

MAX_DEFAULT_WORKERS = 8
# Each worker uses one core and never initializes CUDA.
WORKER_ENVIRONMENT = {
    "CUDA_VISIBLE_DEVICES": "",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}

_worker_function: Callable[[Any], Any]


def count_spare_cores() -> int:
    """Return the number of cores that this process may use, minus one, up to `MAX_DEFAULT_WORKERS`."""
    return min(loky.cpu_count() - 1, MAX_DEFAULT_WORKERS)


def map_in_order[Item, Result](
    submit: Callable[[Item], Future[Result]], items: Iterable[Item], *, read_ahead: int
) -> Iterator[Result]:
    """Yield the result of ``submit(item)`` for each item, with ``read_ahead`` later items already submitted.

    If ``items`` raises, the results of the earlier items are yielded first.
    """
    pending: deque[Future[Result]] = deque()
    iterator = iter(items)
    while True:
        try:
            item = next(iterator)
        except Exception as error:
            while pending:
                yield pending.popleft().result()
            if isinstance(error, StopIteration):
                return
            raise
        pending.append(submit(item))
        if len(pending) > read_ahead:
            yield pending.popleft().result()


def map_in_processes[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    start_after: int = 8,
) -> Iterator[Result]:
    """Like `map`, but a long iteration moves to worker processes, which end with it.

    A worker needs seconds to import its libraries, so this process handles the items until one is ready.
    Workers do not import ``__main__``: a script needs no ``if __name__ == "__main__"`` guard.

    Args:
        function: A pure function, which is pickled once. It must not use a GPU.
        items: Picklable arguments. At most ``2 * workers`` are read ahead.
        workers: The number of processes, by default `count_spare_cores`. With 0, or in a daemon process,
            which cannot have children, this process handles every item.
        start_after: The number of items after which the workers are started.
    """
    workers = count_spare_cores() if workers is None else workers
    iterator, executor = iter(items), None
    try:
        for index, item in enumerate(iterator):
            if index == start_after and workers and not current_process().daemon:
                # As bytes, since starting a worker blocks until it has unpickled its arguments.
                executor = loky.ProcessPoolExecutor(
                    workers,
                    initializer=_load_function,
                    initargs=(cloudpickle.dumps(function),),
                    env=WORKER_ENVIRONMENT,
                )
                ready = executor.submit(bool)
            yield function(item)
            if executor and ready.done():
                if error := ready.exception():
                    logger.warning("Worker processes failed to start; continuing in one process: %s", error)
                    yield from map(function, iterator)
                else:
                    logger.info("Started %d worker processes.", workers)
                    submit = partial(executor.submit, _call_function)
                    yield from map_in_order(submit, iterator, read_ahead=2 * workers)
    finally:
        if executor:
            executor.shutdown(kill_workers=True)


def _load_function(pickled_function: bytes) -> None:
    global _worker_function
    _worker_function = cloudpickle.loads(pickled_function)


def _call_function(item: Any) -> Any:
    return _worker_function(item)
