from pathlib import Path

import pytest

from absa_train import corpora
from absa_train.corpora.benchmarks import Benchmark
from absa_train.corpora.records import make_record

pytestmark = pytest.mark.filterwarnings("ignore:.*match a dev or test text")

LONG = "The kettle's handle came loose after a fortnight of light use."


@pytest.fixture
def add_corpus(monkeypatch):
    def add(name, **splits):
        benchmark = Benchmark("", lambda split: map(make_record, splits.get(split, ())))
        monkeypatch.setitem(corpora.BENCHMARKS, name, benchmark)

    return add


def get_pool_texts(*arguments):
    return [record["text"] for record in corpora.training_pool(*arguments)]


def test_training_pool_removes_dev_and_test_texts(add_corpus):
    add_corpus("a", train=["Own dev", "B test", "C dev", "C train", "D test"], dev=["Own dev"])
    add_corpus("b", train=["Kept"], test=["B test"])
    add_corpus("c", train=["C train", "Not pooled"], dev=["C dev"])
    add_corpus("d", test=["D test"])
    assert get_pool_texts(["a", "b"], ["c"]) == ["C train", "D test", "Kept"]


@pytest.mark.parametrize(
    ("trained", "scored", "dropped"),
    [
        ("It isn't (very) hot!", "it is n't -LRB- very -RRB- hot", True),
        ("Bought in May. The spout drips on the counter. Meh.", "The spout drips on the counter", True),
        ("The spout drips on the counter", "Bought in May. The spout drips on the counter. Meh.", True),
        (f"Bought in May. {LONG}", f"{LONG} Sent back.", True),
        ("Boils fast. Great kettle!", "Great kettle!", False),
        ("Boils fast. I would buy this one again.", "Quiet. I would buy this one again.", False),
    ],
)
def test_training_pool_matches_copies_and_long_sentences(add_corpus, trained, scored, dropped):
    add_corpus("a", train=[trained], test=[scored])
    assert get_pool_texts(["a"]) == ([] if dropped else [trained])


def test_training_pool_removes_texts_of_other_test_set_copies(add_corpus):
    add_corpus("a", train=["Costs 5 dollars", "Kept"])
    add_corpus("rest15", test=["Costs $5"])
    add_corpus("asgcn/rest15", dev=["Kept"])
    add_corpus("imn/res15", test=["costs 5 dollars"])
    assert get_pool_texts(["a"], ["rest15"]) == ["Kept"]


@pytest.mark.parametrize("scored", [f"Too small. {LONG}", LONG])
def test_training_pool_keeps_texts_that_share_only_boilerplate(add_corpus, scored):
    kept = [f"Day {day} was fine. {LONG}" for day in range(30)]
    leaked = f"The spout drips on the counter every single morning. {LONG}"
    add_corpus("a", train=[*kept, scored.upper(), f"Meh. {leaked}"], dev=[scored, leaked])
    with pytest.warns(UserWarning, match="a: 2 of 32 training texts match a dev or test text"):
        assert get_pool_texts(["a"]) == kept


def test_training_pool_does_not_take_repeated_text_for_boilerplate(add_corpus):
    add_corpus("a", train=[f"Bought in May. {LONG}"] * 10, test=[LONG])
    assert get_pool_texts(["a"]) == []


def test_load_rejects_name_of_both_benchmark_and_path(monkeypatch, write_file):
    write_file("project/shoes/train.csv", "text,aspect,polarity\nSoft sole,sole,positive\n")
    monkeypatch.chdir("project")
    with pytest.raises(ValueError, match=r"both a benchmark and the path .*shoes\. Write './shoes'"):
        corpora.load("shoes", "train")
    assert [record["text"] for record in corpora.read("./shoes")] == ["Soft sole"]
    assert corpora.read(Path("shoes")) == corpora.read("./shoes")
