"""Aspect-based sentiment analysis with graph models.

The public names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .inference import AspectAnalyzer, ClozeTest, TargetClassifier
    from .models import (
        DhgConfig,
        DhgForAspectSentiment,
        DhgProcessor,
        Hig2cnConfig,
        Hig2cnForTargetSentiment,
        Hig2cnProcessor,
    )
    from .results import Analysis, Aspect, Opinion, Span
    from .visualization import draw

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "Aspect",
    "AspectAnalyzer",
    "ClozeTest",
    "DhgConfig",
    "DhgForAspectSentiment",
    "DhgProcessor",
    "Hig2cnConfig",
    "Hig2cnForTargetSentiment",
    "Hig2cnProcessor",
    "Opinion",
    "Span",
    "TargetClassifier",
    "draw",
]

_LAZY_IMPORTS = {
    **dict.fromkeys(["Analysis", "Aspect", "Opinion", "Span"], ".results"),
    **dict.fromkeys(["AspectAnalyzer", "ClozeTest", "TargetClassifier"], ".inference"),
    "draw": ".visualization",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY_IMPORTS.get(name, ".models"), __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
