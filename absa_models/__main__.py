"""``python -m absa_models`` is the ``absa`` command."""

from .cli import main

main()
