"""``accelerate launch -m absa_train RECIPE``."""

from .cli import main

main()
