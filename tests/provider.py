"""An OpenAI-compatible server on loopback, which misbehaves on request. Its ballots are scripted."""

import asyncio
import inspect
import json
import re
import threading
import time
from base64 import b64decode
from collections import Counter
from dataclasses import dataclass
from functools import cache
from io import BytesIO

from aiohttp import web
from PIL import Image

from judges import sight
from judges.panels import plan


@dataclass
class Call:
    request: web.Request
    body: dict
    number: int
    """Among this model's calls, from 1."""
    at: float

    @property
    def model(self):
        return self.body["model"]

    @property
    def parts(self):
        return self.body["messages"][0]["content"]

    @property
    def pictures(self):
        urls = [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]
        return [Image.open(BytesIO(b64decode(url.partition(",")[2]))) for url in urls]

    @property
    def question(self):
        return self.parts[-1]["text"]

    @property
    def is_sight_check(self):
        return f'Label "{sight.LABEL}"' in self.question

    def ballot(self, vote="keep"):
        """This vote on every box; but the sight check is answered from the pixels that came."""
        labels = {}
        for section in self.question.split("\n\n"):
            if label := re.match(r"Label (.*)", section):
                boxes = re.findall(r"^p\d+", section, re.MULTILINE)
                votes = self._look() if label[1] == f'"{sight.LABEL}"' else [vote] * len(boxes)
                proposals = {box: {"vote": v} for box, v in zip(boxes, votes, strict=True)}
                labels[json.loads(label[1])] = {"presence": "present", "proposals": proposals}
        return json.dumps({"labels": labels})

    def _look(self):
        """Each crop holds a black square, a blue disc or nothing, in the order of the question."""
        planned, (*others, crops) = _sight_plan(), self.pictures
        above = 0 if others else planned.overview[1]
        middles = [
            crops.getpixel((x + crop.cell[0] // 2, above + y + crop.cell[1] // 2))
            for crop in planned.crops
            for _, x, y in crop.corners
            if len(crop.rivals) == 1
        ]
        return ["keep" if red < 100 else "reject_absent" for red, _, blue in middles if blue > 100]

    def answer(self, content=..., *, finish="stop", cost=0.001, **fields):
        message = {"role": "assistant", "content": self.ballot() if content is ... else content}
        usage = {"prompt_tokens": 1000, "completion_tokens": 50, "cost": cost}
        choices = [{"finish_reason": finish, "message": message}]
        return web.json_response({"model": self.model, "choices": choices, "usage": usage} | fields)


@cache
def _sight_plan():
    """Every sight check has one layout, but for the order of its equal cells."""
    test = sight.new_test()
    return plan(test.docket, test.picture.size)


def error(status, message="no", *, headers=None, **fields):
    body = {"error": {"code": status, "message": message} | fields}
    return web.json_response(body, status=status, headers=headers)


class Provider:
    """Set `behave[model]` to a function of a Call. Where it returns None, the answer is sound."""

    def __init__(self):
        self.behave, self.calls, self.endpoints, self.models = {}, [], {}, []
        self.sent, self.in_flight, self.peak = Counter(), Counter(), Counter()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.url = self._do(self._start())

    def of(self, model):
        return [call for call in self.calls if call.model == model]

    def close(self):
        self._do(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _do(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_get("/v1/models", self._list_models)
        app.router.add_get("/v1/models/{model:.+}/endpoints", self._list_endpoints)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _list_models(self, request):
        return web.json_response({"data": [{"id": name} for name in self.models]})

    async def _list_endpoints(self, request):
        if (tags := self.endpoints.get(request.match_info["model"])) is None:
            return error(500)
        permanent = f"{request.match_info['model']}-permanent"
        listed = [{"tag": tag, "name": f"{tag} | {permanent}"} for tag in tags]
        return web.json_response({"data": {"endpoints": listed}})

    async def _complete(self, request):
        body = await request.json()
        model = body["model"]
        self.sent[model] += 1
        self.calls.append(call := Call(request, body, self.sent[model], time.monotonic()))
        self.in_flight[model] += 1
        self.peak[model] = max(self.peak[model], self.in_flight[model])
        try:
            response = self.behave.get(model, lambda call: None)(call)
            response = await response if inspect.isawaitable(response) else response
            return call.answer() if response is None else response
        finally:
            self.in_flight[model] -= 1
