"""What a run reports: before it starts, while it goes and when it ends."""

from typing import Literal

from typing_extensions import TypedDict

from council.cast import SightCheck
from metrics.census import Census

Halt = Literal["budget", "interrupted", "declined"]


class SeatReport(TypedDict):
    model: str
    provider: str
    route: str | None
    calls: int
    """Requests sent, with retries and the sight check."""
    ballots: int
    """Ballots recorded in this run, abstentions included."""
    abstained: int
    """Of those: refused, cut off twice, or of no use for any label."""
    failed: int
    """Images on which every try failed, or whose request was at fault. The next run asks again."""
    last_failure: str | None
    cost_usd: float
    stopped: str | None
    """Why the seat was stopped or never called, with the fix."""


class RunProgress(TypedDict):
    images: int
    images_done: int
    calls: int
    in_flight: int
    cost_usd: float
    seconds: float
    seconds_left: float | None
    stopping: bool
    learning: bool
    """A seat is going through the project's examples, and the images that are counted are those."""


class CallSummary(TypedDict):
    run_id: str | None
    """The name of the cassette, if anything was recorded."""
    finished: bool
    """Whether everything that was to be asked has been answered."""
    halted: Halt | None
    calls: int
    cost_usd: float
    unconfirmed_usd: float
    """The most that calls which reported no cost, such as those that timed out, may have cost."""
    seats: list[SeatReport]


def no_calls(halted: Halt | None = None) -> CallSummary:
    return CallSummary(
        run_id=None,
        finished=not halted,
        halted=halted,
        calls=0,
        cost_usd=0.0,
        unconfirmed_usd=0.0,
        seats=[],
    )


class RunResult(CallSummary):
    replayed: int
    incompatible: dict[str, int]
    """Ballots that were replayed or stored but cannot be used, by cause."""
    status: Census


class SeatInfo(TypedDict):
    model: str
    provider: str
    route: str | None
    base_url: str | None
    plugin: str | None
    api_key_env: str | None
    input_price: float | None
    """USD for a million tokens."""
    output_price: float | None
    concurrency: int
    advises: bool
    """It counts in no quorum."""
    sight_checked: bool
    """Whether `sight_check` is `passed`."""
    sight_check: SightCheck
    problem: str | None
    """Why it cannot be called, with the fix."""


class AddedSeat(TypedDict):
    seats: list[SeatInfo]
    """All of them: the voters and then the advisers, each in the order in which they were added."""
    added: list[int]
    """The numbers of the new ones."""
    prices_from: str
    replaced_presets: bool
    reopened: int
    """Images that the judges had decided, and that lack the larger quorum until the new seat votes."""
    advice: str
    """Anything that the user must set up for this service."""


class RemovedSeats(TypedDict):
    removed: list[SeatInfo]
    seats: list[SeatInfo]
    """Those that are left."""
    reopened: int
    """Images that were gold, and that lack a quorum without these seats' ballots."""


class PaidBefore(TypedDict):
    images: int
    """Those that a run would ask about although ballots were cast on them before."""
    ballots: dict[str, int]
    """Those ballots, by why they no longer count."""


class Price(TypedDict):
    calls: int
    input_tokens: int
    output_tokens: int
    usd: float | None
    """None where a seat has no prices."""
    seconds: float


class SeatEstimate(TypedDict):
    model: str
    provider: str
    all_seats: Price
    early_stop: Price
    most_usd: float | None
    """The cost with all seats, if every answer uses all of `max_tokens` and none is repeated."""


class Estimate(TypedDict):
    methods: dict[str, int]
    """Images by the route that they have taken so far."""
    reasons: dict[str, int]
    images: int
    """Those that the judges would be asked about."""
    sampled: int
    """Tokens are counted on this many of them, evenly spread."""
    seats: list[SeatEstimate]
    all_seats: Price
    early_stop: Price
    early_stop_sample: int
    """How often each further seat is needed was measured on this many images that have ballots.

    With none, it is supposed to be needed for one image in four.
    """
    paid_before: PaidBefore
    undefined_labels: list[str]
    """Labels with no definition that the sampled images put to the vote."""
    preview: str | None
    """The page of prompts and panels, if one was written."""
