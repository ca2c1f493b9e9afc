"""Rewrites that show whether a model classifies the target or the whole sentence."""

from .lexicon import CHECK, TRAINING
from .rules import rewrite, training_rewrites
from .scoring import rewrite_scores

__all__ = ["CHECK", "TRAINING", "rewrite", "rewrite_scores", "training_rewrites"]
