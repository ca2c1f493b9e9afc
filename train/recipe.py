"""The schema of a recipe, and how recipes are read from YAML. `training.stages` checks one against models."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from absa_models.errors import InputError

RECIPES_DIRECTORY = Path(__file__).parent / "recipes"

Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Proportion = Annotated[float, Field(ge=0, le=1)]
# YAML 1.1 reads no as False.
Precision = Annotated[Literal["auto", "no", "bf16", "fp16"], BeforeValidator(lambda value: value or "no")]


class Recipe(BaseModel):
    """The keys of a recipe file. docs/training.md describes each."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    model: Literal["dhg", "hig2cn"] | None = None
    encoder: str | None = None
    revision: str | None = None
    vectors: str | None = None
    general_vectors: str | None = None
    start: str | None = None
    after: str | None = None
    parser: str | None = None
    config: dict[str, Any] = {}
    processor: dict[str, Any] = {}

    train: Annotated[Names, Field(min_length=1)]
    dev: Names = []
    held_out: Names = []
    score_test: bool = False
    limit: PositiveInt | None = None
    caps: dict[str, NonNegativeInt] = {}
    polarity_only: Names = []
    aspect_styles: dict[str, str] = {}
    opinion_styles: dict[str, str] = {}
    rewrites: NonNegativeInt = 0
    teacher: str | None = None
    unlabelled: Names = []
    domain_dropout: Proportion = 0.3
    fast_cloze: bool = True

    epochs: PositiveInt = 4
    batch_size: PositiveInt = 16
    gradient_accumulation: PositiveInt = 1
    encoder_learning_rate: NonNegativeFloat = 5e-5
    graph_learning_rate: NonNegativeFloat = 1e-3
    warmup: Proportion = 0.06
    decay: bool = True
    weight_decay: NonNegativeFloat = 0.01
    frozen_embeddings: bool = True
    frozen_layers: NonNegativeInt = 0
    encoder_dropout: bool = True
    packed_proportion: Proportion = 0.0
    packed_bits: Annotated[int, Field(ge=1, le=8)] = 2
    mixed_precision: Precision = "auto"
    seed: NonNegativeInt = 0

    output: Annotated[str, AfterValidator(lambda path: str(Path(path).expanduser()))] = "runs/model"
    save_every: PositiveInt = 100
    log_with: Names = []

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if sum(map(bool, (self.encoder, self.vectors, self.start))) != 1:
            raise ValueError("exactly one of encoder, vectors and start is required")
        if self.start and (self.config or self.processor or self.parser or self.revision or self.after):
            raise ValueError("start cannot be combined with config, processor, parser, revision or after")
        if bool(self.teacher) != bool(self.unlabelled):
            raise ValueError("teacher and unlabelled require each other")
        styled_sources = {
            key.rpartition("@")[0] or key for key in (*self.aspect_styles, *self.opinion_styles)
        }
        if unknown := {*self.caps, *self.polarity_only, *styled_sources} - {*self.train, *self.unlabelled}:
            raise ValueError(
                f"caps, polarity_only, aspect_styles or opinion_styles name {sorted(unknown)}, "
                "which are not in train or unlabelled"
            )
        return self

    @property
    def settings(self) -> dict[str, Any]:
        """The keys that affect the trained model, as ``training.json`` stores them."""
        return self.model_dump(exclude={"output", "save_every", "log_with"})

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Rebuild the recipe of a finished run from the ``settings`` of its ``training.json``."""
        return cls.model_construct(
            **{key: value for key, value in settings.items() if key in cls.model_fields}
        )

    @classmethod
    def load(cls, source: str | Path, overrides: Sequence[str] = (), **keys: Any) -> Self:
        """Read a recipe.

        Args:
            source: A YAML file, or the name of a built-in recipe.
            overrides: ``key=value`` strings, which are applied last.
            **keys: Values that replace those of the file.

        Raises:
            InputError: The recipe does not exist or is invalid. The message lists every invalid key.

        Example:
            >>> Recipe.load("corpus-check", ["config.iterations=3"], seed=1)
        """
        settings = _merge_settings(
            _read_file(_find_file(source, Path())), keys, *map(_parse_override, overrides)
        )
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            raise InputError(f"Invalid recipe: {'; '.join(map(_describe_error, error.errors()))}.") from None


class _Loader(yaml.SafeLoader):
    """Reads 5e-5 as a float, which YAML 1.1 reads as a string."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"\d+e-?\d{1,2}$"), list("0123456789"))


def list_built_in_recipes() -> list[str]:
    """Return the names of the recipes that come with the package."""
    paths = RECIPES_DIRECTORY.rglob("*.yaml")
    return sorted(path.relative_to(RECIPES_DIRECTORY).with_suffix("").as_posix() for path in paths)


def _describe_error(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    match error["type"]:
        case "value_error":
            return str(error["ctx"]["error"])
        case "extra_forbidden":
            similar = get_close_matches(key, Recipe.model_fields, 1)
            return f"unknown key {key!r}" + (f" (did you mean {similar[0]!r}?)" if similar else "")
        case "missing" | "too_short":
            return f"{key} is required"
    return f"{key} {error['msg'].removeprefix('Input ')}, got {error['input']!r}"


def _find_file(source: str | Path, directory: Path) -> Path:
    for path in (directory / source, RECIPES_DIRECTORY / f"{source}.yaml"):
        if path.is_file():
            return path
    raise InputError(
        f"The recipe {str(source)!r} is neither a file nor built in.", candidates=list_built_in_recipes()
    )


def _read_file(path: Path, visited: tuple[Path, ...] = ()) -> dict[str, Any]:
    """Return a recipe's keys, merged over those of the one that it ``extends``, except for ``output``."""
    if path.resolve() in visited:
        raise InputError(f"The recipe {path} extends itself.")
    settings = _parse_yaml(path.read_bytes(), f"The recipe {path}")
    if not isinstance(settings, dict):
        raise InputError(f"The recipe {path} must hold lines of the form 'key: value'.")
    base = settings.pop("extends", None)
    inherited = _read_file(_find_file(str(base), path.parent), (*visited, path.resolve())) if base else {}
    return _merge_settings(inherited, {"output": f"runs/{path.stem}"}, settings)


def _parse_yaml(text: str | bytes, name: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:  # an impossible date raises ValueError
        raise InputError(f"{name} is not valid YAML: {' '.join(str(error).split())}") from None


def _parse_override(override: str) -> dict[str, Any]:
    """Parse ``config.layers=2`` as ``{"config": {"layers": 2}}``. A name or a path is not parsed as YAML."""
    key, equals, text = override.partition("=")
    if not equals:
        raise InputError(f"An override must have the form key=value, got {override!r}.")
    takes_names = key in Recipe.model_fields and Recipe.model_fields[key].annotation in (
        str,
        str | None,
        list[str],
    )
    is_verbatim = takes_names and text != "null" and not text.startswith("[")
    value = text if is_verbatim else _parse_yaml(text, repr(override))
    group, dot, name = key.partition(".")
    return {group: {name: value} if dot else value}


def _merge_settings(*layers: dict[str, Any]) -> dict[str, Any]:
    """Later values replace earlier ones, except that non-empty mappings, such as ``config``, are merged."""
    merged: dict[str, Any] = {}
    for key, value in (item for layer in layers for item in layer.items()):
        are_mappings = value and isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if are_mappings else value
    return merged
