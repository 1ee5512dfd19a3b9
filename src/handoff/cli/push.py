import click

from handoff import files
from handoff.cli.export import profile_option, said_option
from handoff.cli.terminal import agreed, json_option, note_argument, print_json
from handoff.sharing import remote
from handoff.sharing.exporting import export
from handoff.store import lookup

remote_option = click.option("--remote", "remote_name", metavar="NAME", help="[default: the branch's own, or origin]")


@click.command()
@note_argument
@remote_option
@profile_option
@said_option
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@json_option
def command(
    note: str | None, remote_name: str | None, with_profile: bool, with_said: bool, yes: bool, as_json: bool
) -> None:
    """Send a note's exported form to the project's git remote, on a ref of its own. No branch or file changes."""
    root = lookup.here()
    name, made = remote.choose(root, remote_name), export(note, with_profile, with_said)
    ref = remote.REFS + files.digest(ascii(made.identity))
    leaving = f"The text above goes to {name} ({remote.address(root, name)}), in a commit under your git identity."
    click.echo("\n".join([made.text, *made.warnings, f"{leaving} Whoever can read that can read it."]), err=as_json)
    if not (yes or agreed("Send it?")):
        click.echo("Nothing was sent. --yes sends it without asking.", err=True)
        raise SystemExit(1)
    remote.send(root, name, ref, made.text)
    undo = f"git push {name} --delete {ref}"
    if as_json:
        print_json({"remote": name, "ref": ref, "delete": undo, "note": made.text, "warnings": made.warnings})
    else:
        click.echo(f"Pushed. `handoff pull` in another clone takes it in. To delete it: {undo}")
