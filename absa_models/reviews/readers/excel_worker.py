"""Workbook parsing, which `excel.py` runs as a script: ``excel_worker.py PATH BYTE_LIMIT``.

calamine allocates whatever a file declares, and a failed allocation aborts its process. A small, damaged or
hostile workbook must not take the caller down with it, so the parser runs in a child with limited memory.
It imports nothing from the package, and prints one JSON object.
"""

import datetime
import json
import re
import sys
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

_BASE_MEMORY_BYTES = 1 << 30
_MEMORY_PER_BYTE = 10


def load_sheets(path: Path, byte_limit: int) -> dict[str, Any]:
    """Return the ``size`` of a workbook's content and, unless that exceeds ``byte_limit``, its ``sheets``.

    Each sheet has a ``name``, ``is_visible`` and ``rows``, which are the non-blank rows as lists of strings.
    """
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    digit_counts = {}
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if (size := sum(member.file_size for member in archive.infolist())) > byte_limit:
                return {"size": size}
            styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
        if re.search(rb'formatCode="00+"', styles):
            digit_counts = _find_zero_padded_cells(path)
    sheets, size = [], 0
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    for metadata in book.sheets_metadata:
        if metadata.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(metadata.name, load_merged_cells=False)
        rows = []
        values: list[Any] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        for row_index, row in enumerate(values):
            cells = [
                _format_cell(cell, digit_counts.get((metadata.name, row_index, index), 0))
                for index, cell in enumerate(row)
            ]
            if (size := size + len(cells) + sum(map(len, cells))) > byte_limit:
                return {"size": size}  # one shared string can fill many cells
            while cells and not cells[-1]:
                cells.pop()
            if any(map(str.strip, cells)):
                rows.append(cells)
        is_visible = metadata.visible == SheetVisibleEnum.Visible
        sheets.append({"name": metadata.name, "is_visible": is_visible, "rows": rows})
    return {"size": size, "sheets": sheets}


def _find_zero_padded_cells(path: Path) -> dict[tuple[str, int, int], int]:
    """Map cells to their digit counts: 007 is often 7 in the format 000, which calamine does not report."""
    from openpyxl import load_workbook

    digit_counts = {}
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some exporters declare a wrong size
            for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value is not None):
                if set(cell.number_format) == {"0"}:
                    digit_counts[sheet.title, cell.row - 1, cell.column - 1] = len(cell.number_format)
    return digit_counts


def _format_cell(value: Any, digit_count: int) -> str:
    """Return a cell as a CSV file would have it, but with dates in ISO format."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int | float) and abs(value) < 1e16 and value == int(value):
        return str(int(value)).zfill(digit_count)
    return str(getattr(value, "value", value))  # the value of a CellError is text such as #N/A


def main() -> None:
    """Print the result of `load_sheets`, or an ``error``."""
    byte_limit = int(sys.argv[2])
    with suppress(ImportError, OSError, ValueError):  # Windows and macOS have no such limit
        import resource

        memory_limit = _BASE_MEMORY_BYTES + _MEMORY_PER_BYTE * byte_limit
        resource.setrlimit(resource.RLIMIT_DATA, (memory_limit, memory_limit))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        result = load_sheets(Path(sys.argv[1]), byte_limit)
    except BaseException as error:  # noqa: BLE001  a Rust panic is not an Exception
        result = {"error": str(error) or type(error).__name__}
    print(json.dumps(result))


if __name__ == "__main__":
    main()
