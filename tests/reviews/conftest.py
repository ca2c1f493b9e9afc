import json

import pytest

from ..support.fake_analyzer import FakeAnalyzer


@pytest.fixture
def fake_analyzer():
    return FakeAnalyzer()


@pytest.fixture(scope="session")
def write_reviews():
    """Return a function that writes texts, or whole rows, as JSON Lines."""

    def write(path, rows):
        rows = [
            row if isinstance(row, dict) else {"id": index, "text": row} for index, row in enumerate(rows)
        ]
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


@pytest.fixture
def save(tmp_path):
    """Return a function that writes a string or bytes to a file."""

    def write(content, name="reviews.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write
