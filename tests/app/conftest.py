"""The demo's registry, on tiny models."""

import pytest

from ..support.demo import load_registry, replace_bundled_models


@pytest.fixture(scope="module")
def models(build_model, encoder_directory, dhg_directory, hig2cn_directory, tmp_path_factory):
    with (
        replace_bundled_models(build_model, encoder_directory, tmp_path_factory.mktemp("pretrained")),
        load_registry(dhg_directory, hig2cn_directory) as registry,
    ):
        yield registry
