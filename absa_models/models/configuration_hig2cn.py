"""The configuration of HIG2CN."""

from typing import Any

from .configuration_base import GraphConfig

VARIANTS = (
    "full",
    "no_attribute",
    "no_syntax",
    "no_semantics",
    "no_hig2cn",
    "no_context_gating",
    "no_target_gating",
    "bert_spc",
)


class Hig2cnConfig(GraphConfig):
    """HIG2CN (Xing and Tsang 2023, arXiv 2312.13766). Its other arguments are `GraphConfig`'s.

    Args:
        variant: ``"full"``, an ablation of the paper's Table 5, or the baseline ``"bert_spc"``.
        layers: L, the number of HIG2CN layers.
        syntax_weight: Alpha of Equation 5.
        attribute_weight: Beta, the weight of the edges from attributes.
        target_gate_weight: Lambda of Equation 6.
        residual: Our addition: Equation 3 adds its input, so that untrained weights keep the words apart.
        neutral_shift: Our addition: added to the neutral score at inference, but not in the loss. It corrects
            for training data with more or fewer neutral targets than real reviews have.
    """

    model_type = "hig2cn"

    hidden_size: int = 256
    variant: str = "full"
    layers: int = 3
    syntax_weight: float = 0.5
    attribute_weight: float = 0.5
    target_gate_weight: float = 0.5
    residual: bool = True
    neutral_shift: float = 0.0

    def __post_init__(self, **kwargs: Any) -> None:
        if self.variant not in VARIANTS:
            raise ValueError(f"variant must be one of {', '.join(VARIANTS)}, got {self.variant!r}.")
        super().__post_init__(**kwargs)

    @property
    def alpha(self) -> float:
        """The syntax graph's weight in Equation 5 in this variant."""
        return {"no_syntax": 0.0, "no_semantics": 1.0}.get(self.variant, self.syntax_weight)

    @property
    def beta(self) -> float:
        """The weight of attribute edges in this variant."""
        return 0.0 if self.variant == "no_attribute" else self.attribute_weight

    @property
    def lambda_(self) -> float:
        """The target gate's weight in Equation 6 in this variant."""
        return {"no_context_gating": 1.0, "no_target_gating": 0.0}.get(self.variant, self.target_gate_weight)
