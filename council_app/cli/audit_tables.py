"""These functions print the plan and the findings of an audit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from council.quality import audit_clause
from council_app.cli.output import say, say_next, show, show_json, show_table

if TYPE_CHECKING:
    from council_app.audits.gold_audit import AuditResult, GoldFindings, GoldPlan
    from council_app.audits.recall_audit import RecallFindings
    from metrics.audits.recapture import RecallEstimate

LISTED = 20
"""This many disagreements are printed. `--json` has them all."""


def show_plan(plan: GoldPlan, errors: int) -> None:
    show_table(
        ("Method", "Gold images", "Sample", f"95% bound if {errors:,} disagree"),
        [(m, p["images"], p["sample"], f"{p['bound']:.2%}") for m, p in plan["methods"].items()],
    )
    if short := [method for method, p in plan["methods"].items() if p["sample"] < plan["wanted"]]:
        say(f"Fewer than the {plan['wanted']:,} wanted, so all are taken: {', '.join(short)}.")


def state_of(result: AuditResult) -> str:
    return result["state"].replace("_", " ")


def show_audit(result: AuditResult, as_json: bool) -> None:
    if as_json:
        show_json(result)
    else:
        done = f"{result['labelled']:,} of {result['images']:,} images labelled"
        show(f"Audit {result['id']} ({result['kind']}) is {state_of(result)}: {done}.")
        if "gold" in result:
            _show_gold(result["gold"])
        if "recall" in result:
            _show_recall(result["recall"])
    if result["passed_over"]:
        say(f"{result['passed_over']:,} images were passed over because they have no picture.")
    if result["state"] == "open":
        say_next(
            "`council serve`, and have someone who has not seen these images label them at /audit. "
            f"Then `council audit show {result['id']}`."
        )
    elif "gold" in result and result["gold"]["disagreements"]:
        say_next(
            "`council explain KEY` for each disagreement; reopen wrong gold in `council serve`."
        )
    elif "recall" in result:
        say_next(f"`council gate {result['recall']['run_id']} --champion RUN`.")
    else:
        say_next("`council report`.")


def _show_gold(findings: GoldFindings) -> None:
    show_table(
        ("Method", "Gold", "Sampled", "Labelled", "Disagree", "Rate", "95% interval", "Under"),
        [
            (
                method,
                row["images"],
                row["sampled"],
                row["labelled"],
                row["disagree"],
                None if row["rate"] is None else f"{row['rate']:.2%}",
                "{:.2%} to {:.2%}".format(*row["interval"]),
                f"{row['upper_bound']:.2%}",
            )
            for method, row in (*findings["methods"].items(), ("All", findings["overall"]))
        ],
    )
    if rows := findings["disagreements"]:
        show_table(
            ("Image", "Method", "Difference"),
            [(r["key"], r["method_id"], r["difference"].replace("_", " ")) for r in rows[:LISTED]],
            left=3,
        )
    if len(rows) > LISTED:
        say(f"--json lists the other {len(rows) - LISTED:,} disagreements.")
    say(
        "These rates count images, and one bad box makes an image disagree. Intervals are exact; "
        "'Under' is the one-sided 95% bound. The auditor's slips count too."
    )
    show(f"In objects, {audit_clause(findings['objects'])}.")
    if findings["changed_since"]:
        say(f"The gold of {findings['changed_since']:,} sampled images has changed since the draw.")
    if beyond := findings["not_covered"]:
        say(f"Gold not covered: {', '.join(f'{n:,} of {m}' for m, n in beyond.items())}.")


def _show_recall(findings: RecallFindings) -> None:
    def cells(row: RecallEstimate) -> tuple[object, ...]:
        counts = row["model"], row["auditor"], row["both"]
        if (objects := row["population_lower_bound"]) is None:
            return *counts, None, "not measured", None
        return *counts, round(objects), row["recall"], row["recall_upper_bound"]

    headers = "Model", "Auditor", "Both", "Objects, at least", "Recall", "Recall, at most"
    strata = [(name, *cells(row), None) for name, row in findings["strata"].items()]
    show_table(
        ("Predictions", *headers, "On the gold"),
        [*strata, ("All", *cells(findings["overall"]), findings["gold_recall"])],
        title="{run_id} at score {score:g} and IoU {iou:g}, any label".format_map(findings),
    )
    on_gold = findings["class_gold_recall"]
    show_table(
        ("Class", *headers, "On the gold"),
        [(name, *cells(row), on_gold.get(name)) for name, row in findings["classes"].items()],
        title="With the right label",
    )
    if findings["overall"]["measured"]:
        say(
            "The bounds are one-sided, at 95%. Recall has no lower bound: what is hard for a model "
            "is hard for a person, and objects that both missed cannot be counted."
        )
    else:
        say(f"Recall was not measured, and the gate will refuse: {findings['overall']['reason']}.")
    if findings["unusable"]:
        say(f"The auditor called {findings['unusable']:,} images unusable; they count no objects.")
