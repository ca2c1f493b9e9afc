"""The ``absa-demo`` command."""

import os
import signal
from collections.abc import Sequence
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from absa_models.cli import print_status, run_program
from absa_models.utils import require_extra


def main(argv: Sequence[str] | None = None) -> None:
    """Run ``absa-demo`` with ``argv``, or with the process's arguments."""
    run_program("absa-demo", serve_demo, argv)


def serve_demo(
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="The address to listen on. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[int | None, Option(metavar="N", help="Default: the first free port from 7860.")] = None,
    open_browser: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Serve the demo of aspect-based sentiment analysis until it is interrupted.

    ABSA_DHG_MODEL and ABSA_HIG2CN_MODEL set the default models: a bundled model, a Hub id or a directory.
    Gradio's variables also apply, such as GRADIO_SERVER_NAME and GRADIO_SERVER_PORT.
    """
    require_extra("app", "gradio", "markdown_it", "pyvis", "spaces")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that SIGTERM also deletes the uploads
    with TemporaryDirectory(prefix="absa-demo-") as upload_directory:
        os.environ.setdefault("GRADIO_TEMP_DIR", upload_directory)
        # Otherwise Gradio aggregates its last 10,000 events after each one, although monitoring is disabled.
        os.environ.setdefault("GRADIO_ANALYTICS_MAX_EVENTS", "1")
        os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", "1000000")
        import spaces  # noqa: F401  (on ZeroGPU it must precede any import that initializes CUDA)

        from .model_registry import ModelRegistry
        from .ui import start_server

        print_status("Loading the models. The first start downloads their encoders.")
        models = ModelRegistry(dhg=os.getenv("ABSA_DHG_MODEL"), hig2cn=os.getenv("ABSA_HIG2CN_MODEL"))
        host = host or get_default_host()
        start_server(models, server_name=host, server_port=port, inbrowser=open_browser).block_thread()


def get_default_host() -> str:
    """Return the loopback address, unless GRADIO_SERVER_NAME is set or this is a Space."""
    return os.getenv("GRADIO_SERVER_NAME") or ("0.0.0.0" if os.getenv("SPACE_ID") else "127.0.0.1")
