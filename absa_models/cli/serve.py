"""``absa serve``."""

import signal
import sys
from typing import Annotated

from typer import Option


def run_command(
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="A bundled model, a Hub id or a directory. Repeat it for DHG and HIG2CN."
        ),
    ] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port; 0 selects a free one.")
    ] = 8000,
    device: Annotated[
        str | None, Option(help="Such as cpu or cuda. By default a GPU, if there is one.")
    ] = None,
) -> None:
    """Serve the models over HTTP."""
    from ..serving import run_server

    # Uvicorn raises the signal again after its shutdown. The default action would skip Python's cleanup.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    run_server(model or (), host=host, port=port, device=device)
