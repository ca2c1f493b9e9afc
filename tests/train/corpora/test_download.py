import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from absa_train import corpora
from absa_train.corpora import benchmarks, download, mentions

CONTENT = b"invented bytes"
URL_PATH = "/owner/repo/abc/data/a%20b.xml"


@pytest.fixture
def server(write_file, monkeypatch):
    state = SimpleNamespace(files={URL_PATH: CONTENT}, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            self.send_response(200 if self.path in state.files else 404)
            self.end_headers()
            self.wfile.write(state.files.get(self.path, b""))

    row = f"set/a.xml.gz\towner/repo\tabc\tdata/a b.xml\t{hashlib.sha256(CONTENT).hexdigest()}"
    monkeypatch.setattr(
        download,
        "SOURCES_FILE",
        write_file("sources.tsv", f"file\trepository\tcommit\tpath\tsha256\n{row}\n"),
    )
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ABSA_DATA_URL", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        yield state
        http.shutdown()


def test_get_benchmark_file_caches_and_replaces_corrupt_file(server, tmp_path, monkeypatch):
    monkeypatch.delenv("ABSA_DATA_DIR")
    path = corpora.get_benchmark_file("set/a.xml.gz")
    assert path.is_relative_to(tmp_path / "cache")
    assert path.name == "a.xml"
    assert corpora.get_benchmark_file("set/a.xml.gz").read_bytes() == CONTENT
    assert server.requests == [URL_PATH]
    path.write_bytes(b"cut")
    assert corpora.get_benchmark_file("set/a.xml.gz").read_bytes() == CONTENT
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", ["set/a.xml.gz", "set/a.xml"])
def test_get_benchmark_file_prefers_data_directory(server, write_file, name):
    assert write_file(name, "mine") == corpora.get_benchmark_file("set/a.xml.gz")
    assert server.requests == []


@pytest.mark.parametrize(("files", "cause"), [({URL_PATH: b"other"}, "SHA-256"), ({}, "404")])
def test_failed_download_leaves_no_file(server, tmp_path, files, cause):
    server.files = files
    with pytest.raises(OSError, match=f"{cause}.*ABSA_DATA_DIR"):
        corpora.get_benchmark_file("set/a.xml.gz")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_offline_mode_sends_no_request(server, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(OSError, match="HF_HUB_OFFLINE"):
        corpora.get_benchmark_file("set/a.xml.gz")
    assert server.requests == []


@pytest.mark.filterwarnings("ignore:mentions.*are not in the review files")
def test_every_file_of_every_benchmark_has_a_source(write_file, monkeypatch):
    requested = set()

    def get_empty_file(name):
        requested.add(name)
        is_xml, is_json = ".xml" in name and ".seg" not in name, name.removesuffix(".gz").endswith(".json")
        return write_file("empty", "<a/>" if is_xml else "[]" if is_json else "")

    for module in (benchmarks, mentions):
        monkeypatch.setattr(module, "get_benchmark_file", get_empty_file)
    for name in corpora.BENCHMARKS:
        corpora.read(name)
    listed = download.read_sources(download.SOURCES_FILE) | download.read_sources(
        download.REVIEW_SOURCES_FILE
    )
    assert requested == {name for name in listed if not name.startswith("imn_vectors/")}


def test_missing_review_file_error_names_source_and_format():
    expected = r"skytrax.jsonl.*ABSA_DATA_DIR.*data/airline.csv.*skytrax-reviews-dataset.*JSON Lines"
    with pytest.raises(FileNotFoundError, match=expected):
        corpora.load("reviews/airline", "train")
