"""The agent's part: telling it where a draft goes, taking the draft in, and answering with what to mend."""

from __future__ import annotations

import os

from handoff import files, settings
from handoff.delivery import boundary
from handoff.errors import HandoffError
from handoff.hosts import HOSTS
from handoff.hosts.hook import Answer, Hook
from handoff.store import notes, sessions
from handoff.store.sessions import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handoff.checks.report import Finding
    from handoff.note.build import Occasion
    from handoff.session.events import Session

WRITTEN = "written by the agent at the user's request, and checked against the transcript"


def begin(arguments: str, record: Record) -> Answer:
    """The user asked for a handoff."""
    from handoff.note.text import clip

    first, _, rest = arguments.strip().partition(" ")
    record.paste = first.lower() == "paste"
    record.goal = clip(rest if record.paste else arguments, 500)
    return _directions(record)


def _directions(record: Record) -> Answer:
    if HOSTS[record.host].draft_route == "reply":
        return Answer(
            model="handoff: follow the handoff skill. Put the draft in your reply, in a block fenced as ```handoff."
        )
    files.make_folder(settings.path("drafts"))
    path = settings.path("drafts", f"{os.urandom(6).hex()}.md")
    return Answer(model=f"handoff: to save a note, follow the handoff skill and Write the draft to {path}")


def on_tool(hook: Hook, record: Record) -> Answer:
    if hook.moment == "skill":
        if hook.text.lower().split()[:1] == ["paste"]:  # the model's other arguments are not the user's goal
            record.paste = True
            record.save()
        return _directions(record)
    if hook.moment == "after-write":
        return _take_file(hook.path, record)
    if not (hook.read_only and hook.text):
        files.make_folder(settings.path("drafts"))
        return Answer(allow=True)
    answer = _take(
        hook.text, os.path.basename(hook.path), record
    )  # plan mode would refuse the write, so the draft is taken from the call
    answer.allow = False
    answer.model = f"No file is needed in plan mode. {answer.model}"
    return answer


def _take_file(path: str, record: Record) -> Answer:
    """The file may hold secrets, so it goes; if the save fails, it stays without them."""
    from handoff.note.text import safe

    draft = files.read_text(path)
    files.write_atomic(path, safe(draft), durable=False)
    answer = _take(draft, os.path.basename(path), record)
    files.remove(path)
    return answer


def on_reply(hook: Hook, record: Record) -> Answer | None:
    """Drafts in a reply. To say anything to the model here would prolong the turn, so we do only if it must act."""
    answers = [
        _take(draft, os.urandom(4).hex(), sessions.find(record.id) or record, in_reply=True)
        for draft in _fenced_drafts(hook.text)
    ]
    model = "" if hook.continued else "\n\n".join(answer.model for answer in answers if answer.model)
    return Answer(model=model, user="\n".join(answer.user for answer in answers)) if answers else None


def _fenced_drafts(reply: str) -> list[str]:
    """A draft may hold code blocks of its own, so it runs to the last closing fence before the next draft."""
    drafts: list[list[str]] = []
    for line in reply.replace("\r\n", "\n").split("\n"):
        if line.strip().startswith("```") and line.strip().lstrip("`") == "handoff":
            drafts.append([])
        elif drafts:
            drafts[-1].append(line)
    ends = [
        max((n for n, line in enumerate(lines) if line.strip()[:3] == "```" and not line.strip(" `")), default=None)
        for lines in drafts
    ]
    texts = ["\n".join(lines[:end]) for lines, end in zip(drafts, ends, strict=True)]
    return [text for text in texts if "## " in text]


def _take(draft: str, name: str, record: Record, *, in_reply: bool = False) -> Answer:
    from handoff.delivery import capture
    from handoff.note import promoted
    from handoff.note.text import clip, counted
    from handoff.saving import save
    from handoff.session.events import Session

    session = capture.read(record) or Session(record.host, "", record.id)
    occasion, base, findings = save.from_draft(session, record.root, WRITTEN, draft)
    occasion.goal = record.goal
    if record.paste or _pastes_by_default():
        return _paste(session, occasion, record)
    stored = notes.new(record.root)
    stored.kind, stored.draft = "written", name
    if record.mending and in_reply and (last := notes.at(record.root, "".join(record.saved[-1:]))):
        stored.draft = last.draft if len(record.saved) == 1 else name  # a mended draft may have a new title
    record.save()
    note = save.save(session, occasion, stored, base)
    record = sessions.find_or_new(record.id)
    errors = sum(finding.level == "error" for finding in findings)
    mend = bool(errors if in_reply else findings) and not record.mending
    user = f'handoff: saved "{stored.title}" ({stored.id}) with {counted(len(note.get("Rules")), "rule")} of yours.'
    for rule in occasion.parent.get("Rules") if occasion.parent else ():
        if all(rule.text != kept.text for kept in note.get("Rules")) and not promoted.files_with(
            record.root, rule.text
        ):
            user += f' No longer in force: "{clip(rule.text, 80)}" (`handoff rules add` brings it back).'
    if errors:
        user += f" The check found {counted(errors, 'error')}" + (
            ", for the agent to mend." if mend else ", marked in the note."
        )
    if not (errors and mend):
        user += " Clear or close this session, and the next one gets it."
    if mend:
        record.mending = True
        record.save()
        again = "in a ```handoff block" if in_reply else "to the same path with Write"
        model = (
            f"handoff: the note is saved. Mend these once, if they are right, and send the whole draft again {again}:"
        )
        return Answer(model=f"{model}\n{_listed(findings)}", user=user)
    return Answer(model="" if in_reply else "handoff: the note is saved. Tell the user so in one line.", user=user)


def _pastes_by_default() -> bool:
    try:
        return settings.load().mode == "paste"
    except HandoffError as error:  # a typing error in the settings must not cost the note
        boundary.log(str(error))
        return False


def _paste(session: Session, occasion: Occasion, record: Record) -> Answer:
    from handoff.note.build import build
    from handoff.note.text import fenced
    from handoff.saving import compose
    from handoff.store import index

    text = compose.for_delivery(build(session, occasion), compose.whole_brief(session), written=True)
    sessions.forget(record.id)
    for stored in notes.loaded(notes.on(record.root, *notes.UNTAKEN, "replaced")):
        if stored.session == record.id:
            files.remove(stored.path)
    index.drop(record.root, session_id=record.id)
    record.goal = ""
    record.save()
    ask = "handoff: show the user this block unchanged, then ask only whether anything is wrong or missing."
    return Answer(
        model=f"{ask}\n\n{fenced(text, 'markdown')}", user="handoff: the note is for pasting; nothing was stored."
    )


def _listed(findings: list[Finding]) -> str:
    worst = sorted(findings, key=lambda finding: finding.level != "error")[:12]
    return "\n".join(f"- line {finding.line}, {finding.level}: {finding.message[:400]}" for finding in worst)
