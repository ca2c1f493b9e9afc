"""Reader for workbooks: .xlsx, .xlsm, .xlsb, .xls and .ods."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from ...errors import InputError
from . import excel_worker
from .columns import is_same_name
from .headers import build_sheet_table
from .table import ReadOptions, Table

_BASE_TIMEOUT_SECONDS = 120
_MIN_BYTES_PER_SECOND = 1_000_000


def read_workbook(path: Path, options: ReadOptions) -> list[Table]:
    """Return a table for the requested sheet, or else for each visible sheet that has a header.

    Raises:
        InputError: The file is not a readable workbook, or has no such sheet.
    """
    options.check_size(path.stat().st_size)
    result = _run_worker(path, options.byte_limit)
    if "error" in result:
        raise InputError(
            f"{path.name} is damaged, has a password or is not a workbook ({result['error'][:200]}). "
            "Save it again from a spreadsheet."
        )
    options.check_size(result["size"])
    filled = [sheet for sheet in result["sheets"] if sheet["rows"]]
    if options.sheet is None:
        chosen, problem = [sheet for sheet in filled if sheet["is_visible"]], "Only hidden sheets have data."
    else:
        chosen = [sheet for sheet in filled if is_same_name(sheet["name"], options.sheet)]
        problem = f"There is no sheet {options.sheet!r} with data."
    if not filled:
        raise InputError("The file is empty.")
    if not chosen:
        raise InputError(problem, parameter="sheet", candidates=[sheet["name"] for sheet in filled])
    tables, errors = [], []
    for sheet in chosen:
        try:
            tables.append(build_sheet_table(sheet["rows"], options))
            tables[-1].sheet = sheet["name"]
        except InputError as error:  # a cover page or a pivot table
            errors.append(error)
    if not tables:
        raise errors[0]
    if errors and len(tables) == 1:
        tables[0].notes.insert(0, f"Read the sheet {tables[0].sheet!r}.")
    return tables


def _run_worker(path: Path, byte_limit: int) -> dict[str, Any]:
    """Return the result of `excel_worker.load_sheets`, or an ``error``."""
    try:
        output = subprocess.check_output(
            [sys.executable, "-P", excel_worker.__file__, path, str(byte_limit)],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # openpyxl imports NumPy; its threads take memory
            timeout=_BASE_TIMEOUT_SECONDS + byte_limit / _MIN_BYTES_PER_SECOND,
        )
    except subprocess.CalledProcessError:
        return {"error": "it needs too much memory"}
    except subprocess.TimeoutExpired:
        return {"error": "it takes too long to parse"}
    return json.loads(output)
