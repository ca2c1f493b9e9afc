import pytest

from absa_models.errors import InputError, OutputExistsError
from absa_models.reviews import OUTPUT_FORMATS, analyze_file, read_origin, read_results


@pytest.fixture
def source(tmp_path, write_reviews):
    return write_reviews(tmp_path / "a.jsonl", ["good food", "bad tea"])


@pytest.mark.parametrize("suffix", OUTPUT_FORMATS)
def test_analyze_file_replaces_edited_output_only_with_overwrite(source, fake_analyzer, suffix):
    output = source.with_name(f"out{suffix}")
    analyze_file(source, output, fake_analyzer)
    original = output.read_bytes()
    output.write_bytes(original + b"\n")
    with pytest.raises(OutputExistsError) as error:
        analyze_file(source, output, fake_analyzer)
    assert (error.value.parameter, output.read_bytes()) == ("overwrite", original + b"\n")
    analyze_file(source, output, fake_analyzer, overwrite=True)
    assert output.read_bytes() == original


def test_analyze_file_keeps_output_edited_during_run(source, fake_analyzer):
    output = source.with_name("out.csv")
    with pytest.raises(OutputExistsError):
        analyze_file(
            source, output, fake_analyzer, progress=lambda done, total: output.write_text("my notes")
        )
    assert output.read_text() == "my notes"
    assert analyze_file(source, output, fake_analyzer, overwrite=True).resumed == 2
    assert len(list(read_results(output))) == 2


@pytest.mark.parametrize(
    ("name", "overwrite", "message"),
    [
        ("a.jsonl", True, "is the input"),
        ("link.jsonl", True, "is the input"),
        ("other.jsonl", False, "not an unedited earlier output"),
        ("out.html", False, "extension '.html'"),
        ("absent/out.csv", False, "does not exist"),
    ],
)
def test_check_output_path_fails_before_any_work(source, tmp_path, fake_analyzer, name, overwrite, message):
    (tmp_path / "other.jsonl").write_bytes(source.read_bytes())
    (tmp_path / "link.jsonl").symlink_to(source)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises((InputError, FileNotFoundError), match=message):
        analyze_file(source, tmp_path / name, fake_analyzer, overwrite=overwrite)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert not fake_analyzer.seen


def test_read_origin_names_source_column_and_model(source, fake_analyzer):
    output = source.with_name("out.csv")
    assert read_origin(output) is None
    analyze_file(source, output, fake_analyzer, model_name="mine")
    assert read_origin(output) == {"source": "a.jsonl", "text_column": "text", "model": "mine"}
