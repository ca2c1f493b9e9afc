"""The examples in the README and the docs run, and print what the pages say.

A ``text`` block directly after an example is its output, and a block with a ``title`` is a file that later
examples read. The guides that upload or train run with tiny models and a fake Hub, including their shell
commands. All other pages run with the bundled models.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from ..support.hub_environment import ROOT, hub_environment, user  # noqa: F401

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
GUIDES = ["docs/hub.md", "docs/migrating.md"]
BLOCK = re.compile(
    r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```\n(?:\n```(?:text|console)\n((?s:.*?))^```)?', re.MULTILINE
)
NUMBER = re.compile(r"\d+\.\d+")
PROGRAMS = {"absa": "absa_models.cli", "absa-train": "absa_train.cli"}
DEMO_URL = "http://127.0.0.1:7860"
# Local equivalents of a cluster and of the benchmarks that must be downloaded.
SUBSTITUTIONS = {
    r'address="auto", workers=\d+': 'address="local", workers=1',
    r'"(laptop14|mams)"': '"labels.csv"',
    r'"rest14"': '"topics"',
}
EXCLUDED_CALL = re.compile(
    r"^from (absa_train\.cli|absa_models\.cli .*('publish'|'serve'|your-name/)).*", re.M
)
SEPARATOR = "\0"


def extract_examples(page, *, include_shell):
    """Yield each example as Python code, with the output that the page shows for it, if any."""
    for language, title, body, output in BLOCK.findall(PAGES[page]):
        if title:
            if page in GUIDES:  # they show one row of a file, and training needs several different rows
                header, row = body.split("\n", 1) if language == "csv" else ("", body)
                rows = "".join(row.replace("cold", f"cold {count} times") for count in range(12))
                body = f"{header}\n{rows}".lstrip()
            yield f"import pathlib; pathlib.Path({title!r}).write_text({body!r}, encoding='utf-8')", ""
        elif language == "python":
            yield body, output
        elif language in ("sh", "bash") and include_shell:
            commands = [shlex.split(line, comments=True) for line in body.replace("\\\n", "").splitlines()]
            calls = [
                f"from {PROGRAMS[command[0]]} import main; main({command[1:]})"
                for command in commands
                if command and command[0] in PROGRAMS
            ]
            if calls:
                yield "\n".join(calls), output


def assert_same_output(actual, expected):
    """Compare with a tolerance, because scores differ a little from one machine to another."""
    assert NUMBER.sub("#", actual).split() == NUMBER.sub("#", expected).split()
    assert [*map(float, NUMBER.findall(actual))] == pytest.approx(
        [*map(float, NUMBER.findall(expected))], abs=0.05
    )


def list_anchors(path):
    headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def user_variables(tmp_path, monkeypatch):
    """Create the files that examples assume in the working directory, and return the variables."""
    import pandas as pd

    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "assets", "assets")
    frame = pd.read_csv("assets/sample_reviews.csv", nrows=12)
    frame.to_csv("reviews.csv", index=False)
    frame.to_parquet("reviews.parquet")
    frame.to_excel("upload.xlsx", sheet_name="March", index=False)
    texts = [f"The soup was cold {count} times." for count in range(12)]
    pd.DataFrame({"text": texts, "aspect": "soup", "polarity": "negative"}).to_csv("labels.csv", index=False)
    return {"frame": frame}


@pytest.mark.slow
@pytest.mark.parametrize("page", GUIDES)
def test_guide_examples_print_what_page_shows(user, page):  # noqa: F811
    scripts, outputs = zip(*extract_examples(page, include_shell=True), strict=True)
    assert any(outputs)
    stdout = user.python(
        "".join(f"exec({script!r}, {{}}); print({SEPARATOR!r})\n" for script in scripts)
    ).output
    for actual, expected in zip(stdout.split(SEPARATOR)[:-1], outputs, strict=True):
        if expected:
            assert_same_output(actual, expected)


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.ray] if "RayAnalyzer(" in text else [])
        for page, text in PAGES.items()
        if "```python" in text and page not in GUIDES
    ],
)
def test_examples_print_what_page_shows(page, user_variables, request, capsys):
    """Of the shell commands, only the README's run, without those that train, upload or serve."""
    for script, expected in extract_examples(page, include_shell=page == "README.md"):
        script = EXCLUDED_CALL.sub("", script)
        for pattern, replacement in SUBSTITUTIONS.items():
            script = re.sub(pattern, replacement, script)
        if DEMO_URL in script:
            script = script.replace(DEMO_URL, request.getfixturevalue("demo_url"))
        exec(script, user_variables)
        actual = capsys.readouterr().out
        if expected and script.strip():
            assert_same_output(actual, expected)


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", BLOCK.sub("", PAGES[page])):
        path = (ROOT / page).parent / (target or Path(page).name)
        if not path.exists() or (anchor and anchor not in list_anchors(path)):
            broken.append((target, anchor))
    assert broken == []
