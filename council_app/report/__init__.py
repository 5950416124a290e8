"""The report is one self-contained HTML file. Its figures are also available as data."""

from os import PathLike
from pathlib import Path

from council import quality
from council.errors import CouncilError
from council_app import outputs
from council_app.privacy import privacy_filter
from council_app.report import examples, scores
from council_app.report.fields import Figures, latest_gold_audit
from council_app.report.gathering import figures
from council_app.report.html import render
from council_app.report.stages import STAGES
from council_app.workspace import Workspace
from gold.privacy import describe
from metrics.census import not_gold

__all__ = ["Figures", "figures", "page", "write"]


class WrittenReport(Figures):
    path: str


def page(project: Workspace, *, served: bool = False) -> str:
    """Return the report's HTML. If it is `served`, its examples link to the review page."""
    return _html(project, figures(project), served)


def write(
    project: Workspace, path: str | PathLike[str] | None = None, *, names: bool = False
) -> WrittenReport:
    """Write the report, by default to the project's `report.html`, and return its figures.

    Raters have pseudonyms, unless `names` is set.
    """
    target = project.folder / "report.html" if path is None else Path(path).resolve()
    if target.is_dir():
        target /= "report.html"
    if target.suffix.lower() not in (".html", ".htm"):
        raise CouncilError(f"the report is an HTML file, so name it {target.stem}.html")
    with outputs.writing(project, target, outputs.REPORT) as partial:
        report = figures(project, names=names)
        partial.write_bytes(_html(project, report, served=False).encode())
    return WrittenReport(**report, path=str(target))


def _html(project: Workspace, report: Figures, served: bool) -> str:
    privacy = privacy_filter(project)
    return render(
        "report.html.j2",
        **report,
        served=served,
        STAGES=STAGES,
        not_gold=not_gold(report["census"]),
        audit=latest_gold_audit(report["audits"]),
        statement=quality,
        cards=[examples.card(project, example, privacy) for example in report["examples"]],
        redacted=project.settings.redact,
        kept_private_in_words=describe(report["kept_private"]),
        detectors=scores.section(project, report["scores"], served=served),
    )
