"""This module defines the commands `serve` and `invite`."""

from typing import Annotated

import typer

from council_app.cli.output import (
    HERE,
    AsJson,
    Folder,
    open_project,
    say,
    show,
    show_json,
    show_table,
)

app = typer.Typer()


@app.command()
def serve(
    folder: Folder = HERE,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
) -> None:
    """Serve the review page and the HTTP API.

    The link that it prints carries a random token. Set COUNCIL_TOKEN to keep one across restarts.
    """
    from council_app.service.server import Server

    with open_project(folder) as project:
        server = Server(project, host, port)
        if not server.on_loopback:
            say("Warning: others can reach this address, and plain HTTP hides nothing from them.")
        say("Open this link to review. Ctrl-C stops the service.")
        show(server.link)
        say("It can also start paid runs: give others a link from `council invite NAME`.")
        say(f"The API is described at {server.url}/docs")
        server.run()


@app.command()
def invite(
    name: Annotated[
        str | None, typer.Argument(help="The reviewer. With no name, the invited are listed.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="End this person's link.")] = False,
    url: Annotated[
        str | None,
        typer.Option(help="Where they reach the service. By default, where it last listened."),
    ] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Give a reviewer a personal link.

    It can review and audit, and cannot start a run, import, or download the gold. Invite a rater
    under their name in the annotations, and they are not asked to audit their own images.
    """
    from council_app.reviewing import invites

    if revoke and name is None:
        raise typer.BadParameter("say whose link to revoke")
    with open_project(folder) as project:
        if name is None:
            listed = invites.invitees(project)
            if as_json:
                show_json({"invitees": listed})
            elif listed:
                rows = [(person["name"], person["invited_at"][:10]) for person in listed]
                show_table(["Reviewer", "Invited"], rows, left=2)
            else:
                say("Nobody has a link. `council invite NAME` makes one.")
        elif revoke:
            invites.revoke_invite(project, name)
            say(f"The link of {name} no longer works. Their work stays.")
            if as_json:
                show_json({"revoked": name})
        else:
            made = invites.invite(project, name, url=url)
            if made["replaced"]:
                say("Their earlier link no longer works.")
            say(f"Send {made['name']} this link. It works whenever `council serve` runs.")
            if as_json:
                show_json(made)
            else:
                show(made["link"])
