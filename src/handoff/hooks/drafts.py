"""The agent's part: telling it where a draft goes, and finding the draft in a write or a reply."""

import os
import re

from handoff import CROWDED, MAKE_ROOM, files, settings
from handoff.hooks import deadline
from handoff.hosts import HOSTS
from handoff.hosts.hook import Answer, Hook
from handoff.session import phrases
from handoff.store.sessions import Request, State


def on_request(hook: Hook, state: State) -> Answer:
    """The user asked for a handoff."""
    from handoff.note.text import clip

    arguments = phrases.skill_arguments(hook.text) or phrases.plain(hook.text).partition("handoff")[2].strip()
    first, _, rest = clip(arguments, 500).partition(" ")
    asked = Request(rest, paste=True) if first.lower() == "paste" else Request(clip(arguments, 500))
    state.ask(Request(then="continue") if phrases.asks_to_save_and_continue(hook.text) else asked)
    return Answer(model=directions(state))


def directions(state: State) -> str:
    text = "handoff: to save a note, follow the handoff skill and "
    if HOSTS[state.host].draft_route == "reply":
        text += "put the draft in your reply, in a block fenced as ```handoff."
    else:
        files.make_folder(settings.path("drafts"))
        name = os.urandom(6).hex() + ("-paste" if state.current_request().paste else "")
        text += f"Write the draft to {settings.path('drafts', name)}.md ."
    last = state.last_note()
    if last and last.kept and last.file in state.saved:
        text += f" This session has saved before: add only what is new since. `handoff show {last.id}` has the ids."
    if last and last.kept > CROWDED:
        text += f" {MAKE_ROOM.format(last.kept)}"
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
        return saving.take(hook, state, os.path.basename(hook.path))
    answer = saving.take(hook, state, os.path.basename(hook.path), hook.text)  # plan mode would refuse the write
    answer.allow, answer.model = False, f"No file is needed in plan mode. {answer.model}"
    return answer


def on_reply(hook: Hook, state: State) -> Answer | None:
    """To say anything to the model here would prolong the turn, so we do only if it must act."""
    if not (drafts := fenced_drafts(hook.text)):
        return None
    deadline.extend()
    from handoff.hooks import saving

    answers = [saving.take(hook, state, f"reply {number}", draft) for number, draft in enumerate(drafts)]
    model = "" if hook.continued else "\n\n".join(answer.model for answer in answers if answer.model)
    if model and len(drafts) > 1:
        model += "\nStart each block with the title of its note."
    return Answer(model=model, user="\n".join(answer.user for answer in answers))


def fenced_drafts(reply: str, *, closed: bool = False) -> list[str]:
    """The blocks tagged handoff that have a heading. With `closed`, not one that is cut off."""
    _, *parts = re.split(r"(?im)^ *(`{3,}) ?handoff *$", reply.replace("\r\n", "\n"))
    ends = [(text, _end_of(text, fence)) for fence, text in zip(parts[::2], parts[1::2], strict=True)]
    drafts = [text[1:end] for text, end in ends if end or not closed]
    return [text for text in drafts if re.search(r"(?m)^ *(?:#+ |\*\*)", text)]


def _end_of(text: str, opening: str) -> int | None:
    """A draft may hold code blocks, so it runs to the last fence that can be its own."""
    end, inside = None, False
    for fence in re.finditer(rf"(?m)^ *{opening}`*+([^`\n]*)$", text):
        tagged = bool(fence[1].strip())
        if end and tagged and inside:  # no block opens within another, so the last fence did close the draft
            break
        end, inside = end if tagged or inside else fence.start(), not inside
    return end
