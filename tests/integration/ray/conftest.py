from ...reviews.conftest import fake_analyzer, write_reviews  # noqa: F401
