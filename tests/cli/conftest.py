from ..reviews.conftest import fake_analyzer, write_reviews  # noqa: F401
from ..reviews.report.conftest import record, shop  # noqa: F401
