# These hooks run the locked tools in .venv. Set them up with: make lint && .venv/bin/pre-commit install
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types_or: [python, pyi]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types_or: [python, pyi]
      - id: import-linter
        name: import layers
        entry: .venv/bin/lint-imports --no-cache --no-logo
        language: system
        types: [python]
        pass_filenames: false
      - id: oxlint
        name: oxlint
        entry: node_modules/.bin/oxlint --deny-warnings
        language: system
        types: [javascript]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        types: [python]
        pass_filenames: false
