"""An HTTP server for the analyzers. It needs the ``serve`` extra."""

from ..utils.extras import require_extra

require_extra("serve", "fastapi", "uvicorn")

from .application import create_app  # noqa: E402
from .server import run_server  # noqa: E402

__all__ = ["create_app", "run_server"]
