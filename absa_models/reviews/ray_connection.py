"""Connection to Ray. This is the only module that uses Ray's private names, which is why Ray is pinned."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

from ..utils.extras import require_extra

_LOCAL_ENVIRONMENT = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@contextmanager
def connect_to_ray(address: str) -> Iterator[ModuleType]:
    """Yield the `ray` module, connected to ``address``. A connection that existed before is left open."""
    from unittest.mock import patch

    require_extra("ray", "ray", "pandas")
    import ray

    if ray.is_initialized():
        yield ray
        return
    with ExitStack() as exits:
        # Under `uv run`, Ray would upload the working directory. It reads the variable once, at its import.
        exits.enter_context(patch.dict(os.environ, RAY_ENABLE_UV_RUN_RUNTIME_ENV="0"))
        exits.enter_context(patch("ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address == "local":
            # By default a local Ray listens on every interface, and its API server queries cloud metadata
            # addresses even with the dashboard and usage statistics off. No option disables that.
            exits.enter_context(patch.dict(os.environ, _LOCAL_ENVIRONMENT))
            exits.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
            exits.enter_context(patch("ray._private.services.start_api_server", return_value=(None, None)))
            options["include_dashboard"] = False
        exits.callback(ray.shutdown)
        with translate_ray_errors():
            ray.init(address, **options)
        import ray.data

        exits.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # the only way to bound retries
        logger = logging.getLogger("ray.data")
        exits.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.ERROR)
        yield ray


@contextmanager
def translate_ray_errors() -> Iterator[None]:
    """Raise an error of Ray or of a worker as an `OSError` with the last line of its remote traceback."""
    from ray.exceptions import RayError

    try:
        yield
    except Exception as error:
        if not (isinstance(error, RayError) or type(error) is Exception):  # the latter is a failed startup
            raise
        cause = str(getattr(error, "cause", None) or error).strip().splitlines()[-1]
        raise OSError(f"Ray failed: {cause}") from error
