"""This module reads and validates council.toml."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, field_validator

from council.cases import Model, Name
from council.errors import InputError, describe
from council.policy import DEFAULT_SCALES, Agreement, ObjectRules, Policy
from council.scoring import GateSettings, ScoringSettings
from gold.formats.settings import ImportSettings
from judges.settings import JudgeSettings, preset_judges, seats_of

TEMPLATE = Path(__file__).parent / "council.toml"


class Semantic(Model):
    pairs: tuple[tuple[Name, Name], ...] = ()
    suggested: tuple[dict[str, Any], ...] = ()
    """This gives the model and the similarity of each pair that came from `policy suggest`."""


class Settings(Model):
    agreement: Agreement | None = None
    """`Workspace.agreement` says what holds where the line is missing."""
    objects: ObjectRules = Field(default_factory=ObjectRules)
    same_objects: bool = True
    redact: bool = False
    spot_checks: int = Field(60, ge=0)
    trust_judges: bool = False
    """This lets judges decide even though they have failed their spot checks."""
    labels: dict[str, str] = Field(default_factory=dict)
    ratings: dict[str, tuple[int, int]] = Field(default_factory=DEFAULT_SCALES.copy)
    semantic: Semantic = Field(default_factory=Semantic)
    judges: tuple[JudgeSettings, ...] = Field(default_factory=preset_judges)
    """Advisers come last, wherever the file has them. With `judges = []` there are none at all."""
    imports: ImportSettings = Field(default_factory=ImportSettings, alias="import")
    scoring: ScoringSettings = Field(default_factory=ScoringSettings)
    gate: GateSettings = Field(default_factory=GateSettings)

    @field_validator("judges")
    @classmethod
    def _advisers_last(cls, judges: tuple[JudgeSettings, ...]) -> tuple[JudgeSettings, ...]:
        return tuple(sorted(judges, key=lambda judge: judge.advises))

    @property
    def names_judges(self) -> bool:
        """Say whether the file names the judges. If it does not, the presets sit."""
        return "judges" in self.model_fields_set

    def policy(self, agreement: Agreement) -> Policy:
        return Policy(
            agreement=agreement,
            objects=self.objects,
            labels=self.labels,
            pairs=self.semantic.pairs,
            ratings=self.ratings,
            same_objects=self.same_objects,
        )


def load(path: Path) -> Settings:
    try:
        text = path.read_text(encoding="utf-8-sig")
        settings = Settings.model_validate(tomllib.loads(text))
        settings.policy("objects")
        seats_of(settings.judges)
    except ValidationError as error:
        place = _line_of(error.errors()[0]["loc"], text)
        raise InputError(path, place, describe(error)) from error
    except (ValueError, RecursionError) as error:
        raise InputError(path, None, str(error)) from error
    return settings


def _line_of(setting: tuple[int | str, ...], text: str) -> str | None:
    """Find each part of a setting's path in turn, since tomllib keeps no positions."""
    lines, line_index, name = text.splitlines(), -1, ""
    for part in setting:
        # The nth [[table]] is n mentions after the first.
        skip, name = (part, name) if isinstance(part, int) else (0, part)
        mention = re.compile(rf"""^[^#]*?(?<![\w-]){re.escape(name)}["']?\s*[=\].]""")
        later = [n for n in range(max(line_index, 0), len(lines)) if mention.match(lines[n])]
        line_index = later[skip] if skip < len(later) else line_index
    return f"line {line_index + 1}" if line_index >= 0 else None
