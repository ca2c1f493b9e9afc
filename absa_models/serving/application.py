"""The FastAPI application: endpoints, and errors as HTTP responses."""

import asyncio
import logging
import traceback
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from .. import __version__
from ..errors import AbsaError, InputError, InputTypeError
from ..inference import AspectAnalyzer, TargetClassifier, find_targets
from ..results import Analysis, AnalysisRecord
from .batching import RequestBatcher
from .schemas import (
    MAX_BODY_BYTES,
    MAX_REQUEST_TARGETS,
    AnalyzeRequest,
    ClassifyRequest,
    ErrorResponse,
    TargetItem,
)

logger = logging.getLogger(__name__)

ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    413: {"description": f"The body exceeds {MAX_BODY_BYTES:,} bytes."},
    422: {"model": ErrorResponse, "description": "The request is invalid."},
    503: {"model": ErrorResponse, "description": "The queue is full, or the model is not available."},
}


def create_app(
    get_analyzer: Callable[[], AspectAnalyzer], get_classifier: Callable[[], TargetClassifier]
) -> FastAPI:
    """Build the ASGI application.

    Args:
        get_analyzer: Returns the model of ``/analyze``. It is called in a worker thread for every batch, so
            it may load the model on first use, and must cache it.
        get_classifier: The same for ``/classify``.
    """
    text_batcher = RequestBatcher[str, Analysis](lambda texts: list(get_analyzer().pipe(texts, workers=0)))
    target_batcher = RequestBatcher[TargetItem, Analysis](partial(_classify_items, get_classifier))

    @asynccontextmanager
    async def close_batchers(app: FastAPI) -> AsyncIterator[None]:
        yield
        for batcher in (text_batcher, target_batcher):
            await asyncio.to_thread(batcher.close)

    app = FastAPI(
        title="absa-models",
        version=__version__,
        lifespan=close_batchers,
        max_body_size=MAX_BODY_BYTES,
        exception_handlers={RequestValidationError: _report_invalid_request},
        docs_url=None,  # both pages load scripts from a CDN
        redoc_url=None,
        telemetry={"logs": False},  # its records of validation errors could quote a text
    )

    @app.post("/analyze", response_model=list[AnalysisRecord], responses=ERROR_RESPONSES)
    async def analyze_texts(body: AnalyzeRequest) -> Response:
        """Find the mentions of each text."""
        with _translate_errors():
            return await _submit_request(text_batcher, body.texts, body.count_characters())

    @app.post("/classify", response_model=list[AnalysisRecord], responses=ERROR_RESPONSES)
    async def classify_targets(body: ClassifyRequest) -> Response:
        """Classify each occurrence of each text's targets."""
        with _translate_errors():
            items = await asyncio.to_thread(_locate_targets, body.items)
            return await _submit_request(target_batcher, items, body.count_characters())

    @app.get("/health")
    async def get_health() -> dict[str, str]:
        """Report that the server accepts requests."""
        return {"status": "ok", "version": __version__}

    return app


async def _submit_request[Item](
    batcher: RequestBatcher[Item, Analysis], items: Sequence[Item], character_count: int
) -> Response:
    analyses = await asyncio.wrap_future(batcher.submit(items, character_count=character_count))
    return JSONResponse([analysis.to_dict() for analysis in analyses])


def _locate_targets(items: Sequence[TargetItem]) -> list[TargetItem]:
    """Replace phrases with offsets, so that a missing target or too many are rejected before queueing."""
    located, target_count = [], 0
    for index, item in enumerate(items):
        try:
            spans = find_targets(item.text, item.targets)
        except InputError as error:
            raise InputError(f"items.{index}.targets: {error}") from error
        if (target_count := target_count + len(spans)) > MAX_REQUEST_TARGETS:
            raise InputError(f"The targets of a request may have at most {MAX_REQUEST_TARGETS} occurrences.")
        located.append(item.model_copy(update={"targets": spans}))
    return located


def _classify_items(
    get_classifier: Callable[[], TargetClassifier], items: list[TargetItem]
) -> list[Analysis]:
    pairs_by_domain = defaultdict(list)
    for item in items:
        pairs_by_domain[item.domain].append((item.text, item.targets))
    results = {
        domain: iter(list(get_classifier().pipe(pairs, domain=domain)))
        for domain, pairs in pairs_by_domain.items()
    }
    return [next(results[item.domain]) for item in items]


@contextmanager
def _translate_errors() -> Iterator[None]:
    """Raise every error as an HTTP error. Uvicorn would log its message, which may quote a text."""
    try:
        yield
    except (InputError, InputTypeError) as error:
        raise HTTPException(422, str(error)) from None
    except AbsaError as error:
        raise HTTPException(503, str(error), headers={"Retry-After": "1"}) from None
    except Exception as error:  # noqa: BLE001  (it is logged below)
        frames = "".join(traceback.format_tb(error.__traceback__))
        logger.error("A request failed with %s (message omitted):\n%s", type(error).__name__, frames)
        raise HTTPException(
            500, "The model failed on this request. The server's log has the traceback."
        ) from None


async def _report_invalid_request(request: Request, error: Any) -> Response:
    """Name the first invalid field. FastAPI's own response would repeat the input."""
    first = error.errors()[0]
    location = ".".join(map(str, first["loc"][1:])) if first["type"] != "json_invalid" else ""
    return JSONResponse({"detail": f"{location or 'body':.100}: {first['msg']}"}, 422)
