"""Calls any OpenAI-compatible server. Importing `openai` for this takes about a second."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from urllib.parse import urlsplit

import aiohttp
import httpx2
import openai

from council.docket import Docket
from judges import faults
from judges.chat import reply, request
from judges.faults import Adjustment
from judges.panels import Panel
from judges.prompt import for_docket
from judges.protocol import Answer, BadRequest, NeedsAdjustment, StopSeat, TryAgain, Unanswered
from judges.seating import Seated
from judges.settings import public_name

_NEVER_LEFT = aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError
_MODELS_SHOWN = 12


class Client(openai.AsyncOpenAI):
    """Sends the seat's own key to the seat's own address, and nothing of `OPENAI_*`."""

    def __init__(self, seated: Seated, http: httpx2.AsyncClient | None = None) -> None:
        self.seated = seated
        self.other_names: set[str] = set()
        """The permanent names of the seat's model, where OpenRouter lists them."""
        self._offered: list[str] | None = None
        self._listing = asyncio.Lock()
        super().__init__(
            api_key="unused",
            base_url=seated.base_url,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=20),
            http_client=http or _transport(seated),
        )

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {"Accept": "application/json", "User-Agent": "vlm-council"}

    async def exchange(self, path: str, body: bytes | None = None) -> httpx2.Response:
        """Send a GET, or a POST of `body`. Any status is returned; only a network failure raises."""
        url = f"{self.seated.base_url}{path}"
        headers: dict[str, str | openai.Omit] = {"Authorization": openai.Omit()}
        headers |= self.seated.headers
        options: openai.RequestOptions = {"headers": headers, "follow_redirects": False}
        try:
            if body is None:
                return await self.get(url, cast_to=httpx2.Response, options=options)
            headers["Content-Type"] = "application/json"
            return await self.post(url, cast_to=httpx2.Response, content=body, options=options)
        except openai.APIStatusError as error:
            return error.response
        except (openai.APIConnectionError, aiohttp.ClientError, OSError) as error:
            cause: BaseException = error
            while cause.__cause__ and not isinstance(cause, aiohttp.ClientError):
                cause = cause.__cause__
            if isinstance(cause, _NEVER_LEFT):
                why = cause.__cause__ or cause
                raise TryAgain(f"cannot connect to {self.seated.base_url} ({why})") from None
            raise Unanswered(f"the connection was lost ({type(cause).__name__})") from None

    async def describe_models(self) -> str:
        """Return a sentence that names the models which the service lists, or "" if it lists none."""
        async with self._listing:  # Every call in flight fails at once, and one listing serves all.
            if self._offered is None:
                self._offered = []
                with suppress(TryAgain, TimeoutError):
                    response = await asyncio.wait_for(self.exchange("/models"), 10)
                    self._offered = reply.listed_models(response.content)
        asked = public_name(self.seated.model)
        # A service may go on listing a model that it has retired.
        others = sorted(set(self._offered) - {asked})
        if len(others) <= _MODELS_SHOWN:
            return f". It offers {', '.join(others)}" if others else ""
        nearest = ", ".join(get_close_matches(asked, others, _MODELS_SHOWN, cutoff=0))
        return f". It offers {len(others):,} models, of which the nearest in name are {nearest}"

    async def look_up_on_openrouter(self) -> None:
        """Learn a model's permanent name; for a preset, raise StopSeat if its provider dropped it."""
        seated, seat = self.seated, self.seated.seat
        response = await self.exchange(f"/models/{seated.model.partition(':')[0]}/endpoints")
        listed = reply.dig(reply.parse(response.content), "data", "endpoints")
        if not isinstance(listed, list):
            return  # It says nothing. A preset's request is pinned, so no other provider can answer.
        if not seated.preset:
            # An endpoint is named like "Anthropic | anthropic/claude-4.6-sonnet-20260217".
            self.other_names = {str(reply.dig(one, "name")).rpartition(" | ")[2] for one in listed}
            return
        tags = sorted({str(reply.dig(endpoint, "tag")) for endpoint in listed})
        if seat.provider not in tags:
            raise StopSeat(
                f"OpenRouter no longer has {seat.model} from {seat.provider} (it lists "
                f"{', '.join(tags) or 'no provider'}). Seat it from another provider with `council "
                f"judges add openrouter {seat.model}`, and take the preset out of council.toml"
            )


_certificates = cache(httpx2.create_ssl_context)


def _transport(seated: Seated) -> httpx2.AsyncClient:
    """Return a client built on aiohttp, since httpx's own pool takes several times the CPU."""
    local = urlsplit(str(seated.base_url)).hostname in ("localhost", "127.0.0.1", "::1")
    return openai.DefaultAioHttpClient(
        # Many servers close an idle connection after five seconds. We let go of it first.
        limits=httpx2.Limits(max_connections=seated.concurrency, keepalive_expiry=4),
        verify=_certificates(),
        trust_env=not local,  # What is meant for this machine does not go to HTTP_PROXY.
    )


@dataclass(frozen=True)
class ChatJudge:
    client: Client
    adjustments: Collection[Adjustment] = ()
    again: bool = False
    """Whether this is the judge for a second call, after an answer that was cut off."""

    async def cast(self, docket: Docket, panels: Sequence[Panel]) -> Answer:
        seated, prompt = self.client.seated, for_docket(docket)
        max_tokens = request.answer_limit(seated, prompt, again=self.again)
        bodies = request.bodies(seated, prompt, panels, max_tokens, self.adjustments)
        body = next(bodies)
        while True:
            try:
                return await self._complete(body)
            except BadRequest as error:
                # Only this image's schema is too large, so the seat's other calls keep theirs.
                is_settled = isinstance(error, NeedsAdjustment) or error.usage
                if is_settled or not faults.may_blame_the_schema(str(error)):
                    raise
                if not (body := next(bodies, b"")):
                    raise

    async def _complete(self, body: bytes) -> Answer:
        client = self.client
        response = await client.exchange("/chat/completions", body)
        status, headers = response.status_code, response.headers
        try:
            return reply.read(client.seated, status, headers, response.content, client.other_names)
        except reply.NoSuchModel as error:
            raise StopSeat(f"{error}{await client.describe_models()}", usage=error.usage) from None
