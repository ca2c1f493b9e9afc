"""Arguments and options that several commands share."""

from typing import Annotated, Literal

from typer import Argument, Option

MODEL_HELP = "A bundled model, a Hub id or a directory."

Overrides = Annotated[
    list[str] | None, Argument(metavar="[key=value]...", help="Overrides of recipe keys, such as epochs=3.")
]
Sources = Annotated[
    list[str], Argument(metavar="DATA...", help="Files, dataset directories, Hub dataset ids or benchmarks.")
]
Split = Annotated[
    Literal["train", "dev", "test"] | None, Option(help="The default is test, or all of a single file.")
]
Float32 = Annotated[bool, Option("--float32", help="Run in PyTorch instead of the int8 CPU backend.")]
Device = Annotated[str | None, Option(help="cpu, cuda or mps. The default is a GPU, if there is one.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
