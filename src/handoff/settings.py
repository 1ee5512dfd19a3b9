"""Where handoff keeps its files, and the user's settings."""

import os
import sys

from handoff.errors import HandoffError
from handoff.files import read_text


class Settings:
    """The defaults. `settings.toml` in the store overrides them by name."""

    mode = "auto"  # or "paste"
    hands_off = False  # save and clear by itself when the context is large
    compaction_drafts = True  # ask the summary of each compaction for a draft
    require_cold_read = False
    nudges = True
    nudge_context_percent = 80  # of the point where the host compacts
    nudge_context_tokens = 250_000  # whatever that point is
    nudge_prompts = 60
    nudge_corrections = 2


def home() -> str:
    if chosen := os.environ.get("HANDOFF_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        base = "~/Library/Application Support"
    else:
        base = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    return os.path.abspath(os.path.join(os.path.expanduser(base), "handoff"))


def path(*parts: str) -> str:
    return os.path.join(home(), *parts)


def hooks_disabled() -> bool:
    return os.environ.get("HANDOFF_DISABLE", "0") not in ("", "0")


def defaults() -> dict[str, object]:
    return {name: value for name, value in vars(Settings).items() if name[0] != "_"}


def load() -> Settings:
    file = path("settings.toml")
    return parse(read_text(file), file) if os.path.isfile(file) else Settings()


def parse(text: str, name: str) -> Settings:
    import tomllib

    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise HandoffError(f"{name} is not valid TOML: {error}") from None
    settings, known = Settings(), defaults()
    for given, value in table.items():
        key = given.lower().replace("-", "_")
        if key not in known:
            raise HandoffError(f"{name}: there is no setting {given!r}. The settings are {', '.join(known)}.")
        if type(value) is not type(known[key]):
            raise HandoffError(f"{name}: {given} takes a value like {str(known[key]).lower()}, not {value!r}.")
        setattr(settings, key, value.lower() if isinstance(value, str) else value)
    if settings.mode not in ("auto", "paste"):
        raise HandoffError(f'{name}: mode is "auto" or "paste", not {settings.mode!r}.')
    return settings


def profile() -> str:
    file = path("profile.md")
    return read_text(file).strip() if os.path.isfile(file) else ""


class Elsewhere:
    """Within a `with` block, use another store."""

    def __init__(self, folder: str) -> None:
        self.folder, self.before = folder, os.environ.get("HANDOFF_HOME", "")

    def __enter__(self) -> None:
        os.environ["HANDOFF_HOME"] = self.folder

    def __exit__(self, *error: object) -> None:
        os.environ["HANDOFF_HOME"] = self.before
