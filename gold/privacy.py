"""Everything in exports, releases and reports passes this filter, which counts what it withholds.

Readers put a person's name only in `Annotation.annotator`, which leaves as that person's pseudonym.
The free-form parts of a case leave as they came, but for the fields named here. No attribute is changed
because it happens to spell a name, and keys, labels and relative paths are never changed. Only the edit
summary of imported gold, which is an account of people's work, is searched for their names.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from council.cast import Seat
from council.person_fields import bare_name, names_a_person
from council.spot_checks import SpotChecks

Json = Any
"""This is a stored case, review or record as decoded, or a free-form part of one."""

_MAYBE_PERSON_FIELD = re.compile(
    r"(by|user|worker|author|owner|creator|editor|operator|manager|login)s?(id|name)?"
    r"|(drawn|marked|tagged)by"
)
"""Such fields may describe the object, so on a box they count only if they name a known person."""
_SECRET_FIELD = re.compile(
    r"(api|access|secret|private)key|(access|auth|api|bearer|refresh|session)token"
    r"|password|passwd|secret|authorization|credentials?"
)
_SECRET_SETTING = re.compile(
    r".*(token|secret|password|apikey|accesskey|streamkey|auth|cookie)|key"
)
"""A camera's or a run's settings describe no object, so more of their fields count as secrets."""
_BY = re.compile(r"(?<!replaced)(?<!settled)([\W_]by|By)$")
_REMARK_FIELD = re.compile(r".*(comment|note|remark)s?")

_ABSOLUTE = re.compile(r"^(?:[\\/~]|[A-Za-z]:[\\/]|[\w+]+://)|(?:^|[\\/])\.\.[\\/]")
_HOST = re.compile(r"localhost|[\w-]+(\.[\w-]+)+|\S+:\d+|\[[\da-f:]+\]")
_EMAIL_OR_KEY = (
    r"(?P<email>(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,})"
    r"|(?P<key>\b(?:sk-|hf_|Bearer )[\w.-]{20,})"
)
_IN_PROSE = re.compile(
    r"(?P<path>file:/[^\s\"']+|(?<![\w/:.<\\-])(?:~?/[^\s/\"']+/|[A-Za-z]:[\\/]|\\\\\w)[^\s\"']*)"
    rf"|(?P<url>(?<![\w+])[\w+]+://[^\s\"']+)|{_EMAIL_OR_KEY}"
)
_SIGNS_IN_PROSE = ("/", "\\", "@", "sk-", "hf_", "Bearer ")
"""Whatever `_IN_PROSE` finds holds one of these, and they are far quicker to look for."""
_IN_USER_TEXT = re.compile(
    r"(?P<home>(?<![\w/.-])(?:file:/*|[A-Za-z]:)?[\\/]+(?:home|Users|root)[\\/][^\n\"']*)"
    r"|(?P<signed>(?<![\w+])[\w+]+://(?:[^/\s]*@|\S*?[?&][\w-]*"
    rf"(?i:token|sig|signature|key|secret|pass|password|pwd|auth|jwt)=)\S*)|{_EMAIL_OR_KEY}"
)
_PSEUDONYM = re.compile(r"rater-[0-9]+")
_OUR_PARTS = {
    *("resolution", "label_decisions", "human_agreements", "semantic_mapping"),
    *("outvoted", "dropped_unasked", "answers", "suggestions", "disputed", "detector"),
}
"""In these parts of an edit summary, keys and words are labels or the protocol's own terms."""
_OUR_FIELDS = {"status", "basis", "agreement", "cast_by", "model"}
_OUR_TEXT = re.compile(r"p?[0-9]+|machine")
"""Numbers, proposal IDs and the word "machine" stay, even if a rater has such a name."""
_DROP = object()


def last_part(location: str) -> str:
    """Return the name at the end of an absolute path or a URL. A relative path stays as it is."""
    if not _ABSOLUTE.search(location):
        return location
    if "://" in location:
        location = re.sub(r"[?#].*", "", location).partition("://")[2].partition("/")[2]
    return re.split(r"[\\/]", location.rstrip("\\/"))[-1].partition("?")[0] or "unnamed"


def mask_prose(text: str) -> str:
    """Replace paths, URLs, emails and keys in a model's or a tool's text by `[path]` and the like."""
    if not any(sign in text for sign in _SIGNS_IN_PROSE):
        return text
    return _IN_PROSE.sub(lambda match: f"[{match.lastgroup}]", text)


def describe(withheld: Mapping[str, int]) -> str:
    """Describe the counts of `PrivacyFilter.withheld` in one line."""
    return "; ".join(f"{what} ({times:,})" for what, times in sorted(withheld.items()))


class PrivacyFilter:
    """This makes stored data fit to publish, in place, and counts in `withheld` what it took out."""

    def __init__(
        self,
        pseudonyms: Mapping[str, str],
        reviewers: Iterable[str],
        labels: Collection[str],
        seats: Sequence[Seat] = (),
        hosts: Collection[str] = (),
    ) -> None:
        """Treat the providers in `hosts` as addresses, whatever they look like."""
        self.pseudonyms, self.labels = pseudonyms, labels
        self.withheld: Counter[str] = Counter()
        self._people: dict[str, str | None] = {name.casefold(): None for name in reviewers}
        self._people |= {name.casefold(): alias for name, alias in pseudonyms.items()}
        servers = [s.provider for s in seats if s.provider in hosts or _HOST.fullmatch(s.provider)]
        self._servers = {host: f"server-{n}" for n, host in enumerate(dict.fromkeys(servers), 1)}

    def provider(self, provider: str) -> str:
        """Return a provider's public name. Hosts become `server-1` onwards, in the seats' order."""
        if provider in self._servers or _HOST.fullmatch(provider):
            self.withheld["judges' hosts"] += 1
            return self._servers.get(provider, "server")
        return self.location(provider)

    def seat(self, seat: Seat) -> Seat:
        public = {"model": self.location(seat.model), "provider": self.provider(seat.provider)}
        return seat.model_copy(update=public)

    def location(self, location: str) -> str:
        if (public := last_part(location)) != location:
            self.withheld["folders of absolute paths and URLs"] += 1
        return public

    def image(self, image: Json) -> None:
        """Filter the fields that a case and its record share."""
        for field in ("image", "sequence"):
            if image.get(field):
                image[field] = self.location(image[field])
        if image.get("camera"):
            image["camera"] = self._walk(image["camera"], self._camera_field, self._camera_text)

    def boxes(self, boxes: Iterable[Json]) -> None:
        for box in boxes:
            if given := box.get("attributes"):
                box["attributes"] = self._walk(given, self._box_field, self._user_text)
                if not box["attributes"]:
                    del box["attributes"]

    def imported_gold(self, gold: Json) -> None:
        """Filter imported gold's account of how it was made, which is all about people and
        machines.
        """
        for part in ("agreement_at_gold", "edit_summary"):
            if gold.get(part):
                gold[part] = self.history(gold[part])

    def history(self, value: Json) -> Json:
        return self._walk(value, self._history_field, self._history_text)

    def record(self, record: Json, *, imported: bool) -> None:
        """Filter a stored gold record, whose own raters have their pseudonyms already."""
        self.image(record)
        self.boxes(record["boxes"])
        if imported:
            self.imported_gold(record)
            return
        summary = record["edit_summary"]
        self.boxes(summary.get("dropped_unasked", ()))
        if "detector" in summary:
            summary["detector"]["model"] = self.location(summary["detector"]["model"])
        self.judges(summary.get("judges", ()))

    def judges(self, rows: Iterable[Json]) -> None:
        """Filter rows about seats, whose provider may be a host and whose model may be a local
        path.
        """
        for row in rows:
            row["model"], row["provider"] = (
                self.location(row["model"]),
                self.provider(row["provider"]),
            )
            if isinstance(cast_by := row.get("cast_by"), str):
                row["cast_by"] = self.location(cast_by)
            elif cast_by:
                row["cast_by"] = {self.location(by): ballots for by, ballots in cast_by.items()}

    def spot_checks(self, figures: SpotChecks) -> None:
        for rate in figures["rates"]:
            rate["name"] = self.location(rate["name"])

    def _walk(
        self,
        value: Json,
        field: Callable[[str, Json], tuple[str, Json] | None],
        text: Callable[[str], str],
    ) -> Json:
        """Return a copy of a JSON value, with every entry and every text filtered.

        `field` gives an entry's public name and value, or None to have the entry searched further.
        """
        if isinstance(value, str):
            return text(value)
        if isinstance(value, list | tuple):
            return [self._walk(item, field, text) for item in value]
        if not isinstance(value, dict):
            return value
        entries = (
            field(name, item) or (name, self._walk(item, field, text))
            for name, item in value.items()
        )
        return {name: item for name, item in entries if item is not _DROP}

    def _box_field(self, name: str, value: Json) -> tuple[str, Json] | None:
        bare = bare_name(name)
        if isinstance(value, bool | None) or (isinstance(value, int) and bare.endswith("s")):
            return None  # This is a flag or a count, such as `raters: 3`.
        if _SECRET_FIELD.fullmatch(bare):
            return self._dropped(name)
        is_known = (
            isinstance(value, str) and not value.isdigit() and value.casefold() in self._people
        )
        if names_a_person(name) or (is_known and _MAYBE_PERSON_FIELD.fullmatch(bare)):
            return self._person_field(name, value)
        return None

    def _camera_field(self, name: str, value: Json) -> tuple[str, Json] | None:
        if isinstance(value, str | list | dict) and _SECRET_SETTING.fullmatch(bare_name(name)):
            return self._dropped(name)
        return self._box_field(name, value)

    def _history_field(self, name: str, value: Json) -> tuple[str, Json] | None:
        bare = bare_name(name)
        if name in _OUR_PARTS:
            return name, self._walk(value, self._protocol_field, self._prose)
        if name == "provider" and isinstance(value, str):
            return name, self.provider(value)
        if name in _OUR_FIELDS and isinstance(value, str):
            return name, self._prose(self.location(value))
        if name in self.labels or isinstance(value, bool | None):
            return None
        if _REMARK_FIELD.fullmatch(bare):
            return self._dropped(name)
        if name == "drawn_by" and isinstance(value, list):  # The list holds annotation IDs.
            return name, self.history(value)
        if _MAYBE_PERSON_FIELD.fullmatch(bare) or _BY.search(name):
            return self._person_field(name, value)
        if (public := self._history_text(name)) != name:
            return public, self.history(value)
        return None if name == "key" else self._camera_field(name, value)

    def _protocol_field(self, name: str, value: Json) -> tuple[str, Json] | None:
        return None if name in self.labels else self._box_field(name, value)

    def _person_field(self, name: str, value: Json) -> tuple[str, Json]:
        """Replace raters by their pseudonyms, and leave out anyone else."""
        people = [str(person) for person in (value if isinstance(value, list) else [value])]
        known = [p if _PSEUDONYM.fullmatch(p) else self._people.get(p.casefold()) for p in people]
        if not (aliases := [alias for alias in known if alias]):
            return self._dropped(name)
        if aliases != people:
            self.withheld[f"names in `{name}`"] += 1
        return name, aliases if isinstance(value, list) else aliases[0]

    def _dropped(self, name: str) -> tuple[str, object]:
        self.withheld[f"the field `{name}`"] += 1
        return name, _DROP

    def _user_text(self, text: str) -> str:
        return _IN_USER_TEXT.sub(self._public_part, text)

    def _camera_text(self, text: str) -> str:
        """Filter a camera's text. No address is published, since it may hold a secret anywhere."""
        if "://" in text:
            self.withheld["cameras' addresses"] += 1
            return "[url]"
        return self._user_text(text)

    def _public_part(self, match: re.Match[str]) -> str:
        if match.lastgroup == "email":
            return self._name(match[0])
        if match.lastgroup == "key":
            self.withheld["API keys"] += 1
            return "[key]"
        public = self.location(match[0].removeprefix("file:"))
        # A path that ends at the home folder ends in its owner's name.
        return "[path]" if len(re.findall(r"[\\/]+[^\\/]", match[0])) < 3 else public

    def _history_text(self, text: str) -> str:
        if text in self.labels or _OUR_TEXT.fullmatch(text):
            return text
        return self._names.sub(lambda match: self._name(match[0]), self._prose(self._name(text)))

    @cached_property
    def _names(self) -> re.Pattern[str]:
        """Match people's names as words.

        A short name, such as `al`, is more likely another word.
        """
        long = sorted((n for n in self._people if len(n) > 2 and not n.isdigit()), key=len)
        either = "|".join(map(re.escape, reversed(long))) or "(?!)"
        return re.compile(rf"(?<![\w\[-])(?:{either})(?![\w\]-])", re.IGNORECASE)

    def _name(self, text: str) -> str:
        if text.casefold() not in self._people or _PSEUDONYM.fullmatch(text):
            return text
        self.withheld["names of raters and reviewers"] += 1
        return self._people[text.casefold()] or "[name]"

    def _prose(self, text: str) -> str:
        if text in self.labels or (masked := mask_prose(text)) == text:
            return text
        self.withheld["paths, addresses and keys in imported edit summaries"] += 1
        return masked
