"""Cache keys depend on code and weights only."""

import pytest
import torch

from absa_models.runtime import fingerprints
from absa_models.runtime.fingerprints import fingerprint_code, fingerprint_network

SOURCE = "def scale(x):\n    return 2 * x\n"


@pytest.mark.parametrize(
    ("source", "is_same"),
    [
        ('"""Module."""\n\n\ndef scale(x):  # comment\n    """Function."""\n    return (2*x)\n', True),
        (SOURCE.replace("2", "3"), False),
    ],
)
def test_fingerprint_code_ignores_only_comments_and_formatting(tmp_path, monkeypatch, source, is_same):
    monkeypatch.setattr(fingerprints, "PACKAGE_DIRECTORY", tmp_path)
    (tmp_path / "first.py").write_text(SOURCE)
    (tmp_path / "second.py").write_text(source)
    compute = fingerprint_code.__wrapped__
    assert (compute("first.py") == compute("second.py")) == is_same


def test_fingerprint_code_rejects_pattern_without_matches():
    with pytest.raises(FileNotFoundError, match="moved"):
        fingerprint_code("models/*.py", "moved/*.py")


def test_fingerprint_network_depends_on_dtype(build_model):
    model, _ = build_model("dhg")
    assert fingerprint_network(model, model.config) != fingerprint_network(
        model.to(torch.bfloat16), model.config
    )
