"""SemEval's XML, of 2014 (``aspectTerm``) and of 2015 and 2016 (``Opinion``)."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from absa_models.errors import InputError

from .records import Label, Record, make_record
from .validation import ValidationReport, validate_offsets, validate_polarity, validate_text


def iter_semeval_records(path: Path, report: ValidationReport) -> Iterator[Record]:
    """Yield one record per sentence. Those marked ``OutOfScope`` were never labelled."""
    try:
        root = ElementTree.parse(path)
    except (ElementTree.ParseError, LookupError) as error:
        raise InputError(f"{path} is not well-formed XML ({error}).") from None
    for number, sentence in enumerate(root.iter("sentence"), 1):
        location = f"sentence {number}" + (f" (id {sentence.get('id')!r})" if sentence.get("id") else "")
        with report.check(location):
            text, labels = validate_text(sentence.findtext("text")), []
            for item in sentence.iter():
                term = item.get("term", item.get("target", "NULL"))
                if term != "NULL" or item.tag == "aspectTerm":
                    span = validate_offsets(text, term, item.get("from"), item.get("to"))
                    labels.append(Label(span, validate_polarity(item.get("polarity"))))
                elif "polarity" in item.attrib:
                    report.add_warning(location, "labels of categories and implicit aspects are left out")
            yield make_record(text, labels, marks_aspects=sentence.get("OutOfScope", "").upper() != "TRUE")


def read_semeval(path: Path) -> list[Record]:
    """Read a benchmark's file, without warnings about its implicit aspects."""
    report = ValidationReport(path)
    records = list(iter_semeval_records(path, report))
    report.raise_errors()
    return records
