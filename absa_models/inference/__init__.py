"""The analyzers, the cloze test, and their explanations.

The names are imported on first use, so that validating a text does not import PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .analyzers import ANALYZER_CLASSES as ANALYZER_CLASSES
    from .analyzers import Analyzer as Analyzer
    from .analyzers import AspectAnalyzer as AspectAnalyzer
    from .analyzers import TargetClassifier as TargetClassifier
    from .analyzers import UnsupportedLanguageWarning as UnsupportedLanguageWarning
    from .cloze import ClozeTest as ClozeTest
    from .devices import DeviceMemoryError as DeviceMemoryError
    from .devices import resolve_device as resolve_device
    from .explanations import DhgExplanation as DhgExplanation
    from .explanations import DhgGraph as DhgGraph
    from .explanations import Explanation as Explanation
    from .explanations import Hig2cnExplanation as Hig2cnExplanation
    from .explanations import Hig2cnGraph as Hig2cnGraph
    from .parallel import map_in_processes as map_in_processes
    from .targets import find_targets as find_targets
    from .validation import MAX_CHARACTERS as MAX_CHARACTERS
    from .validation import check_domain as check_domain
    from .validation import check_text as check_text

_LAZY_IMPORTS = {
    "find_targets": ".targets",
    "ANALYZER_CLASSES": ".analyzers",
    "Analyzer": ".analyzers",
    "AspectAnalyzer": ".analyzers",
    "TargetClassifier": ".analyzers",
    "UnsupportedLanguageWarning": ".analyzers",
    "ClozeTest": ".cloze",
    "DeviceMemoryError": ".devices",
    "resolve_device": ".devices",
    "DhgExplanation": ".explanations",
    "DhgGraph": ".explanations",
    "Explanation": ".explanations",
    "Hig2cnExplanation": ".explanations",
    "Hig2cnGraph": ".explanations",
    "map_in_processes": ".parallel",
    "MAX_CHARACTERS": ".validation",
    "check_domain": ".validation",
    "check_text": ".validation",
}
__all__ = list(_LAZY_IMPORTS)


def __getattr__(name: str) -> Any:
    if name not in _LAZY_IMPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY_IMPORTS[name], __name__), name)
