import errno

import pytest

from absa_models.utils import write_atomically


def write_and_fail(destination, error):
    with write_atomically(destination) as temporary_path:
        temporary_path.write_text("partial")
        raise error


def test_write_atomically_keeps_permissions_or_uses_default(tmp_path):
    for name in ("reference", "private"):
        (tmp_path / name).touch()
    (tmp_path / "private").chmod(0o600)
    for name in ("new", "private"):
        with write_atomically(tmp_path / name) as temporary_path:
            temporary_path.write_text("content")
        assert (tmp_path / name).read_text() == "content"
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "reference").stat().st_mode


def test_write_atomically_on_full_disk_names_and_keeps_destination(tmp_path):
    (destination := tmp_path / "out.csv").write_text("original")
    with pytest.raises(OSError, match=r"No space left.*out\.csv"):
        write_and_fail(destination, OSError(errno.ENOSPC, "write failed"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["original"]


def test_write_atomically_keeps_error_about_another_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"input\.csv"):
        write_and_fail(tmp_path / "out.csv", OSError(errno.ENOENT, "Not found", "input.csv"))


def test_write_atomically_in_missing_directory_names_destination(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"out\.csv"):
        write_and_fail(tmp_path / "missing" / "out.csv", AssertionError())
