"""Loading the models and running the application in Uvicorn."""

import logging
import socket
from collections.abc import Sequence
from functools import partial
from threading import Lock
from typing import Any

import uvicorn

from ..checkpoints.loading import Checkpoint
from ..errors import AbsaError, InputError, ModelLoadError
from ..inference import ANALYZER_CLASSES, AspectAnalyzer, TargetClassifier, resolve_device
from ..models.language import identify_language
from .application import create_app

logger = logging.getLogger(__name__)

MAX_CONNECTIONS = 512
SHUTDOWN_TIMEOUT_SECONDS = 30


class _LazyModel:
    """Loads a model at the first call, and returns the same one afterwards."""

    def __init__(self, model_type: str, name: str | None, device: str | None) -> None:
        self._load = partial(ANALYZER_CLASSES[model_type].from_pretrained, name, device=device)
        self._model: Any = None
        self._lock = Lock()

    def load(self) -> Any:
        with self._lock:
            self._model = self._model or self._load()
        return self._model

    def __call__(self) -> Any:
        try:
            return self.load()
        except (AbsaError, OSError) as error:  # for the operator: it may name the server's paths
            logger.error("%s", error)
            raise ModelLoadError("The model could not be loaded. The server's log has the cause.") from None


def run_server(
    models: Sequence[str] = (), *, host: str = "127.0.0.1", port: int = 8000, device: str | None = None
) -> None:
    """Serve until SIGINT or SIGTERM, and then finish the requests in progress.

    Args:
        models: At most one DHG and one HIG2CN model, loaded at the start; by default ``dhg-small``. The
            default model of a type that is not listed loads at its first request.
        host: The address to listen on.
        port: The port; 0 selects a free one.
        device: As for the analyzers.

    Raises:
        InputError: A model or the device is invalid, or the address cannot be bound.
    """
    resolve_device(device)
    names: dict[str, str | None] = {Checkpoint(name).model_type: name for name in models}
    if len(names) < len(models):
        raise InputError(
            f"A server runs one DHG and one HIG2CN model, got {list(models)}.", parameter="model"
        )
    with _open_listener(host, port) as listener:
        loaders = {
            model_type: _LazyModel(model_type, names.get(model_type), device)
            for model_type in ANALYZER_CLASSES
        }
        for model_type in names or [AspectAnalyzer.model_type]:
            loaders[model_type].load()
        identify_language("Das Essen war kalt.")  # loads the language classifier
        config = uvicorn.Config(
            create_app(loaders[AspectAnalyzer.model_type], loaders[TargetClassifier.model_type]),
            access_log=False,  # a URL may contain a text
            log_level="warning",
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
        )
        address = f"[{host}]" if ":" in host else host
        print(f"Listening on http://{address}:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(config).run([listener])


def _open_listener(host: str, port: int) -> socket.socket:
    """Bind before loading the models, so that a port in use fails at once."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on host {host!r}, port {port}: {error}") from error
    # asyncio sets this only on its own sockets. Without it, a delayed ACK adds 40 ms to each response.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
