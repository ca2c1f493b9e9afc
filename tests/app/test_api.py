"""The endpoints through `gradio_client`, and the requests that the server rejects."""

import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Event, Thread

import httpx
import pytest
from gradio.route_utils import delete_files_created_by_app
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

from absa_app import limits

from ..support.demo import run_server

pytestmark = pytest.mark.slow

TEXT = "The food was great, but the service was awful."


@pytest.fixture(scope="module")
def server(models, tmp_path_factory):
    with run_server(models, tmp_path_factory.mktemp("uploads")) as page:
        yield page


def create_client(server):
    return Client(server.local_url, verbose=False, analytics_enabled=False)


@pytest.fixture(scope="module")
def client(server):
    client = create_client(server)
    yield client
    client.close()


@pytest.fixture
def upload(client, tmp_path):
    def submit_file(name, content, *options):
        (tmp_path / name).write_bytes(content)
        return client.submit(handle_file(tmp_path / name), *options, api_name="/analyze_file")

    return submit_file


def build_file_data(path):
    return {"path": str(path), "meta": {"_type": "gradio.FileData"}}


def test_api_has_only_documented_endpoints_and_parameters(client):
    endpoints = client.view_api(return_format="dict")["named_endpoints"]
    assert {
        name: [each["parameter_name"] for each in endpoints[name]["parameters"]] for name in endpoints
    } == {
        "/analyze": ["text", "model"],
        "/classify": ["text", "targets", "domain", "model"],
        "/explain": ["text", "target", "domain", "dhg", "hig2cn"],
        "/cloze": ["text", "target", "domain", "k", "model"],
        "/analyze_file": ["file", "text_column", "model"],
        "/models": [],
    }


def test_endpoints_match_library(client, models):
    analyzer, classifier = models.load_analyzer("dhg"), models.load_analyzer("hig2cn")
    assert client.predict(TEXT, api_name="/analyze") == analyzer(TEXT).to_dict()
    classified = client.predict(TEXT, ["service"], domain="restaurant", api_name="/classify")
    assert classified == classifier(TEXT, ["service"], domain="restaurant").to_dict()

    both = client.predict(TEXT, target="service", domain="restaurant", api_name="/explain")
    assert both["dhg"] == analyzer.explain(TEXT)
    assert both["hig2cn"]["aspects"][0] == classified["aspects"][0]
    assert (
        both["hig2cn"]["graphs"][0] == classifier.explain(TEXT, "service", domain="restaurant")["graphs"][0]
    )
    assert {each["start"] for each in both["dhg"]["aspects"]} <= {
        e["start"] for e in both["hig2cn"]["aspects"]
    }


def test_documented_client_example_runs(server, models, capsys):
    page = (Path(__file__).parents[2] / "docs" / "demo.md").read_text(encoding="utf-8")
    code = page.partition("## API\n\n```python")[2].partition("```")[0]
    exec(
        code.replace('"http://127.0.0.1:7860"', "url, analytics_enabled=False"),
        names := {"url": server.local_url},
    )
    names["client"].close()
    aspects = models.load_analyzer("dhg")("Great service but dreadful food!").aspects
    assert capsys.readouterr().out.endswith(f"{[(each.term, each.polarity) for each in aspects]}\n")


def test_cloze_returns_both_tests_and_their_sentence(client, models):
    text, cloze = f"We came late. {TEXT} Never again.", models.load_analyzer("hig2cn").cloze
    result = client.predict(text, "FOOD", "restaurant", 4, api_name="/cloze")
    assert (result["before"], result["target"], result["after"]) == TEXT.partition("food")
    for name, options in {"plain": {"constrained": False}, "constrained": {"domain": "restaurant"}}.items():
        assert [tuple(each.values()) for each in result[name]] == cloze(text, "food", k=4, **options)


def test_models_load_lazily_and_hide_directory(client, models, dhg_directory, server):
    assert client.predict(api_name="/models")["dhg"] == [dhg_directory.name, "dhg-other"]
    assert str(dhg_directory.parent) not in json.dumps(
        httpx.get(f"{server.local_url}config").json()["components"]
    )
    assert not any(name == "dhg-other" for _, name, _ in models._analyzers)
    explained = client.predict(TEXT, dhg="dhg-other", api_name="/explain")
    assert len(explained["dhg"]["graphs"][0]["iterations"]) == 3


def test_analyze_rejects_model_that_is_not_offered(client, dhg_directory):
    for name in (str(dhg_directory), "owner/name"):
        with pytest.raises(AppError, match="no such DHG model here"):
            client.predict(TEXT, name, api_name="/analyze")


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("analyze", ["a" * (limits.MAX_CHARACTERS + 1)], "5,001 characters, and the demo takes 5,000"),
        ("analyze", [" \n"], "no review yet"),
        ("analyze", [7], "must be a string"),
        ("classify", [TEXT, ["soup"]], "'soup' is not in the text"),
        ("classify", [TEXT, "food"], "must be a list"),
        ("classify", ["food " * 9, ["food"]], "8 mentions"),
        ("classify", [TEXT, ["food"], "d" * 51], "domain has 51 characters"),
        ("explain", ["a " * 40, "a " * 40], "1 to 32 words"),
        ("cloze", [TEXT, "food", "", limits.MAX_K + 1], "from 1 to 20"),
    ],
)
def test_endpoint_explains_invalid_input(client, name, arguments, message):
    with pytest.raises(AppError, match=message):
        client.predict(*arguments, api_name=f"/{name}")


def test_analyze_file_returns_record_per_row(upload, models):
    records = upload("two.csv", f'note,said\na,"{TEXT}"\nb,\n'.encode(), "said").result()
    assert [record["status"] for record in records] == ["analysed", "empty"]
    assert records[0]["aspects"] == models.load_analyzer("dhg")(TEXT).to_dict()["aspects"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("long.txt", b"ok\n" * (limits.MAX_ROWS + 1), "more than 25,000 rows"),
        ("packed.txt.gz", gzip.compress(b"a" * (limits.MAX_UNPACKED_BYTES + 1)), "more than 20 MB"),
        ("broken.xlsx", b"not a workbook", "^broken.xlsx is damaged"),
        ("unclear.csv", b"a,b\n1,2\n", "Set text_column"),
    ],
    ids=["rows", "unpacked", "damaged", "column"],
)
def test_analyze_file_explains_invalid_file(upload, name, content, message):
    with pytest.raises(AppError, match=message):
        upload(name, content).result()


def test_server_rejects_large_requests(server):
    api = f"{server.local_url}gradio_api"
    large = httpx.post(f"{api}/upload", files={"files": ("a.txt", b"a" * (limits.MAX_UPLOAD_BYTES + 20_000))})
    assert (large.status_code, large.json()["detail"][:27]) == (413, "The request is over 10 MB. ")
    assert (
        httpx.post(f"{api}/call/analyze", json={"data": ["a" * 2 * limits.MAX_BODY_BYTES]}).status_code == 413
    )


def test_server_fetches_no_url(server):
    requested_paths = []

    class RecordingHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            requested_paths.append(self.path)

    with HTTPServer(("127.0.0.1", 0), RecordingHandler) as other:
        Thread(target=other.serve_forever, daemon=True).start()
        url, api = f"http://127.0.0.1:{other.server_port}/reviews.csv", f"{server.local_url}gradio_api"
        replies = [
            httpx.get(f"{api}/file={url}"),
            httpx.post(f"{api}/call/analyze_file", json={"data": [build_file_data(url), "", ""]}),
            httpx.post(f"{api}/call/analyze", json={"data": [build_file_data(url), ""]}),
        ]
        other.shutdown()
    assert all("does not fetch URLs" in reply.json()["detail"] for reply in replies)
    assert requested_paths == []


def test_server_reads_only_uploaded_files(server, upload, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("The password is soup.")
    api = f"{server.local_url}gradio_api"
    assert httpx.get(f"{api}/file={private}").status_code == 403
    event = httpx.post(f"{api}/call/analyze_file", json={"data": [build_file_data(private), "", ""]}).json()
    reply = httpx.get(f"{api}/call/analyze_file/{event['event_id']}", timeout=60).text
    assert "event: error" in reply
    assert "soup" not in reply

    (record,) = upload(
        "cell.jsonl", json.dumps({"text": TEXT, "cell": build_file_data(private)}).encode()
    ).result()
    assert record["status"] == "analysed"
    assert not list(Path(os.environ["GRADIO_TEMP_DIR"]).rglob(private.name))


def test_uploads_expire_after_thirty_minutes(server, upload):
    upload("mine.txt", TEXT.encode()).result()
    directory = Path(os.environ["GRADIO_TEMP_DIR"])
    for minutes, expected_count in [(29, 1), (31, 0)]:
        delete_files_created_by_app(
            server, age=server.delete_cache[1] - 60 * minutes
        )  # as if that much later
        assert len(list(directory.rglob("mine.txt"))) == expected_count


def test_analyze_serves_sixteen_clients_while_file_job_blocks(server, models, upload, monkeypatch):
    copy, started, release = models.load_analyzer("dhg", for_files=True), Event(), Event()
    pipe = copy.pipe
    monkeypatch.setattr(copy, "pipe", lambda texts, **_: (started.set(), release.wait(300), pipe(texts))[-1])
    job = upload("slow.txt", TEXT.encode())
    texts = [f"Visit {number}: {TEXT}" for number in range(16)]

    def request_analysis(text):
        client = create_client(server)
        answer = client.predict(text, api_name="/analyze")
        client.close()
        return answer

    try:
        assert started.wait(120)
        with ThreadPoolExecutor(16) as pool:
            assert list(pool.map(request_analysis, texts)) == [
                models.load_analyzer("dhg")(text).to_dict() for text in texts
            ]
        assert not job.done()
    finally:
        release.set()
    assert job.result()[0]["text"] == TEXT


def test_full_queue_rejects_requests_and_cannot_be_bypassed(server, monkeypatch):
    api, body = f"{server.local_url}gradio_api", {"data": [TEXT, ""]}
    monkeypatch.setattr(server._queue, "max_size", 0)
    assert "Queue is full" in httpx.post(f"{api}/call/analyze", json=body).json()["detail"]
    assert "join the queue" in httpx.post(f"{api}/run/analyze", json=body).json()["detail"]


def test_server_disables_analytics_sharing_and_monitoring(server):
    config = httpx.get(f"{server.local_url}config").json()
    assert (config["analytics_enabled"], server.share, server.run_history) == (False, False, False)
    assert httpx.get(f"{server.local_url}monitoring").status_code == 403
