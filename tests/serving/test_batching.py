"""The request queue, with a fake model that blocks until the test releases it."""

from threading import Event, Semaphore

import pytest

from absa_models.serving.batching import (
    MAX_QUEUED_CHARACTERS,
    MAX_QUEUED_REQUESTS,
    THREAD_COUNT,
    QueueFullError,
    RequestBatcher,
)

TIMEOUT = 60


class BlockedBatcher:
    """A batcher whose threads are all busy, so that submitted requests stay in the queue."""

    def __init__(self):
        self.batches, self.started, self.released = [], Semaphore(0), Event()
        self.batcher = RequestBatcher(self.predict)
        for _ in range(THREAD_COUNT):
            self.submit()
            assert self.started.acquire(timeout=TIMEOUT)

    def predict(self, items):
        self.started.release()
        assert self.released.wait(TIMEOUT)
        self.batches += [items] if items else []
        return [str(12 // item) for item in items]

    def submit(self, *items, character_count=1):
        return self.batcher.submit(items, character_count=character_count)

    def finish(self):
        self.released.set()
        self.batcher.close()


@pytest.fixture
def blocked():
    blocked = BlockedBatcher()
    yield blocked
    blocked.finish()


def test_queued_requests_share_one_batch_and_finish_before_close(blocked):
    futures = [blocked.submit(1, 2), blocked.submit(), blocked.submit(3)]
    blocked.finish()
    assert [future.result(0) for future in futures] == [["12", "6"], [], ["4"]]
    assert blocked.batches == [[1, 2, 3]]


def test_error_reaches_only_its_own_request(blocked):
    futures = [blocked.submit(1), blocked.submit(2, 0), blocked.submit(3), blocked.submit(4)]
    blocked.finish()
    assert isinstance(futures.pop(1).exception(0), ZeroDivisionError)
    assert [future.result(0) for future in futures] == [["12"], ["4"], ["3"]]


def test_cancelled_request_is_skipped(blocked):
    assert blocked.submit(1).cancel()
    blocked.submit(2)
    blocked.finish()
    assert blocked.batches == [[2]]


@pytest.mark.parametrize(
    ("request_count", "size"), [(MAX_QUEUED_REQUESTS, 1), (10, MAX_QUEUED_CHARACTERS // 10)]
)
def test_full_queue_rejects_request_and_finishes_the_others(blocked, request_count, size):
    futures = [blocked.submit(1, character_count=size) for _ in range(request_count)]
    with pytest.raises(QueueFullError, match="256 requests and 1,000,000 characters"):
        blocked.submit(2)
    blocked.finish()
    assert [future.result(0) for future in futures] == [["12"]] * request_count
