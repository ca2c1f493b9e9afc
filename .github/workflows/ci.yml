name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    name: Lint and test
    runs-on: ubuntu-latest
    container: python:3.14-bookworm # .ci/run expects Debian and root
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: sh .ci/run

  space:
    name: The Space's Python and requirements
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install what a Space installs, and the test tools
        run: |
          gradio_version=$(sed -n 's/^sdk_version: //p' README.md | tr -d '"')
          pip install --requirement requirements.txt "gradio==$gradio_version" spaces
          pip install --no-deps --editable .
          pip install hypothesis psutil pytest pytest-timeout
      - run: python -m pytest -m "not browser" tests/app tests/checkpoints tests/integration/test_bundled_models.py
