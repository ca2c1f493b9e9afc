"""Users' own data."""

import json
import re
from pathlib import Path

import pytest

from absa_models.results import Analysis, Aspect, Opinion
from absa_models.reviews import write_results
from absa_train import corpora

TEXT = "Warm lining, but the zip sticks."
EXPECTED = [("lining", 5, "positive"), ("zip", 21, "negative")]
HEADER = "text,aspect,polarity\n"


def atepc(lining, zipper):
    rest = "".join(f"{word} O -100\n" for word in (",", "but", "the"))
    return f"Warm O -100\nlining B-ASP {lining}\n{rest}zip B-ASP {zipper}\nsticks O -100\n. O -100\n\n"


def analysis_line(**more):
    aspects = [
        Aspect("lining", 5, 11, "positive", 0.9, {}, [Opinion("Warm", 0, 4)]),
        Aspect("zip", 21, 24, "negative", 0.8, {}),
    ]
    return json.dumps(Analysis(TEXT, aspects).to_dict() | more) + "\n"


FILES = {
    "plain.csv": f'{HEADER}"{TEXT}",lining,positive\n"{TEXT} ",Zip , NEG\n',
    "excel.csv": f"\ufeffSentence;Aspect Term;Sentiment;From;To\r\n"
    f"{TEXT};lining;1;5.0;11.0\r\n{TEXT};zip;-1;;\r\n",
    "setfit.tsv": f"text\tspan\tlabel\tordinal\n{TEXT}\tlining\tpositive\t0\n{TEXT}\tzip\tnegative\t0\n",
    "ours.jsonl": analysis_line(label=3, sentiment="x", review="y"),
    "semeval.xml": f'<s><sentence><text>{TEXT}</text><aspectTerm term="lining" polarity="positive" from="5" '
    'to="11"/><aspectTerm term="zip" polarity="negative" from="21" to="24"/></sentence></s>',
    "train.apc.txt": "\ufeffWarm $T$ , but the zip sticks.\r\nlining\r\nPositive\r\n\r\n"
    "Warm lining, but the $T$ sticks.\r\nzip\r\nNegative",
    "recased.apc": "Warm $T$ , but the zip sticks .\nlining\nPositive\n"
    "Warm lining , but the $T$ sticks .\nZip\nNegative",
    "train.apc.txt.atepc": atepc("Positive", -100) + atepc(-999, "Negative"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_read_gives_same_record_for_every_format(write_file, list_labels, name):
    (record,) = corpora.read(write_file(name, FILES[name]))
    assert (record["text"], list_labels([record])) == (TEXT, EXPECTED)
    assert record["marks_aspects"]
    assert not record["marks_opinions"]


def test_read_round_trips_saved_record(write_file):
    line = analysis_line(
        domain="coat", marks_aspects=False, marks_opinions=True, opinions=[{"term": "sticks"}]
    )
    (record,) = corpora.read(write_file("a.jsonl", line))
    assert [span["term"] for span in record["opinions"]] == ["Warm", "sticks"]
    assert (record["domain"], record["marks_aspects"], record["marks_opinions"]) == ("coat", False, True)
    assert corpora.read(write_file("b.jsonl", json.dumps(record))) == [record]


MENTION_TEXT = "Room: spotless but tiny. It came late. Please add wifi."
MENTIONS = Analysis(
    MENTION_TEXT,
    [
        Aspect(
            *("Room", 0, 4, "positive", 0.5, {"positive": 0.5, "negative": 0.25, "neutral": 0.25}),
            [Opinion("spotless", 6, 14, "positive", "hygiene"), Opinion("tiny", 19, 23, "negative", "space")],
            category="hygiene",
        ),
        Aspect(
            *("wifi", 50, 54, "negative", 0.5, {"positive": 0.25, "negative": 0.5, "neutral": 0.25}),
            [Opinion("Please add", 39, 49, "neutral", "stale value")],
            category="network",
            is_request=True,
        ),
    ],
    [
        Aspect(
            *("came late", 28, 37, "negative", 0.5, {"positive": 0.25, "negative": 0.5, "neutral": 0.25}),
            category="timing",
            is_implicit=True,
        )
    ],
).to_dict()


def assert_has_mentions(records):
    (record,) = records
    assert [(each["term"], each["polarity"], each.get("category")) for each in record["aspects"]] == [
        ("Room", "conflict", None),
        ("wifi", "negative", "network"),
    ]
    keys = ("term", "polarity", "category", "is_request")
    assert [tuple(each[key] for key in keys) for each in record["opinions"]] == [
        ("spotless", "positive", "hygiene", False),
        ("tiny", "negative", "space", False),
        ("came late", "negative", "timing", False),
        ("Please add", "negative", "network", True),
    ]
    assert record["marks_opinions"]


@pytest.mark.filterwarnings("ignore:.*several polarities")
def test_read_keeps_implicit_mentions_requests_and_categories(write_file):
    rows = [
        "Room,pos,spotless,hygiene,",
        "Room,neg,tiny,space,",
        ",neg,came late,timing,no",
        "wifi,neg,please add,network,TRUE",
    ]
    table = "text,aspect,polarity,opinion,category,request\n" + "".join(
        f"{MENTION_TEXT},{row}\n" for row in rows
    )
    records = corpora.read(write_file("a.csv", table))
    assert_has_mentions(records)
    assert corpora.read(write_file("a.jsonl", json.dumps(MENTIONS))) == records
    assert corpora.read(write_file("b.jsonl", json.dumps(records[0]))) == records


@pytest.mark.filterwarnings("ignore:.*several polarities")
@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet"])
def test_read_accepts_results_in_every_format(suffix, tmp_path):
    common = {"format_version": 2, "reason": None, "columns": {"category": "Hotels", "label": "5"}}
    empty = Analysis("", []).to_dict() | common | {"row": 2, "status": "empty"}
    write_results(
        [MENTIONS | common | {"row": 1, "status": "analysed"}, empty], path := tmp_path / f"a{suffix}"
    )
    with pytest.warns(UserWarning, match="not analysed.*row 2"):
        assert_has_mentions(corpora.read(path))


def test_read_unescapes_format_1_results(write_file, list_labels):
    header = "row,status,reason,text,term,polarity,confidence,opinions,start,end,opinion_offsets,"
    header += "score_positive,score_neutral,score_negative,format_version"
    row = "1,analysed,,'- good food,food,positive,0.75,good,7,11,[2:6],0.75,0.125,0.125,1"
    (record,) = corpora.read(write_file("a.csv", f"{header}\n{row}\n"))
    assert (record["text"], list_labels([record])) == ("- good food", [("food", 7, "positive")])
    assert not record["marks_opinions"]


def test_read_does_not_label_requests_in_data_without_any(write_file):
    (record,) = corpora.read(write_file("a.jsonl", analysis_line()))
    assert record["opinions"] == [{"term": "Warm", "start": 0, "end": 4, "polarity": "positive"}]


def test_read_accepts_text_without_aspect(write_file):
    with pytest.warns(UserWarning, match="without a label.*row 1"):
        records = corpora.read(write_file("a.csv", f"{HEADER}Came on Monday,,\nSoft cuffs,cuffs,positive\n"))
    assert [len(record["aspects"]) for record in records] == [0, 1]


def test_read_keeps_unquoted_comma_in_text(write_file, list_labels):
    path = write_file("a.csv", f"{HEADER}Old hem,hem,neg\nSoft, wide cuffs,cuffs,pos\n")
    assert list_labels(corpora.read(path)) == [("hem", 4, "negative"), ("cuffs", 11, "positive")]


def test_read_counts_ordinal_as_setfit_does(write_file, list_labels):
    path = write_file("a.csv", "text,span,label,ordinal\nNice ice and more ice,ice,neutral,2\n")
    assert list_labels(corpora.read(path)) == [("ice", 18, "neutral")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", f"{HEADER}Soft cuffs,cuffs,pos\nSoft cuffs,cuff,pos\n", "row 2: 'cuff' is not in the text"),
        ("a.csv", f"{HEADER}Hem after hem,hem,pos\n", "row 1: 'hem' occurs 2 times.*0 to 3 or 10 to 13"),
        ("a.csv", f"{HEADER}Soft cuffs,cuffs,good\n", "row 1: the polarity 'good'"),
        ("a.csv", f"{HEADER}Soft cuffs,cuffs,1\nOld hem,hem,0\n", "2 error.*row 2: the polarity '0'"),
        ("a.csv", f"{HEADER}Soft cuffs,cuffs,\n", "row 1: the polarity is missing"),
        ("a.csv", f"{HEADER}Soft cuffs,,positive\n", "row 1: the term is missing"),
        ("a.csv", f"{HEADER},cuffs,positive\n", "row 1: the text is missing"),
        ("a.csv", f"{HEADER}Soft cuffs,cuffs,pos\nSoft cuffs,cuffs,pos,neg\n", "row 2: 4 cells"),
        ("a.csv", HEADER + "Soft cuffs,hem,pos\n" * 12, "12 error.*row 10.*and 2 more"),
        ("a.csv", f"{HEADER}Soft cuffs,,\n", "no labelled aspect"),
        ("a.csv", "text,stars\nSoft cuffs,5\n", "needs the columns text, aspect and polarity.*'stars'"),
        ("a.csv", "text,aspect,label,sentiment\nSoft cuffs,cuffs,pos,neg\n", "Which of 'label', 'sentiment'"),
        (
            "a.csv",
            "text,term,label,start,end\nSoft cuffs,cuffs,pos,5,9\n",
            "row 1: .*'cuff'.*occurs at 5 to 10",
        ),
        ("a.csv", "text,term,label,start,end\nSoft cuffs,cuffs,pos,5,\n", "row 1: the end is ''"),
        ("a.csv", "text,span,label,ordinal\nSoft cuffs,cuffs,pos,1\n", "row 1: the ordinal is 1"),
        ("a.csv", "text,span,label,ordinal\nNice ice,ice,pos,0\n", "row 1: .*inside a longer word"),
        ("a.jsonl", analysis_line() + "{broken\n", "line 2 is not valid JSON"),
        (
            "a.jsonl",
            analysis_line() + analysis_line(aspects=["zip"]),
            "row 2: aspects must be a list of objects",
        ),
        ("a.jsonl", analysis_line(marks_aspects="maybe"), "row 1: marks_aspects is 'maybe'"),
        ("a.xml", "<s>\n<sentence>", "not well-formed.*line 2"),
        (
            "a.xml",
            FILES["semeval.xml"].replace('"21"', '"20"').replace('"24"', '"23"'),
            "sentence 1: characters 20",
        ),
        ("a.seg", "Soft $T$\ncuffs\nPositive\nOld $T$\nNegative\n", "1 error.*line 4: PyABSA's format"),
        ("a.seg", "Soft $T$\ncafé\nPositive\n".encode("cp1252"), "not UTF-8"),
        (
            "a.apc",
            "Old $T$\nhem\nNEG\nWe loved the garden $T$ .\ngarden\nPOS\n",
            "line 4: 'garden' is next to",
        ),
        (
            "a.csv",
            "text,aspect,polarity,opinion\nSoft cuffs,cuffs,pos,hard\n",
            "row 1: 'hard' is not in the text",
        ),
        ("a.atepc", "Soft O -100\ncuffs B-ASP\n", "line 2: expected a token"),
        ("a.csv", "", "a.csv: The file is empty"),
        ("a.pdf", "x", "Save it as one of"),
    ],
)
def test_read_reports_error_location(write_file, name, content, message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        corpora.read(write_file(name, content))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", f"{HEADER}Soft cuffs,cuffs,pos\nLovely,NULL,pos\n", "implicit.*1 in all, first at row 2"),
        ("a.csv", f"{HEADER}Soft cuffs,cuffs,pos\nSoft cuffs,cuffs,neg\n", "several polarities"),
        ("a.csv", f"{HEADER}Soft cuff trim,cuff,pos\nSoft cuff trim,cuff trim,pos\n", "overlap"),
        (
            "a.xml",
            FILES["semeval.xml"].replace("<text>", '<aspectCategory polarity="neutral"/><text>'),
            "categories",
        ),
        ("a.atepc", atepc("Positive", -100), "no copy.*line 6"),
        (
            "a.jsonl",
            analysis_line() + analysis_line(format_version=1, status="refused"),
            "not analysed.*row 2",
        ),
    ],
)
def test_read_warns_about_dropped_labels(write_file, name, content, message):
    with pytest.warns(UserWarning, match=message):
        corpora.read(write_file(name, content))


def test_load_gives_stable_non_empty_dev_split(write_file):
    def texts(count, split):
        path = write_file(
            "a.csv", HEADER + "".join(f"Coat {n} has soft cuffs,cuffs,pos\n" for n in range(count))
        )
        return {record["text"] for record in corpora.load(path, split)}

    dev, train = texts(200, "dev"), texts(200, "train")
    assert 20 <= len(dev) <= 40
    assert len(train | dev) == 200
    assert not train & dev
    assert dev < texts(300, "dev")
    assert (len(texts(2, "dev")), len(texts(2, "train")), len(texts(1, "train"))) == (1, 1, 1)
    assert texts(200, "test") == set()


@pytest.mark.parametrize("source", ["laptop", "dmaste/beuty", "data/reviews.csv", Path("owner/name")])
def test_load_does_not_send_mistyped_name_to_hub(source):
    with pytest.raises(FileNotFoundError, match="one of the benchmarks: laptop14"):
        corpora.load(source, "train")


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    return datasets


def test_load_keeps_dataset_splits(datasets, write_file, list_labels, tmp_path, monkeypatch):
    for split, label in [("train", "positive"), ("validation", "negative"), ("test", "")]:
        row = {"text": f"The {split} cuffs", "span": "cuffs", "label": label, "ordinal": 0}
        write_file(f"set/{split}.jsonl", json.dumps(row))
    with pytest.warns(UserWarning, match="test split.*without labels"):
        assert list_labels(corpora.load(tmp_path / "set", "dev")) == [("cuffs", 15, "negative")]
    assert not [path for path in (tmp_path / "datasets").rglob("*") if path.is_file()]  # no copy of the texts
    monkeypatch.setattr(
        datasets, "load_dataset", {"owner/name": datasets.load_dataset(str(tmp_path / "set"))}.get
    )
    with pytest.warns(UserWarning, match="without labels"):
        assert list_labels(corpora.load("owner/name", "train")) == [("cuffs", 10, "positive")]


def test_read_decodes_class_labels(datasets, list_labels, tmp_path):
    dataset = datasets.Dataset.from_dict({"text": [TEXT] * 2, "aspect": ["lining", "zip"], "label": [0, 1]})
    dataset.cast_column("label", datasets.ClassLabel(names=["positive", "negative"])).save_to_disk(
        tmp_path / "set"
    )
    records = corpora.read(tmp_path / "set")
    assert list_labels(records) == EXPECTED
    assert datasets.Dataset.from_list(records).to_list() == records


@pytest.mark.filterwarnings("ignore:.*rows without a label")
def test_the_examples_in_the_docs_are_read(write_file, list_labels):
    page = (Path(__file__).parents[3] / "docs" / "data.md").read_text("utf-8")
    examples = re.findall(r'```\w+ title="(.+?)"\n(.+?)```', page, re.DOTALL)
    assert len(examples) == 7
    for name, content in examples:
        assert ("zip", "negative") in [
            label[::2] for label in list_labels(corpora.read(write_file(name, content)))
        ]
    assert all(f"`{name}`" in page for name in corpora.BENCHMARKS)
