import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import click

from handoff import clock, files, project, settings
from handoff.cli.install import found_hosts
from handoff.cli.terminal import json_option, print_json
from handoff.errors import HandoffError
from handoff.hosts import HOSTS, INSTRUCTION_FILES, changes, jsonc, setup
from handoff.hosts.protocol import Host
from handoff.note.model import Note
from handoff.note.text import clip, counted
from handoff.store import contents, lookup, notes, projects

Result = tuple[str, str, str]  # "ok", "warning" or "error"; what was found; the cure
LONG_INSTRUCTIONS = 200


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Test the set-up, run the installed hook for real, and name the cure for what is wrong."""
    results = [*_store(), *_hosts(), *_project(lookup.here())]
    if as_json:
        print_json({"findings": [dict(zip(("level", "message", "cure"), result, strict=True)) for result in results]})
    for level, message, cure in () if as_json else results:
        colour = {"ok": "green", "warning": "yellow", "error": "red"}[level]
        click.echo(f"{click.style(f'{level:8}', fg=colour)}{message}" + (f"\n        {cure}" if cure else ""))
    sys.exit(any(level == "error" for level, _, _ in results))


def _store() -> Iterator[Result]:
    try:
        files.write_atomic(settings.path("drafts", ".probe"), "")
        files.remove(settings.path("drafts", ".probe"))
    except OSError as error:
        yield "error", f"The store {settings.home()} is not usable: {error.strerror}.", "Mend it, or set HANDOFF_HOME."
        return
    yield "ok", f"The store is {settings.home()}.", ""
    try:
        settings.load()
        if not settings.profile():
            yield "warning", "Your profile is empty, so notes do not say who you are.", "Run `handoff profile`."
    except HandoffError as error:
        yield "error", str(error), "Mend or delete the file."
    if os.path.exists(log := settings.path("hooks.log")):
        week = clock.stamp(time.time() - 7 * clock.DAY)
        if recent := [line for line in files.read_text(log).splitlines() if line > week]:
            message = f"{counted(len(recent), 'hook failure')} this week; the last: {recent[-1]}"
            yield "warning", message, f"See {log}; delete it once mended."


def _hosts() -> Iterator[Result]:
    hosts = [HOSTS[name] for name in found_hosts()]
    if not hosts:
        yield "error", "No agent was found.", "Install one, then run `handoff install`."
    any_set_up = any(os.path.exists(os.path.join(host.setup().folder, changes.SKILL)) for host in hosts)
    for host in hosts:
        try:
            yield _host(host, host.setup(), any_set_up)
            yield from _version(host, host.setup().tested)
        except (HandoffError, OSError, subprocess.TimeoutExpired) as error:
            yield "error", f"{host.title}: {error}", f"Mend that, then run `handoff install --host {host.name}`."


def _host(host: Host, place: setup.Setup, any_set_up: bool) -> Result:
    cure, wanted = f"Run `handoff install --host {host.name}`.", changes.installation(host)
    path, text, current = changes.current(place)
    if text and not place.comments and jsonc.blanked(text) != text:
        return "error", f"{host.title} skips a settings file that has comments.", f"Remove them from {path}."
    for name, off in place.off.items():
        if (value := jsonc.setting([path], *name.split("."))) is off or (isinstance(value, list) and off in value):
            return "error", f"{host.title} has handoff's hooks turned off.", f"Remove {name} from {path}."
    lines = changes.our_commands(current.get("hooks", {}).get(place.probe["hook_event_name"]))
    if not place.settings and wanted[0].old:
        lines = [setup.hook_line(host.name)]
    if not lines and any(key.startswith("handoff@") and on for key, on in current.get("enabledPlugins", {}).items()):
        return "ok", f"{host.title} runs handoff as a plugin.", ""
    if not lines:
        return "warning" if any_set_up else "error", f"{host.title} has no handoff hooks in {wanted[0].path}.", cure
    if failure := _probe(lines[0], place):
        return "error", f"{host.title}'s hook does not work: {failure}", cure
    if due := [change.path for change in wanted if change.old != change.new]:
        return "error", f"{host.title}: {due[0]} is incomplete or from another installation.", cure
    return "ok", f"{host.title}'s hook ran and answered.", place.advice


def _version(host: Host, tested: str) -> Iterator[Result]:
    if program := shutil.which(host.name):
        said = subprocess.run([program, "--version"], input=b"", capture_output=True, timeout=30, check=False).stdout
        found = re.search(r"\d+(\.\d+)+", said.decode(errors="replace"))
        if found and [*map(int, found[0].split("."))] < [*map(int, tested.split("."))]:
            yield "warning", f"{host.title} is {found[0]}, and handoff is tested with {tested}.", "Update it."


def _probe(line: str, place: setup.Setup) -> str:
    """Run the command as the host would, on a store of its own in which a note waits. "" if it tells of the note."""
    with tempfile.TemporaryDirectory() as folder:
        root = project.root_of(folder)
        env = {key: os.environ[key] for key in ("PATH", "HOME", "USERPROFILE", "SYSTEMROOT") if key in os.environ}
        with settings.Elsewhere(os.path.join(folder, "store")):
            stored, env["HANDOFF_HOME"] = notes.new(root), settings.home()
            stored.kind = "saved"
            contents.write(stored, Note())
        payload = json.dumps(place.probe | {"session_id": "doctor", "cwd": root}).encode()
        done = subprocess.run(line, shell=True, input=payload, env=env, capture_output=True, timeout=10, check=False)
    errors = clip(done.stderr[-300:].decode(errors="replace"), 300)
    return "" if stored.id.encode() in done.stdout else errors or "it gave no answer."


def _project(root: str) -> Iterator[Result]:
    if settings.hooks_disabled():
        yield "warning", "HANDOFF_DISABLE is set, so every hook is off.", "Unset it."
    if os.path.exists(projects.off_switch(root)):
        yield "warning", "The hooks are off for this project.", "Run `handoff config enabled true`."
    for name in INSTRUCTION_FILES:
        if os.path.isfile(path := os.path.join(root, name)):
            with open(path, "rb") as file:
                if (length := sum(1 for _ in file)) > LONG_INSTRUCTIONS:
                    cure = f"Cut it to {LONG_INSTRUCTIONS}; move the rest into files that it names."
                    yield "warning", f"{name} has {length} lines, all loaded into every session.", cure
    for stored in notes.on(root) if os.path.isdir(settings.home()) else ():
        try:
            stored.load()
        except HandoffError as error:
            yield "warning", str(error), "Its text is still there to read. Mend the line or delete the file."
