"""Passing each hook to the file for its moment, with the session's state."""

import os

from handoff import project, settings
from handoff.hooks.log import log
from handoff.hosts import HOSTS
from handoff.hosts.hook import Answer, Hook
from handoff.store import projects, sessions
from handoff.store.sessions import State


def respond(hook: Hook) -> Answer | None:
    if hook.moment in ("before-write", "after-write") and not is_draft(hook.path):
        return None
    root = project.session_root(hook.launch_folder, hook.folder)
    if os.path.exists(projects.off_switch(root)):
        return None
    if hook.part == "2":
        from handoff.hooks.parts import second_part

        return second_part(hook)
    state = sessions.find_or_new(hook.session)
    if not state.host:
        # With no start hook seen, the session may have been under way before handoff was installed.
        fresh = hook.moment == "prompt" and not state.saved and not HOSTS[hook.host].context_tokens(hook.transcript)
        state.meet(hook.host, hook.terminal, attended=hook.attended, fresh=fresh)
    state.move_to(root, hook.transcript)
    try:
        return _answer(hook, state)
    finally:
        try:
            state.store()
            projects.register(root)
        except OSError as error:  # a note that is claimed must still go out, and a failed save must still be told
            log(f"the session's state was not stored: {error}")


def _answer(hook: Hook, state: State) -> Answer | None:
    match hook.moment:
        case "start" if hook.cause != "compact":
            from handoff.hooks.start import on_start

            return on_start(hook, state)
        case "prompt":
            from handoff.hooks.prompt import on_prompt

            return on_prompt(hook, state)
        case "skill" | "before-write" | "after-write":
            from handoff.hooks.drafts import on_tool

            return on_tool(hook, state)
        case "stop" | "idle":
            from handoff.hooks.stop import on_turn_end

            return on_turn_end(hook, state)
        case "before-compact" | "summary" | "start":
            from handoff.hooks.compaction import on_compaction

            return on_compaction(hook, state)
        case "end" | "failure":
            from handoff.hooks.end import on_end

            return on_end(hook, state)


def is_draft(path: str) -> bool:
    """By the resolved path, so that neither `..` nor a link leads the one allowed write elsewhere."""
    if not path.lower().endswith(".md") or "drafts" not in path.lower():
        return False
    folders = os.path.dirname(os.path.realpath(path)), os.path.join(os.path.realpath(settings.home()), "drafts")
    return os.path.normcase(folders[0]) == os.path.normcase(folders[1])
