import json
import os
import shutil
import socket
from ipaddress import ip_address
from typing import NamedTuple

import pytest
from hypothesis import settings

from council_app import Project
from council_app.cli import main
from council_app.demo import make_demo

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_keys_and_only_loopback(monkeypatch):
    for name in [name for name in os.environ if name.endswith("_API_KEY")] + ["COUNCIL_TOKEN"]:
        monkeypatch.delenv(name, raising=False)
    connect, look_up, reached = socket.socket.connect, socket.getaddrinfo, []

    def check(host):
        host = host.decode() if isinstance(host, bytes) else host
        try:
            local = host in (None, "localhost") or ip_address(host).is_loopback
        except ValueError:
            local = False
        if not local:
            reached.append(host)
            raise OSError(f"tests stay on loopback, and {host} is not")

    def guarded_connect(self, address):
        if isinstance(address, tuple):
            check(address[0])
        return connect(self, address)

    def guarded_look_up(host, *args, **kwargs):
        check(host)
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket.socket, "connect", guarded_connect)
    monkeypatch.setattr(socket, "getaddrinfo", guarded_look_up)
    yield
    assert not reached, "the test tried to leave loopback"


@pytest.fixture
def project(request, tmp_path):
    """An empty project as `init` makes it, which settles object by object.

    It draws no spot checks, so that its questions are the open ones. An empty council.toml has them.
    A test marked `published_routes` gets those routes, also if it rewrites council.toml.
    """
    with Project.init(tmp_path / "project") as opened:
        opened.settings_path.write_text("spot_checks = 0\n")
        if request.node.get_closest_marker("published_routes"):
            opened.store.set("agreement", "images")
        yield opened


@pytest.fixture(scope="session")
def _first_demo(tmp_path_factory):
    make_demo(folder := tmp_path_factory.mktemp("demo"))
    return folder


@pytest.fixture
def demo(_first_demo, tmp_path):
    """The folder of a fresh demo project."""
    return shutil.copytree(_first_demo, tmp_path / "demo")


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """`cli("status", "-C", folder)` runs a command in this process."""

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return run
