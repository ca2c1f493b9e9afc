"""Serializes a grid of strings, header first, in every input format; and damages files."""

import csv
import gzip
import io
import json
import zipfile
from functools import partial
from html import escape
from pathlib import Path

from absa_models.reviews import MalformedRow

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXPORTS = FIXTURES / "exports"
GRID = [
    ["id", "Review Text", "stars"],
    ["007", "The jalapeño sauce was good, but it’s €9; too dear", "NA"],
    ["008", 'A 15" screen\nand a “bad” hinge', "2"],
    ["009", "", "null"],
    ["010", "Nothing to add here", ""],
]


def to_csv(grid, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(grid)
    return text.getvalue()


def to_objects(grid):
    return [dict(zip(grid[0], row, strict=True)) for row in grid[1:]]


def to_json_lines(grid):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in to_objects(grid))


def to_parquet(grid):
    import pyarrow
    from pyarrow import parquet

    file = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(to_objects(grid)), file)
    return file.getvalue()


def to_xlsx(grid):
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"strings_to_formulas": False, "in_memory": True}) as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(grid):
            sheet.write_row(index, 0, row)
    return file.getvalue()


def to_ods(grid):
    cell = '<table:table-cell office:value-type="string" office:string-value="{}"/>'
    whitespace = {code: f"&#{code};" for code in (9, 10, 13)}
    rows = ("".join(cell.format(escape(text).translate(whitespace)) for text in row) for row in grid)
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table")
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
            + '<table:table table:name="a">'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def _encode_csv(grid, encoding="utf-8", **options):
    return to_csv(grid, **options).encode(encoding)


SERIALIZERS = {
    "comma.csv": _encode_csv,
    "semicolon-bom.csv": partial(_encode_csv, encoding="utf-8-sig", delimiter=";"),
    "bar-quoted.csv": partial(_encode_csv, delimiter="|", quoting=csv.QUOTE_ALL),
    "tab.tsv": partial(_encode_csv, delimiter="\t"),
    "unicode.txt": partial(_encode_csv, encoding="utf-16", delimiter="\t"),
    "compressed.csv.gz": lambda grid: gzip.compress(_encode_csv(grid)),
    "lines.jsonl": lambda grid: to_json_lines(grid).encode(),
    "array.json": lambda grid: json.dumps(to_objects(grid), indent=1, ensure_ascii=False).encode(),
    "wrapped.json": lambda grid: json.dumps({"message": "OK", "data": {"items": to_objects(grid)}}).encode(),
    "table.parquet": to_parquet,
    "book.xlsx": to_xlsx,
    "book.ods": to_ods,
}


def damage(data, rng):
    """Return ``data`` truncated, or with a few bytes replaced, inserted or deleted."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(data) + 1)
        length = rng.choice([0, 1, 1, 1, 4, len(data)])
        data[start : start + length] = rng.choice([b"", rng.randbytes(1), *(bytes([b]) for b in b'",\n\0{]')])
    return bytes(data)


def get_texts(table):
    """Return each row's review, or None for a malformed row."""
    return [None if isinstance(row, MalformedRow) else row.get(table.text_column) for row in table.rows]
