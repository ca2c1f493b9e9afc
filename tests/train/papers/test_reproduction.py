"""The papers' tables, on invented files in the layout of their data."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import spacy

from absa_models.checkpoints.loading import BUNDLED_PARSER_PATH
from absa_train import corpora
from absa_train.evaluation import metrics
from absa_train.papers import reproduction, results
from absa_train.papers.experiments import PAPERS, SETS, SUITES, Run
from absa_train.training import word_vectors
from absa_train.training.state import TrainingState

NOUNS = ("food", "service", "soup", "staff")
VOCABULARY = ["<pad>", "the", "was", "great", "awful", *NOUNS]
TINY = [f"parser={BUNDLED_PARSER_PATH}", "config.hidden_size=8", "epochs=2", "mixed_precision=no"]


@pytest.fixture(autouse=True)
def no_other_copies(monkeypatch):
    monkeypatch.setattr(corpora.loading, "COPIES", ())


def write(name, lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("\n".join(lines) + "\n")


def sentences(split):
    return [(NOUNS[n % 4], "great" if n % 3 else "awful", f"{split}{n}") for n in range(24)]


@pytest.fixture
def imn():
    for split in ("train", "dev", "test"):
        rows, directory = sentences(split), f"imn/res15/{split}"
        write(f"{directory}/sentence.txt", ["the {} was {} {}".format(*row) for row in rows])
        write(f"{directory}/target.txt", ["0 1 0 0 0"] * len(rows))
        write(f"{directory}/target_polarity.txt", [f"0 {1 + (row[1] == 'awful')} 0 0 0" for row in rows])
        write(f"{directory}/opinion.txt", ["0 0 0 1 0"] * len(rows))
    table = np.random.default_rng(0).normal(size=(len(VOCABULARY), 6))
    table[0] = 0
    for name in ("res15", "lap14"):
        write(f"imn_vectors/{name}/word2id.txt", [repr({word: row for row, word in enumerate(VOCABULARY)})])
        np.save(f"imn_vectors/{name}/domain_embedding.npy", table[:, 4:])
    np.save("imn_vectors/res15/glove_embedding.npy", table[:, :4])
    return table


def test_word_tokenizer_maps_unknown_words_to_zero_row(imn):
    ids = word_vectors.build_word_tokenizer("res15")("great zebra soup")["input_ids"]
    np.testing.assert_allclose(
        word_vectors.build_word_table("res15")[ids], [imn[3], np.zeros(6), imn[7]], rtol=1e-6
    )


def test_build_word_table_uses_spacy_vectors(imn):
    with pytest.raises(ValueError, match="Set general_vectors"):
        word_vectors.build_word_table("lap14")
    nlp = spacy.blank("en")
    nlp.vocab.set_vector("great", np.array([1.0, 2.0], dtype="f"))
    nlp.to_disk("pipeline")
    table = word_vectors.build_word_table("lap14", "pipeline")
    np.testing.assert_allclose(table[3:5], [[1, 2, *imn[3, 4:]], [0, 0, *imn[4, 4:]]], rtol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize("paper", PAPERS)
def test_plan_runs_gives_distinct_valid_recipes(paper, short):
    runs = reproduction.plan_runs(
        paper + "-short" * short, Path("runs"), rows=[*PAPERS[paper].rows], sets=SETS, seeds=2
    )
    assert [run.seed for run in runs] == sorted(recipe.seed for recipe in runs.values())
    assert len({recipe.output for recipe in runs.values()}) == len(runs)
    assert len({json.dumps(recipe.settings) for recipe in runs.values()}) == len(runs)
    assert all(recipe.train[0] in corpora.BENCHMARKS for recipe in runs.values())
    assert {row for table in SUITES.values() if table.paper == paper for row in table.rows} == {
        *PAPERS[paper].rows
    }


@pytest.mark.slow
def test_reproduce_trains_once_and_scores_predictions(imn, absa_train, run_expecting_error, monkeypatch):
    words = ["reproduce", "dhg-ablations", "--short", *TINY, "--discard-weights"]
    assert "0 of 3 runs finished" in absa_train(*words, "--report").out
    printed = absa_train(*words).out
    assert "3 of 3 runs finished" in printed
    assert "config.hidden_size=8" in printed
    assert "56.88" in printed
    directory = Path("runs/papers/dhg-short/rest15/full/seed-0")
    assert not (directory / "model.safetensors").exists()

    monkeypatch.setattr(reproduction, "train", None)
    assert absa_train(*words).out == printed
    write(directory / "predictions.jsonl", map(json.dumps, corpora.load("imn/res15", "test")))
    assert re.search(r"\| 100.00 +\| 58.37 ", absa_train(*words).out)
    heading, full, *others = absa_train(*words, "--csv").out.splitlines()
    assert heading.startswith("set,row,seed,f_all,f_a,")
    assert full.startswith("rest15,full,0,100.00,100.00,")
    assert [line.split(",")[1] for line in others] == ["no_dhg", "pmi"]
    assert "different epochs" in run_expecting_error(*words, "epochs=3")


@pytest.mark.slow
def test_reproduce_selects_on_dev_and_labels_best_test_epoch(absa_train, encoder_directory):
    for split in ("train", "test"):
        rows = [
            f"the $T$ was {word} {n}\n{noun}\n{1 if word == 'great' else -1}"
            for noun, word, n in sentences(split)
        ]
        write(f"asgcn/semeval15/restaurant_{split}.raw", rows)
    tiny = [f"encoder={encoder_directory}", f"processor.cloze_model={encoder_directory}", *TINY]
    printed = absa_train("reproduce", "hig2cn", "--short", "--sets", "rest15", "--seeds", 1, *tiny).out
    assert "best test epoch (optimistic: chosen on test data)" in printed
    assert "-3.13" in printed
    for row in ("full", "bert_spc"):
        directory = Path(f"runs/papers/hig2cn-short/rest15/{row}/seed-0")
        predicted = [*map(json.loads, (directory / "predictions.jsonl").read_text().splitlines())]
        scores = metrics.compute_target_scores(corpora.load("asgcn/rest15", "test"), predicted)
        assert scores == TrainingState.read(directory).best["test"]["asgcn/rest15"]


def test_format_report_pairs_differences_by_seed():
    scores_by_row = {"full": [50.0, 60.0, 70.0], "no_dhg": [49.0, 57.0]}
    scores = {
        Run("rest14", row, seed): {"f_all": value}
        for row, values in scores_by_row.items()
        for seed, value in enumerate(values)
    }
    lines = results.format_report(PAPERS["dhg"], scores).splitlines()
    assert [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[-2:]] == [
        ["rest14", "full", "3", "60.00 ± 10.00", "68.91", "", ""],
        ["rest14", "no_dhg", "2", "53.00 ± 5.66", "67.77", "-2.00 ± 1.41", "-1.14"],
    ]


def test_compute_subset_scores_matches_manual_count():
    def record(*polarities):
        spans = [{"start": n, "end": n + 1, "polarity": each} for n, each in enumerate(polarities)]
        return {"text": "abc", "aspects": spans}

    gold = [
        record("positive", "negative"),
        record("positive", "conflict"),
        record("neutral"),
        *[record()] * 4,
    ]
    predicted = [
        record("positive", "positive"),
        record("positive"),
        record(),
        record("neutral"),
        *[record()] * 3,
    ]
    assert metrics.compute_subset_scores(gold, predicted) == pytest.approx(
        {"multi_aspect_f_all": 100 * 2 / 3, "no_aspect_accuracy": 75}
    )


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--rows=pmi", "'full', 'no_dhg'"),
        ("--sets=res15", "no set 'res15'"),
        ("--seeds=0", "at least 1"),
        ("seed=1", "--seeds"),
    ],
)
def test_command_rejects_invalid_options(option, message, run_expecting_error):
    assert message in run_expecting_error("reproduce", "dhg", option)


def test_reproduce_skips_committed_runs(absa_train):
    arguments = ["reproduce", "dhg", "--short", "--sets", "rest15"]
    assert "6 of 6 runs finished, of which 6 are from docs/results" in absa_train(*arguments).out
    assert not Path("runs").exists()
    committed = (results.RESULTS_DIRECTORY / "dhg-short.csv").read_text().splitlines()
    assert absa_train(*arguments, "--csv").out.splitlines() == [
        line for line in committed if re.match("set,|rest15,(full|no_dhg)", line)
    ]
    for option in ("--rerun", "epochs=3"):
        assert "0 of 6 runs finished" in absa_train(*arguments, "--report", option).out


def read_documented_rows():
    page = (results.RESULTS_DIRECTORY.parent / "papers.md").read_text(encoding="utf-8")
    return [
        [cell.strip(" `") for cell in line.split("|")[1:-1]]
        for line in page.splitlines()
        if line.startswith("|")
    ]


@pytest.mark.parametrize("paper", PAPERS)
def test_docs_give_published_scores_in_their_rows(paper):
    rows = read_documented_rows()
    for name, variant in PAPERS[paper].rows.items():
        expected = [
            " / ".join(f"{each[key]:.2f}" for key in SETS) for each in variant.published_scores.values()
        ]
        assert not expected or [name, *expected] in [[*filter(None, row)] for row in rows]


@pytest.mark.parametrize("recipe_name", ["dhg", "dhg-short", "hig2cn-short"])
def test_docs_give_committed_scores_in_their_rows(recipe_name):
    groups = {}
    for run, scores in results.read_committed_scores(recipe_name).items():
        groups.setdefault((run.data_set, run.row), []).append(scores)
    # The fifth column is the difference from the full model.
    rows = [[row[0].lower(), *row[1:4], *row[5:]] for row in read_documented_rows()]
    assert groups
    for key, runs in groups.items():
        assert [
            *key,
            str(len(runs)),
            *(results.format_mean([each[name] for each in runs]) for name in runs[0]),
        ] in rows
