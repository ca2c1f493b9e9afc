"""A bounded queue whose concurrent requests share batches."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from threading import Lock

from ..errors import AbsaError
from ..inference.streaming import CHUNK_CHARACTERS

MAX_QUEUED_REQUESTS = 256
MAX_QUEUED_CHARACTERS = 1_000_000
THREAD_COUNT = 2  # one batch is parsed while another is in the forward pass


class QueueFullError(AbsaError):
    """The request would exceed a limit of the queue."""


@dataclass(frozen=True)
class _Request[Item, Result]:
    items: Sequence[Item]
    character_count: int
    future: Future[list[Result]]


class RequestBatcher[Item, Result]:
    """Runs the requests that arrive during one batch together in the next. An idle batcher adds no delay.

    Args:
        predict: Returns one result per item. It is called from several threads.
    """

    def __init__(self, predict: Callable[[list[Item]], list[Result]]) -> None:
        self._predict = predict
        self._queue: deque[_Request[Item, Result]] = deque()
        self._lock = Lock()
        self._executor = ThreadPoolExecutor(THREAD_COUNT)

    def submit(self, items: Sequence[Item], *, character_count: int) -> Future[list[Result]]:
        """Queue one request, and return the future of its results. Cancelling it skips the work.

        Raises:
            QueueFullError: The queue has no room for the request.
        """
        request = _Request[Item, Result](items, character_count, Future())
        with self._lock:
            total = character_count + sum(queued.character_count for queued in self._queue)
            if len(self._queue) >= MAX_QUEUED_REQUESTS or total > MAX_QUEUED_CHARACTERS:
                raise QueueFullError(
                    f"The queue is full: it holds at most {MAX_QUEUED_REQUESTS} requests and "
                    f"{MAX_QUEUED_CHARACTERS:,} characters. Retry later."
                )
            self._queue.append(request)
        self._executor.submit(self._run_next_batch)
        return request.future

    def close(self) -> None:
        """Finish the queued requests, and stop the threads."""
        self._executor.shutdown()

    def _run_next_batch(self) -> None:
        requests, character_count = [], 0
        with self._lock:
            while self._queue and character_count < CHUNK_CHARACTERS:
                if (request := self._queue.popleft()).future.set_running_or_notify_cancel():
                    requests.append(request)
                    character_count += request.character_count
        if requests:
            self._run_requests(requests)

    def _run_requests(self, requests: list[_Request[Item, Result]]) -> None:
        """Run requests together. After an error, bisect them, so that it reaches only its own request."""
        try:
            results = iter(self._predict([item for request in requests for item in request.items]))
        except Exception as error:  # noqa: BLE001  (the future raises it in the request's handler)
            if len(requests) == 1:
                requests[0].future.set_exception(error)
                return
        else:
            for request in requests:
                request.future.set_result(list(islice(results, len(request.items))))
            return
        self._run_requests(requests[: len(requests) // 2])
        self._run_requests(requests[len(requests) // 2 :])
