"""A run reports these figures before it starts, while it goes and when it ends."""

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
    """This counts the requests that were sent, including retries and the sight check."""
    ballots: int
    """This counts the ballots that were recorded in this run, including abstentions."""
    abstained: int
    """This many of the ballots were refused, cut off twice, or of no use for any label."""
    failed: int
    """On this many images every try failed, or the request was at fault. The next run asks again."""
    last_failure: str | None
    cost_usd: float
    stopped: str | None
    """This says why the seat was stopped or never called, and how to mend that."""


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
    """While this is true, a seat is learning, and the counts of images refer to its examples."""


class CallSummary(TypedDict):
    run_id: str | None
    """This names the cassette, and is None if nothing was recorded."""
    finished: bool
    """It is true if everything that was to be asked has been answered."""
    halted: Halt | None
    calls: int
    cost_usd: float
    unconfirmed_usd: float
    """Calls that reported no cost, such as those that timed out, cost at most this much."""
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
    """This counts, by cause, the ballots that were replayed or stored but cannot be used."""
    status: Census


class SeatInfo(TypedDict):
    model: str
    provider: str
    route: str | None
    base_url: str | None
    plugin: str | None
    api_key_env: str | None
    input_price: float | None
    """Prices are in USD for a million tokens."""
    output_price: float | None
    concurrency: int
    advises: bool
    """A seat that only advises counts in no quorum."""
    sight_checked: bool
    """It is true if `sight_check` is `passed`."""
    sight_check: SightCheck
    problem: str | None
    """This says why the seat cannot be called, and how to mend that."""


class AddedSeat(TypedDict):
    seats: list[SeatInfo]
    """This lists every seat: the voters and then the advisers, each in the order of adding."""
    added: list[int]
    """The new seats have these positions in `seats`."""
    prices_from: str
    replaced_presets: bool
    reopened: int
    """This many decided images lack the larger quorum until the new seat votes."""
    advice: str
    """This says what the user must set up for the service, if anything."""


class RemovedSeats(TypedDict):
    removed: list[SeatInfo]
    seats: list[SeatInfo]
    """These seats are left."""
    reopened: int
    """This many images were gold, and lack a quorum without the removed seats' ballots."""


class PaidBefore(TypedDict):
    images: int
    """A run would ask about this many images on which ballots were cast before."""
    ballots: dict[str, int]
    """This counts those earlier ballots, by the reason why they no longer count."""


class Price(TypedDict):
    calls: int
    input_tokens: int
    output_tokens: int
    usd: float | None
    """It is None if a seat has no prices."""
    seconds: float


class SeatEstimate(TypedDict):
    model: str
    provider: str
    all_seats: Price
    early_stop: Price
    most_usd: float | None
    """`all_seats` costs this much if every answer uses all of `max_tokens` and none is repeated."""


class Estimate(TypedDict):
    methods: dict[str, int]
    """This counts the images by the method that has settled them so far."""
    reasons: dict[str, int]
    images: int
    """The judges would be asked about this many images."""
    sampled: int
    """Tokens are counted on this many of them, evenly spread."""
    seats: list[SeatEstimate]
    all_seats: Price
    early_stop: Price
    early_stop_sample: int
    """How often each further seat is needed was measured on this many images that have ballots.

    If there are none, each further seat is assumed to be needed for one image in four.
    """
    paid_before: PaidBefore
    undefined_labels: list[str]
    """The sampled images put these labels to the vote, and they have no definition."""
    preview: str | None
    """This is the path of the page of prompts and panels, if one was written."""
