"""This is the `council` command.

Each command imports its feature only when run, to start quickly.
"""

import gc
import io
import logging
import os
import sqlite3
import sys
import warnings
from typing import Any

import typer
from typer.core import TyperGroup

from council.errors import CouncilError
from council_app.cli import (
    audits,
    calibration,
    challenge,
    export,
    finishing,
    imports,
    judges,
    project,
    raters,
    refining,
    releases,
    report,
    running,
    scoring,
    serving,
    upkeep,
)
from council_app.cli.output import say

JOBS = {
    "The main path, in order": ["import", "run", "serve", "finish", "export"],
    "Find your way": ["demo", "status", "explain", "init"],
    "Get help with the questions": ["judges", "invite", "challenge"],
    "Check the gold": ["report", "raters", "compare", "audit"],
    "Publish it": ["split", "release", "verify", "diff"],
    "Correct the data": ["labels", "remove", "history"],
    "Score detectors": ["predictions", "score", "gate"],
    "Side tools": ["refine", "select", "redact", "policy"],
}


class _ByJob(TyperGroup):
    """This help page lists the commands under the job that each serves."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, names in JOBS.items():
            known = [name for name in names if name in self.commands]
            with formatter.section(job):
                formatter.write_dl(
                    [
                        (f"{command:11}", self.commands[command].get_short_help_str(120))
                        for command in known
                    ]
                )


app = typer.Typer(
    cls=_ByJob,
    help="Turn disagreeing box annotations into gold that can say how it was reached.\n\n"
    "`council demo` shows it all on a sample, and `council status` always names the next step. "
    "Every command works on the project in the current folder, or in -C DIR.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in (
    project,
    imports,
    export,
    running,
    serving,
    finishing,
    releases,
    report,
    scoring,
    audits,
    refining,
    challenge,
    upkeep,
):
    app.add_typer(module.app)
app.add_typer(raters.compare_app)
raters.app.add_typer(upkeep.raters)
app.add_typer(upkeep.labels, name="labels", help="List the labels, or rename one.")
app.add_typer(
    raters.app, name="raters", help="Rank the raters, give feedback, rename or exclude them."
)
judges.app.add_typer(calibration.app)
app.add_typer(
    judges.app, name="judges", help="Add models that vote on disputed boxes, or check them."
)
app.add_typer(calibration.policy, name="policy", help="Find labels that name one thing.")


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"{'Warning: ' * (record.levelno >= logging.WARNING)}{record.getMessage()}")


logging.getLogger("council").addHandler(_Messages())
logging.getLogger("council").setLevel(logging.INFO)


def main(arguments: list[str]) -> int:
    """Run one command, and return its exit code.

    It is 0 when done, 1 when the answer is no or work is left, and 2 for bad input or usage.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may not encode every label.
    if arguments[:1] == ["-C"] and len(arguments) > 2:
        end = arguments.index("--") if "--" in arguments else len(arguments)
        arguments = arguments[2:end] + arguments[:2] + arguments[end:]
    try:
        app(arguments, prog_name="council")
    except SystemExit as done:
        return int(done.code or 0)
    except CouncilError as error:
        say(f"Error: {error}")
    except OSError as error:
        where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        say(f"Error: {where}{error.strerror or error}")
    except UnicodeEncodeError:
        say("Error: this locale cannot hold a letter of a name or a path. Set PYTHONUTF8=1")
    except sqlite3.DatabaseError as error:
        say(f"Error: council.db: {error}")
    return 2


def run() -> None:
    # Commands build millions of small objects and no cycles; the default would scan them often.
    gc.set_threshold(2_000_000, 50, 100)
    # Our arrays are small, and OpenBLAS's idle threads would double the CPU time of a report.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pillow warns of a picture over 89 million pixels, but our own limit is the one that counts.
    warnings.filterwarnings("ignore", "Image size .* exceeds limit")
    code = main(sys.argv[1:])
    gc.freeze()  # Python would scan every object once more on its way out.
    sys.exit(code)
