"""What the two models' configurations share."""

from typing import Any

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from .hub_mixin import HubMixin

FORMAT_VERSION = 2
POLARITIES = ("positive", "negative", "neutral")


class GraphConfig(HubMixin, PreTrainedConfig):  # type: ignore[misc]
    """A graph model on top of an encoder.

    Args:
        encoder_config: The transformer encoder's whole configuration.
        hidden_size: The width of the graph layers.
        dropout: Their dropout rate.
        temperature: Divides the polarity logits at inference. Training fits it on the dev set.
        format_version: The version of the checkpoint format.
    """

    sub_configs_defaults = {  # noqa: RUF012
        "encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="bert", optional=True)
    }

    encoder_config: Any = None
    hidden_size: int = 128
    dropout: float = 0.1
    temperature: float = 1.0
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if not isinstance(self.format_version, int):
            raise ValueError(f"config.json is damaged: its format_version is {self.format_version!r}.")
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format version {self.format_version}, and this release reads up to "
                f"version {FORMAT_VERSION}. Upgrade absa-models."
            )
        self.id2label = dict(enumerate(POLARITIES))
        self.label2id = {polarity: index for index, polarity in enumerate(POLARITIES)}
        super().__post_init__(**kwargs)
