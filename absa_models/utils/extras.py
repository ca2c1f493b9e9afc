"""Optional dependencies."""

from importlib.util import find_spec

from ..errors import MissingExtraError


def require_extra(extra: str, *modules: str) -> None:
    """Raise a `MissingExtraError` that names ``extra`` if any of ``modules`` is not installed."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise MissingExtraError(
            f"This needs {', '.join(missing)}, from the '{extra}' extra of absa-models. "
            f'Run: pip install "absa-models[{extra}]", or in a clone: pip install ".[{extra}]"'
        )
