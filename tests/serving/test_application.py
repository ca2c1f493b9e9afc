"""The endpoints, in process."""

import json

import pytest
from fastapi.testclient import TestClient

from absa_models.serving import batching, create_app
from absa_models.serving.schemas import MAX_BODY_BYTES

TEXT = "The soup was great but the battery life is awful."


@pytest.fixture(scope="module")
def client(analyzer, classifier):
    with TestClient(create_app(lambda: analyzer, lambda: classifier)) as client:
        yield client


def post_json(client, path, body):
    return client.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})


@pytest.mark.parametrize("texts", [[], [TEXT, "", "Fine soup \N{GRINNING FACE}\0"]], ids=len)
def test_analyze_returns_one_result_per_text(client, analyzer, texts):
    response = client.post("/analyze", json={"texts": texts})
    assert response.json() == [analysis.to_dict() for analysis in analyzer.pipe(texts)]


def test_classify_keeps_order_across_domains(client, classifier):
    calls = [(["soup"], "food"), ([[4, 8], "battery life"], None), ([], "food"), (["life"], "food")]
    items = [{"text": TEXT, "targets": targets, "domain": domain} for targets, domain in calls]
    actual = client.post("/classify", json={"items": items}).json()
    expected = [classifier(TEXT, targets, domain=domain).to_dict() for targets, domain in calls]
    assert [[(a["term"], a["attributes"]) for a in result["aspects"]] for result in actual] == [
        [(a["term"], a["attributes"]) for a in result["aspects"]] for result in expected
    ]


def build_items(text, targets):
    return {"items": [{"text": TEXT, "targets": ["soup"]}, {"text": text, "targets": targets}]}


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("/analyze", {"text": TEXT}, "texts: Field required"),
        ("/analyze", {"texts": TEXT}, "texts: Input should be a valid list"),
        ("/analyze", {"texts": [TEXT, 5]}, "texts.1: Input should be a valid string"),
        ("/analyze", {"texts": ["soup \ud83d"]}, "texts.0: Input should be a valid string"),
        ("/analyze", {"texts": [], "\ud83d": 1}, "valid string"),
        ("/analyze", {"texts": ["a" * 100_001]}, "texts.0: String should have at most 100000 characters"),
        ("/analyze", {"texts": ["a" * 70_000] * 3}, "210,000 characters, and the limit is 200,000"),
        ("/analyze", {"texts": [""] * 257}, "at most 256 items"),
        ("/classify", build_items(TEXT, ["wine"]), "items.1.targets: The target 'wine' is not in the text"),
        ("/classify", build_items(TEXT, ["\ud83d wine"]), "items.1.targets"),
        ("/classify", build_items(TEXT, [[5, 999]]), "not a span"),
        ("/classify", build_items("so " * 40, [[0, 99]]), "1 to 32 words"),
        ("/classify", build_items("so " * 256, ["so"]), "at most 256 occurrences"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_invalid_request_gets_short_message(client, path, body, message):
    response = post_json(client, path, body)
    assert response.status_code == 422
    assert message in response.json()["detail"]
    assert len(response.content) < 300


def test_malformed_json_is_rejected(client):
    response = client.post("/analyze", content="{", headers={"Content-Type": "application/json"})
    assert (response.status_code, response.json()) == (422, {"detail": "body: JSON decode error"})


@pytest.mark.parametrize("wrap", [bytes, lambda body: iter([body])], ids=["with length", "chunked"])
def test_oversized_body_is_rejected(client, wrap):
    body = wrap(b" " * (MAX_BODY_BYTES + 1))
    assert (
        client.post("/analyze", content=body, headers={"Content-Type": "application/json"}).status_code == 413
    )


def test_full_queue_returns_503_with_retry_header(client, monkeypatch):
    monkeypatch.setattr(batching, "MAX_QUEUED_CHARACTERS", 10)
    response = client.post("/analyze", json={"texts": [TEXT]})
    assert (response.status_code, response.headers["Retry-After"]) == (503, "1")


def test_model_failure_is_logged_without_text(client, analyzer, monkeypatch, caplog):
    def raise_with_text(records):
        raise KeyError(records[0]["text"])

    monkeypatch.setattr(analyzer.processor, "build_features", raise_with_text)
    assert client.post("/analyze", json={"texts": [TEXT]}).status_code == 500
    assert "KeyError" in caplog.text
    assert "raise_with_text" in caplog.text
    assert "soup" not in caplog.text


def test_openapi_schema_describes_results(client, analyzer):
    schema = client.get("/openapi.json").json()
    assert list(schema["paths"]) == ["/analyze", "/classify", "/health"]
    assert (
        schema["components"]["schemas"]["AnalysisRecord"]["properties"].keys()
        == analyzer("").to_dict().keys()
    )
