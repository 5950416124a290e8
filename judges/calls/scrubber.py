"""A scrubber makes a provider's text fit to store and to print."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from judges.prompt import INSTRUCTIONS

LONGEST_MESSAGE = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")
_BASE64 = re.compile(r"[\w+/\\=-]{100,}")


class Scrubber:
    """This takes secrets out of text, since servers echo keys, and errors echo whole requests."""

    def __init__(self, keys: Iterable[str]) -> None:
        # A stand-in such as "none" is no secret, and taking it out would spoil ballots.
        secrets = {key for key in keys if len(key) > 3 and key not in INSTRUCTIONS}
        spellings = {s for k in secrets for s in (k, quote(k, safe=""), k.replace("/", r"\/"))}
        self._spellings = sorted(spellings, key=len, reverse=True)

    def text(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, "[key]")
        return _SURROGATE.sub("\ufffd", text)

    def message(self, text: object) -> str:
        """Cut a message to one short line with no keys or picture data.

        Both ends are kept, since the remedy comes last.
        """
        line = " ".join(_BASE64.sub("[data]", self.text(str(text))).split())
        half = LONGEST_MESSAGE // 2
        return line if len(line) <= LONGEST_MESSAGE else f"{line[:half]} … {line[-half:]}"
