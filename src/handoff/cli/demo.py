import json
import os
import tempfile
import time
from importlib.resources import files
from typing import TYPE_CHECKING

import click

from handoff import clock, settings
from handoff.files import write_atomic
from handoff.hooks.moments import respond
from handoff.hosts.hook import Answer, Hook
from handoff.hosts.transcripts import read_session

if TYPE_CHECKING:
    from handoff.hosts.hook import Moment


@click.command()
def command() -> None:
    """Run the whole loop on a bundled sample, in a temporary store. Nothing of yours is read or changed."""
    with tempfile.TemporaryDirectory() as folder, settings.Elsewhere(os.path.join(folder, "store")):
        _play(os.path.realpath(folder))


def _play(folder: str) -> None:
    sample, project, transcript = files("handoff") / "sample", os.path.join(folder, "shop"), os.path.join(folder, "t")
    records = (sample / "session.jsonl").read_text("utf-8").replace("NOW", clock.stamp(time.time()))
    write_atomic(transcript, records.replace("/sample/shop", json.dumps(project)[1:-1]))
    for name in ("cart.py", "tests/test_cart.py"):
        write_atomic(os.path.join(project, name), "")
    host = read_session(transcript).host

    def fire(moment: "Moment", session: str, **fields: str) -> Answer:
        payload = {"hook_event_name": moment, "session_id": session, "cwd": project}
        hook = Hook(moment, host, payload | {"transcript_path": transcript if session == "sample" else ""})
        vars(hook).update(fields, terminal=os.getpid())
        answer = respond(hook) or Answer()
        if answer.user:
            click.secho(f"   {answer.user}", fg="green")
        return answer

    fire("start", "sample", cause="startup")
    _step('1. After some work you say "handoff". The agent writes its part, with two claims that are not true.')
    write_atomic(draft := settings.path("drafts", "draft.md"), (sample / "draft.md").read_text("utf-8"))
    findings = fire("after-write", "sample", path=draft).model
    _step("2. The draft was checked against the transcript. The agent is told this; ours does not mend it.")
    click.secho("\n".join(f"   {line}" for line in findings.split("\n")[1:]), fg="yellow")
    _step("3. You type /clear.")
    fire("end", "sample", cause="clear")
    fire("start", "next", cause="clear")
    _step("4. With your next message the new session gets this note, once.")
    click.echo("\n" + fire("prompt", "next", text="carry on").model)
    _step("To use it for real: handoff install")


def _step(text: str) -> None:
    click.secho(f"\n{text}", bold=True)
