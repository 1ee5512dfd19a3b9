"""The agent's part: telling it where a draft goes, and finding the draft in a write or a reply."""

import os

from handoff import CROWDED, files, settings
from handoff.hooks import deadline
from handoff.hosts import HOSTS
from handoff.hosts.hook import Answer, Hook
from handoff.session import phrases
from handoff.store.sessions import Request, State


def on_request(hook: Hook, state: State) -> Answer:
    """The user asked for a handoff."""
    if phrases.asks_to_save_and_continue(hook.text):
        state.ask(Request(then="continue"))
        return Answer(model=directions(state))
    from handoff.note.text import clip

    arguments = phrases.skill_arguments(hook.text) or phrases.plain(hook.text).partition("handoff")[2].strip()
    first, _, rest = arguments.partition(" ")
    paste = first.lower() == "paste"
    state.ask(Request(clip(rest if paste else arguments, 500), paste))
    return Answer(model=directions(state))


def directions(state: State) -> str:
    text = "handoff: to save a note, follow the handoff skill and "
    if HOSTS[state.host].draft_route == "reply":
        text += "put the draft in your reply, in a block fenced as ```handoff."
    else:
        files.make_folder(settings.path("drafts"))
        name = os.urandom(6).hex() + "-paste" * state.current_request().paste
        text += f"Write the draft to {settings.path('drafts', name)}.md ."
    own = state.own_notes()
    last = own[-1] if own else state.note(state.received)
    if own and last and last.kept:
        text += f" This session has saved before: add only what is new since. `handoff show {last.id}` has the ids."
    if last and last.kept > CROWDED:
        text += f" The kept items take {last.kept:,} characters: merge or retire some."
    return text


def on_tool(hook: Hook, state: State) -> Answer:
    if hook.moment == "skill":
        state.load_skill(paste=hook.text.lower().split()[:1] == ["paste"])  # its other arguments are not the user's
        return Answer(model=directions(state))
    if hook.moment == "before-write" and not (hook.read_only and hook.text):
        files.make_folder(settings.path("drafts"))
        return Answer(allow=True)
    deadline.extend()
    from handoff.hooks import saving

    if hook.moment == "after-write":
        return saving.from_file(hook, state)
    answer = saving.from_text(hook.text, os.path.basename(hook.path), hook, state)  # plan mode would refuse the write
    answer.allow, answer.model = False, f"No file is needed in plan mode. {answer.model}"
    return answer


def on_reply(hook: Hook, state: State) -> Answer | None:
    """To say anything to the model here would prolong the turn, so we do only if it must act."""
    deadline.extend()
    from handoff.hooks import saving

    drafts = fenced_drafts(hook.text)
    answers = [saving.from_text(draft, f"reply {number}", hook, state) for number, draft in enumerate(drafts)]
    model = "" if hook.continued else "\n\n".join(answer.model for answer in answers if answer.model)
    return Answer(model=model, user="\n".join(answer.user for answer in answers)) if answers else None


def fenced_drafts(reply: str) -> list[str]:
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
