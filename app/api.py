"""The named endpoints, which take and return plain JSON. The page's own events are private."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import gradio as gr

from absa_models.errors import AbsaError
from absa_models.reviews import analyze_reviews

from .errors import API_REMEDIES, describe_error
from .events import FILE_QUEUE_OPTIONS, TEXT_QUEUE_OPTIONS
from .inference import Inference
from .uploads import open_upload


def add_endpoints(inference: Inference) -> None:
    """Add the endpoints to the enclosing `gr.Blocks`. Their parameter names are part of the API."""
    models = inference.models

    def list_models() -> dict[str, list[str]]:
        """List the models of each type, the default first."""
        return {model_type: models.list_names(model_type) for model_type in ("dhg", "hig2cn")}

    def analyze_file(file: str, text_column: str, model: str) -> list[dict[str, Any]]:
        """Analyse a table of reviews, and return one record for each row."""
        table = open_upload(file, text_column=text_column or None)
        records = analyze_reviews(table, models.load_analyzer("dhg", model, for_files=True))
        # Omit the other cells: Gradio would treat one that has the shape of a FileData as a path to serve.
        return [{key: value for key, value in record.items() if key != "columns"} for record in records]

    endpoints: dict[str, Callable[..., Any]] = {
        "analyze": inference.analyze_text,
        "classify": inference.classify_targets,
        "explain": inference.explain_text,
        "cloze": inference.run_cloze,
        "models": list_models,
    }
    for api_name, function in endpoints.items():
        gr.api(_convert_to_gradio_error(function), api_name=api_name, **TEXT_QUEUE_OPTIONS)
    gr.Button(visible=False).click(
        _convert_to_gradio_error(analyze_file),
        [gr.File(visible=False), gr.Textbox("", visible=False), gr.Textbox("", visible=False)],
        gr.JSON(visible=False),
        api_name="analyze_file",
        **FILE_QUEUE_OPTIONS,
    )


def _convert_to_gradio_error(function: Callable[..., Any]) -> Callable[..., Any]:
    """Only a `gr.Error` reaches the client with its message."""

    @wraps(function)
    def call_function(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except AbsaError as error:
            raise gr.Error(describe_error(error, API_REMEDIES), print_exception=False) from None

    return call_function
