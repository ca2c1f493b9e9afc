import pytest

from absa_models.reviews import analyze_file, analyze_reviews


@pytest.fixture
def write_analysis(tmp_path, write_reviews, fake_analyzer):
    """Return a function that analyses rows into a format, and returns the path and the expected records."""

    def write(rows, suffix):
        source, output = write_reviews(tmp_path / "reviews.jsonl", rows), tmp_path / f"out{suffix}"
        analyze_file(source, output, fake_analyzer)
        return output, list(analyze_reviews(source, fake_analyzer))

    return write
