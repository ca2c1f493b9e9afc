import os
import time
from functools import partial

import pytest
from huggingface_hub import cached_assets_path

from absa_models.utils import cache, get_or_create_cached_file


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cached_assets_path", lambda library_name: tmp_path)


def add_entry(path, idle_seconds):
    get_or_create_cached_file(path.name, lambda: b"x" * 96)
    os.utime(path, (time.time() - idle_seconds,) * 2)


def test_cached_entry_is_created_once():
    assert get_or_create_cached_file("entry", lambda: b"first") == b"first"
    assert get_or_create_cached_file("entry", lambda: b"second") == b"first"


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-1], lambda data: data[:-1] + b"?", lambda data: bytes(len(data))],
)
def test_damaged_entry_is_created_again(tmp_path, damage):
    get_or_create_cached_file("entry", lambda: b"first")
    (tmp_path / "entry").write_bytes(damage((tmp_path / "entry").read_bytes()))
    assert get_or_create_cached_file("entry", lambda: b"second") == b"second"
    assert get_or_create_cached_file("entry", lambda: b"third") == b"second"


def test_new_entry_evicts_idle_entries(tmp_path):
    add_entry(tmp_path / "recent", cache.MAX_IDLE_SECONDS - 3600)
    add_entry(tmp_path / "idle", cache.MAX_IDLE_SECONDS + 3600)
    (tmp_path / "directory").mkdir()
    get_or_create_cached_file("new", lambda: b"new")
    assert {path.name for path in tmp_path.iterdir()} == {"recent", "new", "directory"}


def test_full_cache_evicts_least_recently_used_entry(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_TOTAL_BYTES", 250)
    add_entry(tmp_path / "oldest", 200)
    add_entry(tmp_path / "unused", 100)
    get_or_create_cached_file("oldest", pytest.fail)
    add_entry(tmp_path / "new", 0)
    assert {path.name for path in tmp_path.iterdir()} == {"oldest", "new"}


@pytest.mark.parametrize("is_file", [False, True])
def test_unwritable_cache_returns_content_and_warns(tmp_path, monkeypatch, caplog, is_file):
    tmp_path.rmdir()
    if is_file:
        tmp_path.touch()
        monkeypatch.setattr(cache, "cached_assets_path", partial(cached_assets_path, assets_dir=tmp_path))
    assert get_or_create_cached_file("entry", lambda: b"content") == b"content"
    assert "Could not cache entry" in caplog.text
