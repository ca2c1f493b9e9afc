"""Escaping of CSV text that a spreadsheet would run as a formula."""

import re

_OPERATOR = "[-=+@＝＋－＠]"
# A spreadsheet that splits at semicolons or tabs ignores the CSV's quotation marks, so a cell can also start
# after one of those separators or after a line break.
_FORMULA_START = rf"""(?:^(?='*[\t\r])|(?:^|(?<=[;\t\r\n]))(?='*(?:"|[^\S\t\r\n])*{_OPERATOR}))"""
_ESCAPE_POSITION = re.compile(_FORMULA_START)
_ESCAPE = re.compile(f"{_FORMULA_START}'")
_VERSION_1_ESCAPE = re.compile(rf"^'(?='*(?:[\t\r]|\s*{_OPERATOR}))")
_SIGNED_NUMBER = re.compile(r"[-+][0-9]+([.,][0-9]+)?")


def escape_formula(text: str) -> str:
    """Insert an apostrophe wherever a spreadsheet could start a formula. A signed number is unchanged."""
    return text if _SIGNED_NUMBER.fullmatch(text) else _ESCAPE_POSITION.sub("'", text)


def unescape_formula(text: str, *, format_version: int = 2) -> str:
    """Invert `escape_formula`. Results of ``format_version`` 1 escaped only the start of a cell."""
    return (_VERSION_1_ESCAPE if format_version == 1 else _ESCAPE).sub("", text) if "'" in text else text
