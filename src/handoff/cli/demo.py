import json
import os
import tempfile
from importlib.resources import files
from typing import TYPE_CHECKING

import click

from handoff import clock, settings
from handoff.files import write_atomic
from handoff.hooks.moments import respond
from handoff.hosts import HOSTS
from handoff.hosts.hook import Answer, Hook

if TYPE_CHECKING:
    from handoff.hosts.hook import Moment

STEPS = (
    'Session 1 finds why a cent goes missing. You say "handoff". The agent also invents a permission.',
    "Session 2 gets the note and works on. Its draft holds only what is new, and does not mention the cent.",
    "Session 3 ends with a bare /clear. Nobody writes anything.",
)


@click.command()
def command() -> None:
    """Carry a sample's work through three handoffs, in a temporary store. Nothing of yours is read or changed."""
    with tempfile.TemporaryDirectory() as folder, settings.Elsewhere(os.path.join(folder, "store")):
        _play(os.path.join(os.path.realpath(folder), "shop"))


def _play(project: str) -> None:
    def fire(moment: "Moment", session: int, **fields: str) -> Answer:
        payload = {"hook_event_name": moment, "session_id": f"sample-{session}", "cwd": project}
        hook = Hook(moment, next(iter(HOSTS)), payload | {"transcript_path": f"{project}-{session}"})
        vars(hook).update(fields, terminal=os.getpid())
        answer = respond(hook) or Answer()
        if answer.user and moment != "start":
            click.secho("   " + answer.user.replace("\n", "\n   "), fg="green")
        return answer

    write_atomic(os.path.join(project, "cart.py"), "")
    for session, step in enumerate(STEPS, 1):
        click.secho(f"\n{step}", bold=True)
        fire("start", session, cause="clear")
        fire("prompt", session, text="continue")
        records = (files("handoff") / "sample" / f"{session}.jsonl").read_text("utf-8").replace("NOW", clock.now())
        records = records.replace("SESSION", f"sample-{session}").replace("/sample/shop", json.dumps(project)[1:-1])
        write_atomic(f"{project}-{session}", records)
        if (draft := files("handoff") / "sample" / f"{session}.md").is_file():
            write_atomic(path := settings.path("drafts", "draft.md"), draft.read_text("utf-8"))
            fire("after-write", session, path=path)
        fire("end", session, cause="clear")
    click.secho('\nIn session 4 you say "continue". The lesson of session 1 is still there, word for word.', bold=True)
    fire("start", 4, cause="clear")
    click.echo("\n" + fire("prompt", 4, text="continue").model)
    click.secho("To use it for real: handoff install", bold=True)
