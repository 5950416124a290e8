"""This module defines the commands `audit` and `gate`."""

from typing import Annotated

import typer

from council_app.cli.audit_tables import show_audit, show_plan, state_of
from council_app.cli.options import SPLIT_HELP, flag, text
from council_app.cli.output import (
    HERE,
    AsJson,
    Folder,
    open_project,
    say,
    say_next,
    show,
    show_json,
    show_table,
)

app = typer.Typer()
audit = typer.Typer(no_args_is_help=True)
app.add_typer(audit, name="audit", help="Measure the gold, or a run's recall, with blind labels.")

Seed = Annotated[
    int | None,
    typer.Option(help="Draw the sample with this seed. Each audit has its own by default."),
]


@audit.command()
def gold(
    bound: Annotated[
        float, typer.Option(help="Size each method's sample to show an error rate under this.")
    ] = 0.05,
    errors: Annotated[
        int, typer.Option(help="Allow for this many disagreements in each method's sample.")
    ] = 0,
    images: Annotated[
        int | None, typer.Option(help="Draw this many images for each method, whatever the bound.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(help="Audit only this method, such as GT-004. Repeatable.")
    ] = None,
    iou: Annotated[float, typer.Option(help="The IoU at which two boxes are one object.")] = 0.5,
    seed: Seed = None,
    dry_run: Annotated[
        bool, flag("dry-run", "Say how many images it takes, and open nothing.")
    ] = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Draw a sample of each method's gold, for a person to label from scratch."""
    from council_app.audits import gold_audit

    methods = method or ()
    with open_project(folder, dry_run=dry_run) as project:
        plan = gold_audit.plan_gold_audit(
            project, images=images, bound=bound, errors=errors, methods=methods
        )
        if not as_json:
            show_plan(plan, errors)
        if not dry_run:
            opened = gold_audit.audit_gold(
                project,
                images=images,
                bound=bound,
                errors=errors,
                methods=methods,
                iou=iou,
                seed=seed,
            )
            show_audit(opened, as_json)
            return
    if as_json:
        show_json(plan)
    say_next("the same command without --dry-run.")


@audit.command()
def recall(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's ID, or its model's name.")],
    images: Annotated[
        int, typer.Option(help="Draw this many images, evenly from those with few and many boxes.")
    ] = 200,
    seed: Seed = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Draw images for a person to label from scratch, to find what gold and a run both miss."""
    from council_app.audits import gold_audit

    with open_project(folder) as project:
        show_audit(gold_audit.audit_recall(project, run, images=images, seed=seed), as_json)


@audit.command("list")
def list_(folder: Folder = HERE, as_json: AsJson = False) -> None:
    """List the audits and their progress."""
    from council_app.audits import gold_audit

    with open_project(folder) as project:
        results = gold_audit.audit_results(project)
    if as_json:
        show_json(results)
    elif results:
        show_table(
            ("Audit", "Of", "State", "Opened", "Images", "Labelled"),
            [
                (r["id"], r["kind"], state_of(r), r["opened_at"][:10], r["images"], r["labelled"])
                for r in results
            ],
            left=4,
        )
    else:
        show("There are no audits.")
    say_next("`council audit show ID`." if results else "`council audit gold --dry-run`.")


@audit.command("show")
def show_(
    audit_id: Annotated[
        int | None,
        typer.Argument(metavar="[ID]", help="The audit's number; the latest by default."),
    ] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Show what an audit found."""
    from council_app.audits import gold_audit

    with open_project(folder) as project:
        show_audit(gold_audit.audit_result(project, audit_id), as_json)


@audit.command()
def close(
    audit_id: Annotated[int, typer.Argument(metavar="ID", help="The audit's number.")],
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """End an audit early, for good. Images left unlabelled count against what was audited."""
    from council_app.audits import gold_audit

    with open_project(folder) as project:
        show_audit(gold_audit.close_audit(project, audit_id), as_json)


@app.command()
def gate(
    challenger: Annotated[
        str, typer.Argument(metavar="CHALLENGER", help="A run's ID, or its model's name.")
    ],
    champion: Annotated[str, typer.Option(metavar="RUN", help="The run that it would replace.")],
    release: Annotated[str | None, text("Score on this release, not the latest.", "ID")] = None,
    split: Annotated[str | None, text(SPLIT_HELP, "NAME")] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Decide whether a run may replace the champion. Exit 0: it may. 1: it is refused."""
    from council_app import promotion_gate
    from council_app.detectors import coverage

    with open_project(folder) as project:
        result = promotion_gate.gate(
            project, challenger, champion=champion, release=release, split=split
        )
    for line in coverage.lines(result["coverage"]):
        (say if as_json else show)(line)
    if as_json:
        show_json(result)
    else:
        rows = [
            (check["check"], check["outcome"], check["detail"].removeprefix("unchecked: "))
            for check in result["checks"]
        ]
        show_table(("Check", "Outcome", "Detail"), rows, left=3)
        verdict = (
            "Passed: {} may replace {}." if result["passed"] else "Refused: {} may not replace {}."
        )
        show(verdict.format(result["challenger"], result["champion"]))
    outcomes = {check["check"]: check["outcome"] for check in result["checks"]}
    if result["passed"] and outcomes["recall_audit"] == "unchecked":
        say_next(f"`council audit recall {result['challenger']}` checks its recall blind.")
    elif not result["passed"] and outcomes["same_release"] == "passed":
        say_next(f"`council score {result['challenger']} --per-image` shows where it fails.")
    raise typer.Exit(0 if result["passed"] else 1)
