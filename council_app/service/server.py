"""The server listens on a port, and runs the application there."""

import os
import re
import secrets
import socket
from contextlib import suppress
from ipaddress import ip_address

import uvicorn

from council.errors import CouncilError
from council_app.reviewing.invites import SERVED_AT
from council_app.service.app import create_app
from council_app.settling import refresh
from council_app.workspace import Workspace


class Server:
    """A server binds its port when it is made, so its link works as soon as it is printed."""

    def __init__(self, project: Workspace, host: str = "127.0.0.1", port: int = 0) -> None:
        chosen = os.environ.get("COUNCIL_TOKEN", "").strip()
        if not re.fullmatch(r"[!-~]*", chosen):
            raise CouncilError("COUNCIL_TOKEN goes in a header, so it must be ASCII with no spaces")
        self.token = chosen or secrets.token_urlsafe(24)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            why = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
            raise CouncilError(
                f"cannot listen on {host}, port {port}: {why}. Choose with --host and --port"
            ) from error
        # asyncio sets this only on the sockets that it makes. Without it, answers wait 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address, port = self._socket.getsockname()[:2]
        self.on_loopback = ip_address(address).is_loopback
        name = socket.gethostname() if ip_address(address).is_unspecified else host
        self.url = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
        # A token of the user's own is a lasting secret, which stays out of terminals and logs.
        self.link = f"{self.url}/" if chosen else f"{self.url}/?token={self.token}"
        project.store.set(SERVED_AT, self.url)
        refresh(project, pixels=True)
        config = uvicorn.Config(
            create_app(project, self.token),
            log_level="warning",
            access_log=False,
            ws="none",
            timeout_keep_alive=60,
            timeout_graceful_shutdown=5,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until Ctrl-C, or until `stop` is called from another thread."""
        with self._socket, suppress(KeyboardInterrupt):
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True
