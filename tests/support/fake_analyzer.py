"""An analyzer that needs no model. Run as a script, this is ``absa analyze`` with that analyzer."""

import os
import re
import signal
import sys
from itertools import batched
from pathlib import Path

from absa_models.results import Analysis, Aspect, Opinion

POLARITIES = {"good": "positive", "bad": "negative", "plain": "neutral"}


class FakeAnalyzer:
    """Finds mentions by keyword.

    The word after "good", "bad" or "plain" is an aspect, "arrived late" is an implicit mention, and the word
    after "add" is a request. A text that starts with "Die " is German. A text with "POISON" in it raises an
    error. The text "KILL path" creates that file and kills the process, unless the file exists.
    """

    def __init__(self, fingerprint="fake"):
        self.fingerprint = fingerprint
        self.seen = []

    def supports_language(self, language):
        return language in (None, "en")

    def pipe(self, texts):
        for batch in batched(texts, 3):  # reads ahead, as a real analyzer does
            yield from map(self._analyze, batch)

    def _analyze(self, text):
        if "POISON" in text:
            raise RuntimeError("poisoned")
        if text.startswith("KILL ") and not Path(text[5:]).exists():
            Path(text[5:]).write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        self.seen.append(text)
        if text.startswith("Die "):
            return Analysis(text, [], language="de")
        aspects = [
            _create_mention(match, 2, POLARITIES[match[1]], opinions=[Opinion(match[1], *match.span(1))])
            if match[1] in POLARITIES
            else _create_mention(match, 2, "negative", category="features", is_request=True)
            for match in re.finditer(r"(good|bad|plain|add) ([^\s,.]+)", text)
        ]
        implicit = [
            _create_mention(match, 0, "negative", category="delivery", is_implicit=True)
            for match in re.finditer("arrived late", text)
        ]
        return Analysis(text, aspects, implicit, "en" if len(text) > 10 else None)


def _create_mention(match, group, polarity, **fields):
    scores = {name: 0.75 if name == polarity else 0.125 for name in ("positive", "neutral", "negative")}
    return Aspect(match[group], *match.span(group), polarity, 0.75, scores, **fields)


def load_fake_analyzer(name=None, **options):
    print("a library's log line")
    if name == "missing":
        raise OSError("There is no model called 'missing'.")
    return FakeAnalyzer(name or "fake")


if __name__ == "__main__":
    from absa_models import cli
    from absa_models.reviews import analysis

    analysis.load_analyzer = load_fake_analyzer
    cli.main(["analyze", *sys.argv[1:]])
