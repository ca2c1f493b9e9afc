import errno
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from absa_models.checkpoints import Checkpoint, get_bundled_path, translate_load_errors
from absa_models.errors import InputError, InputTypeError, ModelLoadError

from ..support.hub_environment import TINY


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_checkpoint_rejects_bundled_name_shadowed_by_directory():
    Path("dhg-small").mkdir()
    assert Checkpoint("dhg-small").packed  # not yet a checkpoint, as before `absa export`
    shutil.copytree(TINY / "dhg", "dhg-small", dirs_exist_ok=True)
    with pytest.raises(InputError, match=r"both a bundled model and a checkpoint.*'\./dhg-small'"):
        Checkpoint("dhg-small")
    assert not Checkpoint("./dhg-small").packed
    assert not Checkpoint(Path("dhg-small")).packed
    bundled = Checkpoint(get_bundled_path("dhg-small"))
    assert (bundled.name, bundled.packed) == ("dhg-small", True)


@pytest.mark.parametrize(
    "name", ["", "dhg-tiny", "./runs/missing", "../missing", "a/b/c", Path("runs/missing")]
)
def test_checkpoint_rejects_unknown_name_without_asking_hub(name):
    with pytest.raises(InputError, match=r"There is no model.*dhg-small"):
        Checkpoint(name)


def test_checkpoint_rejects_other_types():
    with pytest.raises(InputTypeError, match="got int"):
        Checkpoint(3)


def test_checkpoint_loads_after_working_directory_changes(monkeypatch):
    shutil.copytree(TINY / "dhg", "model")
    checkpoint = Checkpoint("model")
    monkeypatch.chdir("model")
    assert checkpoint.load_model().config.model_type == "dhg"


def test_fingerprint_covers_every_shard():
    source = Checkpoint(TINY / "dhg")
    source.load_model().save_pretrained("sharded", max_shard_size="20KB")
    source.load_processor().save_pretrained("sharded")
    torch.testing.assert_close(
        Checkpoint("sharded").load_model().state_dict(), source.load_model().state_dict()
    )
    fingerprints = {Checkpoint("sharded").fingerprint}
    shards = list(Path("sharded").glob("model-*.safetensors"))
    for shard in shards:
        save_file({name: tensor + 1 for name, tensor in load_file(shard).items()}, shard)
        fingerprints.add(Checkpoint("sharded").fingerprint)
    assert len(fingerprints) == len(shards) + 1 > 2


@pytest.mark.parametrize("filename", ["config.json", "model.safetensors"])
def test_missing_local_file_is_not_blamed_on_connection(filename):
    (shutil.copytree(TINY / "dhg", Path("model")) / filename).unlink()
    with pytest.raises(ModelLoadError, match=filename) as raised:
        Checkpoint("model").load_model()
    assert "connection" not in str(raised.value)


def test_full_disk_is_not_blamed_on_connection():
    with (
        pytest.raises(ModelLoadError, match=r"of 'model'\. The cause: .*No space"),
        translate_load_errors("model"),
    ):
        raise OSError(errno.ENOSPC, "No space left on device")


def test_out_of_memory_is_not_reported_as_damage():
    with pytest.raises(torch.OutOfMemoryError), translate_load_errors("model"):
        raise torch.OutOfMemoryError("CUDA out of memory.")
    with pytest.raises(RuntimeError, match="allocate"), translate_load_errors("model"):
        torch.empty(2**60, dtype=torch.uint8)  # beyond any address space, so nothing is allocated
