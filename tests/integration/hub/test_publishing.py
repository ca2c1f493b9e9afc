"""`absa publish` and `push_to_hub`: publish, load, and get the same answers."""

import json
import re
import shutil
import socket
from pathlib import Path

import pytest

from absa_models.publishing import list_space_files

from ...support.fake_hub import FREE_USER, TOKEN, USER, Repository, read_files
from ...support.hub_environment import (
    BUNDLED_NAMES,
    NO_PACKAGE,
    ROOT,
    TEXT,
    TINY,
    assert_same_analysis,
    build_analysis_script,
    build_remote_code_script,
    read_expected_analysis,
)

pytestmark = pytest.mark.slow
for_each_model_type = pytest.mark.parametrize("model_type", BUNDLED_NAMES)
LOAD = "import absa_models.models; from transformers import AutoConfig, AutoModel, AutoProcessor, pipeline\n"


def assert_loads(user, model_type, name):
    for code in (build_analysis_script(model_type, name), build_remote_code_script(model_type, name)):
        assert_same_analysis(user.python(code).json, read_expected_analysis(model_type), tolerance=1e-3)


def assert_holds_nothing_private(repository, *secrets):
    secrets = [TOKEN, Path.cwd().parent, ROOT, *secrets]
    assert [
        (name, secret)
        for name, data in repository.files.items()
        for secret in secrets
        if str(secret).encode() in data
    ] == []


@for_each_model_type
def test_publish_bundled_model_loads_as_its_card_shows(user, hub, model_type):
    name = f"{USER}/bundled-{model_type}"
    output = user.absa("publish", BUNDLED_NAMES[model_type], f"bundled-{model_type}").output
    assert output == f"Published {hub.url}/{name} (private).\n"
    repository = hub.repositories[name]
    assert (repository.private, repository.uploads) == (True, 1)
    assert not any(path.startswith("cloze/") for path in repository.files)  # it has a Hub id
    assert_holds_nothing_private(repository)
    assert_loads(user, model_type, name)

    card = repository.files["README.md"].decode()
    ours, theirs = re.findall(r"```python\n(.*?)```", card, re.DOTALL)
    assert name in ours
    assert (
        user.python(ours).output
        == user.python(NO_PACKAGE + theirs).output
        == "service positive 1.0\nfood negative 1.0\n"
    )


@for_each_model_type
def test_publish_run_omits_private_names(user, hub, model_type):
    run = shutil.copytree(TINY / model_type, Path.cwd() / "run")
    labels = str(Path.cwd() / "acme-labels.csv")
    settings = {"start": str(TINY / model_type), "train": [labels], "dev": [labels], "output": str(run)}
    epochs = [{"epoch": 1, "score": 61.5, "sets": {labels: {"f_all": 61.5}}}]
    (run / "training.json").write_text(json.dumps({"settings": settings, "epochs": epochs}))
    (run / "scores.json").write_text(
        json.dumps({"acme-test.csv": {"accuracy": 72.5}, "acme/gold": {"accuracy": 1}})
    )
    (run / "trained_texts.safetensors").write_text("acme")
    (run / "acme-notes.txt").write_text("acme")
    before = read_files(run)
    name = f"team/run-{model_type}"
    assert user.absa("publish", "run", name).output
    assert read_files(run) == before
    assert_holds_nothing_private(repository := hub.repositories[name], "acme")
    assert all(score in repository.files["README.md"] for score in (b"61.5", b"72.5"))
    assert_loads(user, model_type, name)


def test_publish_to_public_repository_requires_confirmation(user, hub):
    assert "(public)" in user.absa("publish", "dhg-small", "team/open", "--public").output
    assert "--public" in user.absa("publish", TINY / "dhg", "team/open").error
    push = LOAD + f"AutoModel.from_pretrained({str(TINY / 'dhg')!r}).push_to_hub('team/open', private=%s)"
    assert "private=False" in user.python(push % None).error
    assert hub.repositories["team/open"].uploads == 1
    assert user.python(push % False).status == 0
    assert (hub.repositories["team/open"].private, hub.repositories["team/open"].uploads) == (False, 2)


def test_publish_keeps_private_repository_private(user, hub):
    hub.repositories["team/closed"] = Repository(private=True)
    assert "stays so" in user.absa("publish", "dhg-small", "team/closed", "--public").output
    assert hub.repositories["team/closed"].private


@pytest.mark.parametrize(
    ("arguments", "token", "message"),
    [
        (["dhg-small", "team/never"], "", "hf auth login"),
        (["dhg-small", "team/never"], "hf_readOnly", "write access"),
        (["dhg-tiny", "team/never"], TOKEN, "There is no model"),
        (["dhg-small", "team/never/more"], TOKEN, "Repo id must be"),
        (["team/never"], TOKEN, "REPO is missing"),
        (["--space", ".", "team/never"], TOKEN, "Run this in a clone"),
        (["--space", "team/never", "--hardware", "zero"], TOKEN, "Use --hardware with one of: 'cpu-basic'"),
        (["dhg-small", "team/never", "--hardware", "zero-a10g"], TOKEN, "requires --space"),
    ],
)
def test_publish_with_invalid_arguments_creates_nothing(user, hub, arguments, token, message):
    error = user.absa("publish", *arguments, HF_TOKEN=token).error
    assert message in error
    assert "Traceback" not in error
    assert not [name for name in hub.repositories if "never" in name]


def test_publish_again_deletes_stale_files(user, hub):
    first = shutil.copytree(TINY / "hig2cn", Path("first"))
    (first / "scores.json").write_text(json.dumps({"rest14": {"accuracy": 72.5}}))
    assert user.absa("publish", first, "team/again").output
    repository = hub.repositories["team/again"]
    repository.commit({"NOTES.md": b"The owner's own file."})
    assert user.absa("publish", "hig2cn-base", "team/again").output
    assert repository.uploads == 3
    assert [name for name in repository.files if name.startswith(("scores", "cloze/", "NOTES"))] == [
        "NOTES.md"
    ]
    assert b"72.5" not in repository.files["README.md"]


def test_sharded_push_replaces_earlier_weights_and_scores(user, hub):
    first = shutil.copytree(TINY / "dhg", Path("first"))
    (first / "scores.json").write_text(json.dumps({"rest14": {"f_all": 72.5}}))
    assert user.absa("publish", first, "team/resharded").output
    script = """
model = AutoModel.from_pretrained('first')
next(model.parameters()).data.fill_(0.25)
model.push_to_hub('team/resharded', max_shard_size='20KB')
print(next(AutoModel.from_pretrained('team/resharded').parameters()).unique().tolist())
"""
    assert user.python(LOAD + script).json == [0.25]
    files = hub.repositories["team/resharded"].files
    assert files.keys() & {"model.safetensors", "scores.json"} == set()
    assert b"72.5" not in files["README.md"]
    assert b"## Training data and terms" in files["README.md"]
    assert user.absa("publish", first, "team/resharded").output
    assert [name for name in hub.repositories["team/resharded"].files if "safetensors" in name] == [
        "model.safetensors"
    ]


def test_publish_space_rejects_protected_space_unless_public(user, hub):
    space = hub.repositories["spaces/team/protected"] = Repository(private=True, protected=True)
    space.commit({"absa_models/removed_module.py": b"", "notes.txt": b""})
    assert re.search("is protected.* Use --public", user.absa("publish", "--space", "team/protected").error)
    assert space.uploads == 1
    assert "(protected)" in user.absa("publish", "--space", "team/protected", "--public").output
    assert space.files.keys() & {"absa_models/removed_module.py", "notes.txt"} == {"notes.txt"}


def test_publish_space_on_free_account_names_zero_gpu(user, hub):
    arguments = ["publish", "--space", f"{FREE_USER}/demo"]
    assert re.search("paid plan.* Use --hardware with one of: 'zero-a10g'", user.absa(*arguments).error)
    assert user.absa(*arguments, "--hardware", "zero-a10g").output
    assert hub.repositories[f"spaces/{FREE_USER}/demo"].hardware == "zero-a10g"


PUSHES = {
    "model": "AutoModel.from_pretrained(directory).push_to_hub(name)",
    "analyzer": "absa_models.TargetClassifier.from_pretrained(directory, fast=False).model.push_to_hub(name)",
    "saved": "AutoModel.from_pretrained(directory).save_pretrained('copy', push_to_hub=True, repo_id=name)",
    "pipeline": "pipeline('target-sentiment').push_to_hub(name)",
    "parts": "for auto in AutoModel, AutoProcessor: auto.from_pretrained(directory).push_to_hub(name)",
}


@pytest.mark.parametrize(("model_type", "how"), [*(("hig2cn", how) for how in PUSHES), ("dhg", "model")])
def test_push_to_hub_creates_private_loadable_repository(user, hub, model_type, how):
    name, push = f"team/pushed-{model_type}-{how}", PUSHES[how]
    assert user.python(LOAD + f"directory, name = {str(TINY / model_type)!r}, {name!r}\n{push}").output == ""
    assert hub.repositories[name].private
    assert hub.repositories[name].uploads == (2 if how == "parts" else 1)
    assert_holds_nothing_private(hub.repositories[name])
    assert_loads(user, model_type, name)


def test_push_to_hub_uses_token_and_branch_and_saves_neither(user, hub):
    hub.add("team/source", TINY / "hig2cn", private=True)
    code = f"model = AutoModel.from_pretrained('team/source', token={TOKEN!r})\n"
    code += f"model.push_to_hub('team/copy', token={TOKEN!r}, revision='trial')"
    assert user.python(LOAD + code, HF_TOKEN="").output == ""
    repository = hub.repositories["team/copy"]
    assert repository.files == {}
    repository.branches["main"] = repository.branches["trial"]
    assert "parser.msgpack" in repository.files
    assert_holds_nothing_private(repository)


def test_push_to_hub_works_from_remote_code(user, hub):
    assert user.absa("publish", TINY / "hig2cn", "team/origin").output
    code = (
        build_remote_code_script("hig2cn", "team/origin")
        + "model.push_to_hub('team/fork')\nmodel.config.push_to_hub('team/fork')"
    )
    assert user.python(code).output
    assert hub.repositories["team/fork"].private
    assert_loads(user, "hig2cn", "team/fork")


def test_push_to_hub_of_new_model_requires_processor(user, hub):
    new = LOAD + f"model = AutoModel.from_config(AutoConfig.from_pretrained({str(TINY / 'dhg')!r}))\n"
    assert "processor=" in user.python(new + "model.push_to_hub('team/new')").error
    assert "team/new" not in hub.repositories
    push = f"model.push_to_hub('team/new', processor=AutoProcessor.from_pretrained({str(TINY / 'dhg')!r}))"
    assert user.python(new + push).output == ""
    assert user.python(build_analysis_script("dhg", "team/new")).json["text"] == TEXT


RUN_SPACE_SCRIPT = f"""
import json, os, runpy, sys
import gradio, gradio_client

def visit(demo):
    assert all(sys.modules[name].__file__.startswith(os.getcwd()) for name in ("app", "absa_models"))
    client = gradio_client.Client(demo.local_url, token=False)
    print(json.dumps(client.predict({TEXT!r}, api_name="/analyze")))

gradio.Blocks.block_thread = visit
os.chdir("space")
sys.path.insert(0, os.getcwd())
sys.argv = ["app.py"]
runpy.run_path("app.py", run_name="__main__")
"""


def test_publish_space_uploads_runnable_demo(hub_environment, user, hub):
    clone = shutil.copytree(hub_environment.clone, Path("clone"))
    private = [
        ".env",
        "reviews.csv",
        "assets/customers.csv",
        "assets/customers.png",
        "app/results.jsonl",
        "app/.old/page.py",
        "runs/a/config.json",
    ]
    for name in private:
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).write_text("acme-secret")
    Path("outside.py").write_text("acme-secret")
    (clone / "app/linked.py").symlink_to(Path("outside.py").resolve())

    assert (
        f"{hub.url}/spaces/{USER}/demo (private)"
        in user.absa("publish", "--space", clone, f"{USER}/demo").output
    )
    space = hub.repositories[f"spaces/{USER}/demo"]
    assert (space.private, space.sdk, space.uploads) == (True, "gradio", 1)
    assert_holds_nothing_private(space, "acme-secret")

    for name, data in space.files.items():
        Path("space", name).parent.mkdir(parents=True, exist_ok=True)
        Path("space", name).write_bytes(data)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    assert_same_analysis(
        user.python(RUN_SPACE_SCRIPT, GRADIO_SERVER_PORT=port).json,
        read_expected_analysis("dhg"),
        tolerance=0.02,
    )


def test_list_space_files_covers_library_and_demo():
    files = {path for tree in ("absa_models", "app") for path in (ROOT / tree).rglob("*.*")}
    left_out = {path.name for path in files - list_space_files(ROOT) if "__pycache__" not in path.parts}
    assert left_out == {"py.typed"}
    assert [
        path
        for path in list_space_files(ROOT)
        if re.search(rb"/(home|work|tmp|Users)/\w+/", path.read_bytes())
    ] == []
