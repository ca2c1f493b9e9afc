import pytest

from absa_train.corpora import mentions


@pytest.fixture(autouse=True)
def write_file(tmp_path, monkeypatch):
    """Provide an empty data directory and cache, without downloads. The function adds a file."""
    monkeypatch.setenv("ABSA_DATA_DIR", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))

    mentions.read_reviews.cache_clear()

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def list_labels():
    """The (term, start, polarity) of every aspect in some records."""
    return lambda records: [
        (aspect["term"], aspect["start"], aspect["polarity"])
        for record in records
        for aspect in record["aspects"]
    ]
