"""Ordered maps over threads and processes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_models.inference.parallel import map_in_order, map_in_processes

SCRIPT = """
import itertools, os, time, psutil
from absa_models.inference import map_in_processes

print("main ran")
parent = os.getpid()

def run(number):
    time.sleep(0.01)
    return number, os.getpid()

results = map_in_processes(run, itertools.count(), workers=2, start_after=1)
seen = []
while sum(pid != parent for _, pid in seen) < 20:
    seen.append(next(results))
results.close()
assert [number for number, _ in seen] == list(range(len(seen)))
assert not any(psutil.pid_exists(pid) for _, pid in seen if pid != parent)
"""


@given(st.integers(0, 9), st.integers(0, 4))
def test_map_in_order_yields_results_before_source_error(item_count, read_ahead):
    def generate_items():
        yield from range(item_count)
        raise LookupError

    results = []
    with ThreadPoolExecutor(2) as executor, pytest.raises(LookupError):
        results.extend(map_in_order(partial(executor.submit, str), generate_items(), read_ahead=read_ahead))
    assert results == [*map(str, range(item_count))]


def test_map_in_order_bounds_read_ahead():
    numbers = count()
    with ThreadPoolExecutor(2) as executor:
        assert [*islice(map_in_order(partial(executor.submit, abs), numbers, read_ahead=3), 2)] == [0, 1]
    assert next(numbers) == 5


@pytest.mark.parametrize(("workers", "item_count"), [(0, 100), (2, 8)])
def test_map_in_processes_starts_no_worker_when_disabled_or_short(workers, item_count, monkeypatch):
    monkeypatch.delattr("loky.ProcessPoolExecutor")
    assert [*map_in_processes(abs, range(item_count), workers=workers)] == [*range(item_count)]


@pytest.mark.slow
def test_map_in_processes_needs_no_main_guard_and_stops_workers(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    completed = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, timeout=120, check=False
    )
    assert (completed.returncode, completed.stdout, completed.stderr) == (0, "main ran\n", "")
