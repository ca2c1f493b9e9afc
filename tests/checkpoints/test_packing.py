"""The bundled checkpoints' format."""

import shutil
import subprocess

import pytest
import torch

from absa_models.checkpoints import BUNDLED_PARSER_PATH, Checkpoint, packing

from ..support.hub_environment import ROOT, TINY


@pytest.mark.parametrize("shape", [(24, 40), (33, 19)])
def test_compress_error_falls_with_each_sign_plane(shape):
    change = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    errors = [(packing.expand(**packing.compress(change, bits)) - change).norm() for bits in (1, 2, 3)]
    assert change.norm() / 2 > errors[0] > errors[1] > errors[2]


def test_compress_preserves_low_rank_change():
    torch.manual_seed(0)
    change = torch.randn(30, packing.RANK) @ torch.randn(packing.RANK, 20)
    torch.testing.assert_close(packing.expand(**packing.compress(change, 1)), change, atol=0.02, rtol=0)


def test_packed_model_loads_its_trained_weights(build_model, encoder_directory, tmp_path):
    model, processor = build_model("dhg")
    public = {name: weight.clone() for name, weight in model.state_dict().items()}
    for weight in model.encoder.encoder.parameters():
        weight.data += 0.05 * torch.randn_like(weight)
    directory = tmp_path / "packed"
    packing.pack_checkpoint(
        model, processor, directory, encoder={"name": str(encoder_directory), "revision": "main"}, bits=3
    )

    unpacked = Checkpoint(directory).load_model().state_dict()
    assert unpacked.keys() == public.keys()
    for name, weight in model.state_dict().items():
        allowed = (weight - public[name]).norm() / 4 + weight.norm() / 1000
        assert (unpacked[name] - weight).norm() <= allowed, name
    assert (directory / packing.WEIGHTS_FILE).stat().st_mode == (directory / "config.json").stat().st_mode


@pytest.mark.slow
@pytest.mark.parametrize("shared_parser", [None, BUNDLED_PARSER_PATH, TINY / "dhg/parser.msgpack"])
def test_packed_model_keeps_its_parser(build_model, encoder_directory, tmp_path, shared_parser):
    model, processor = build_model("dhg")
    if shared_parser:
        shutil.copy(shared_parser, tmp_path)
    encoder = {"name": str(encoder_directory), "revision": None}
    packing.pack_checkpoint(model, processor, tmp_path / "packed", encoder=encoder, bits=1)
    assert Checkpoint(tmp_path / "packed").load_processor().parser.fingerprint == processor.parser.fingerprint
    assert (tmp_path / "packed/parser.msgpack").exists() == (shared_parser != BUNDLED_PARSER_PATH)


def test_tracked_files_fit_size_budget():
    """With this budget, a wheel fits PyPI's limit of 100 MiB."""
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True, timeout=60)
    assert sum((ROOT / name).stat().st_size for name in tracked.split("\0") if name) <= 75 * 2**20


def test_unpack_processor_uses_defaults_for_missing_settings(build_model, encoder_directory, tmp_path):
    model, processor = build_model("hig2cn")
    encoder = {"name": str(encoder_directory), "revision": "main"}
    packing.pack_checkpoint(model, processor, tmp_path / "tiny", encoder=encoder, bits=1)
    (tmp_path / "tiny" / "processor_config.json").write_text('{"attributes": 2}')
    loaded = packing.unpack_processor(tmp_path / "tiny")
    assert (loaded.attributes, loaded.mark_target) == (2, False)
