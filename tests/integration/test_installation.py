"""What gets installed: the wheel's files, the dependencies, and a Space's requirements."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from functools import cache
from importlib import metadata

import pytest
from huggingface_hub import RepoCard
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from absa_models.utils.extras import require_extra

from ..support.hub_environment import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
LIBRARY, EXTRAS = PROJECT["dependencies"], PROJECT["optional-dependencies"]
TREES = {"absa_models": "absa_models", "app": "absa_app", "train": "absa_train"}

find_providers = cache(metadata.packages_distributions)


def get_package_names(requirements):
    return {canonicalize_name(Requirement(each).name) for each in requirements}


def list_files(tree):
    return [path for path in (ROOT / tree).rglob("*.*") if "__pycache__" not in path.parts]


def find_imports(paths):
    nodes = [
        node for path in paths if path.suffix == ".py" for node in ast.walk(ast.parse(path.read_bytes()))
    ]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names


@pytest.mark.slow
def test_wheel_contains_every_file(tmp_path):
    source = tmp_path / "source"
    for tree in TREES:  # with empty files in place of the weights, which take long to compress
        shutil.copytree(ROOT / tree, source / tree)
    for path in source.rglob("*.safetensors"):
        path.write_bytes(b"")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(command, check=True, capture_output=True, cwd=tmp_path, timeout=300)
    packed = {
        name for name in zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist() if ".dist-info" not in name
    }
    assert packed == {
        f"{package}/{path.relative_to(ROOT / tree).as_posix()}"
        for tree, package in TREES.items()
        for path in list_files(tree)
    }


@pytest.mark.parametrize(
    ("tree", "extras"),
    [("absa_models", ["ray", "serve", "viz"]), ("app", ["app", "viz"]), ("train", ["train"])],
)
def test_every_import_is_declared(tree, extras):
    declared = get_package_names([*LIBRARY, *(each for extra in extras for each in EXTRAS[extra])])
    providers = find_providers()
    used = find_imports(list_files(tree)) - {
        "absa_models",
        "pandas",
    }  # pandas is imported only for a caller's frame
    assert {
        module for module in used if not declared & get_package_names(providers.get(module, [module]))
    } == set()


def test_remote_code_imports_only_what_the_card_installs():
    remote_code = [path for path in list_files("absa_models/models") if path.name != "__init__.py"]
    assert find_imports(remote_code) <= {
        "torch",
        "transformers",
        "spacy",
        "huggingface_hub",
        "numpy",
        "srsly",
        "thinc",
        "tokenizers",
        "regex",
        "emoji",
        "py3langid",
    }
    usage = (ROOT / "absa_models/checkpoints/templates/use.md").read_text(encoding="utf-8")
    assert re.search("pip install torch .*transformers.*spacy.* emoji py3langid", usage)
    assert [path.name for path in remote_code if "from .." in path.read_text(encoding="utf-8")] == []


def test_library_depends_on_no_extra():
    found, pending = set(), [Requirement(each) for each in LIBRARY]
    while pending:
        requirement = pending.pop()
        for extra in ("", *requirement.extras):
            if (key := (canonicalize_name(requirement.name), extra)) not in found:
                found.add(key)
                needs = map(Requirement, metadata.requires(requirement.name) or ())
                pending += [
                    each for each in needs if not each.marker or each.marker.evaluate({"extra": extra})
                ]
    installed = {name for name, _ in found}
    assert {"sympy", "thinc"} < installed
    assert installed & {"gradio", "spaces", "pyvis", "accelerate", "datasets", "ray", "fastapi"} == set()


def test_require_extra_names_missing_extra():
    require_extra("app", "json")
    with pytest.raises(ImportError, match=r'needs not_installed, .* pip install "absa-models\[app\]"'):
        require_extra("app", "json", "not_installed")


@pytest.mark.parametrize(
    ("package", "module", "extra"),
    [("absa_app.launch", "gradio", "app"), ("absa_train.cli", "datasets", "train")],
)
@pytest.mark.slow
def test_program_names_missing_extra(package, module, extra):
    arguments = ["evaluate", "dhg-small", "labels.csv"] if extra == "train" else []
    code = f"import sys; sys.modules[{module!r}] = None\nfrom {package} import main; main({arguments})"
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120).stderr
    assert f"absa-models[{extra}]" in error
    assert "Traceback" not in error


def test_help_imports_no_heavy_package():
    """That is what keeps it under a second."""
    code = (
        "import sys; before = set(sys.modules)\n"
        "from absa_models.cli import main\n"
        "try: main(['--help'])\n"
        "finally: print({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120)
    assert all(command in output for command in ("analyze", "report", "export", "publish"))
    assert ast.literal_eval(output.splitlines()[-1]) <= {
        "absa_models",
        "annotated_doc",
        "shellingham",
        "typer",
    }


def test_space_requirements_match_project():
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    provided = {"absa-models", "gradio", "spaces"}
    declared = {*LIBRARY, *EXTRAS["app"], *EXTRAS["viz"]}
    expected = [each for each in declared if not get_package_names([each]) & provided]
    expected = [
        f"{each},<2.14" if get_package_names([each]) == {"torch"} else each for each in expected
    ]  # for ZeroGPU
    assert [line for line in lines if not line.startswith("#")] == sorted(expected)


def test_lock_file_pins_every_requirement_by_name_and_version():
    lines = (ROOT / "requirements.lock").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]  # an option would not parse
    assert [pin for pin in pins if pin.url] == []
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    for requirement in map(Requirement, [*LIBRARY, *(each for extra in EXTRAS.values() for each in extra)]):
        if requirement.name != PROJECT["name"]:
            assert versions[canonicalize_name(requirement.name)] in requirement.specifier, "Run make lock"


def test_readme_configures_space():
    settings = RepoCard.load(ROOT / "README.md").data.to_dict()
    assert (settings["sdk"], settings["app_file"]) == ("gradio", "app.py")
    assert settings["python_version"] == "3.12.12"  # the one that both ZeroGPU and transformers accept
    assert settings["python_version"] in SpecifierSet(PROJECT["requires-python"])
    gradio = next(Requirement(each) for each in EXTRAS["app"] if each.startswith("gradio"))
    assert settings["sdk_version"] in gradio.specifier
    assert len(settings.get("short_description", "")) <= 60
