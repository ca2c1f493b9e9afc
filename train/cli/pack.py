"""``absa-train pack``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def run_command(
    run_directory: Annotated[Path, Argument(metavar="RUN", help="The output directory of a training run.")],
    output_directory: Annotated[
        Path, Argument(metavar="DIRECTORY", help="A new directory, or a packed model.")
    ],
    bits: Annotated[
        int | None, Option(min=1, max=8, help="Bits per weight. The default is the run's packed_bits, or 1.")
    ] = None,
) -> None:
    """Write a run in the compact format of the bundled models."""
    from ..training.packaging import pack_run

    pack_run(run_directory, output_directory, bits=bits)
    size = sum(path.stat().st_size for path in output_directory.iterdir())
    print(f"Wrote {output_directory} ({size / 2**20:.1f} MiB). Packing changes scores: evaluate it again.")
