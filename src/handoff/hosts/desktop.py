"""Claude's desktop app and Cowork, which run no hook of ours: a skill that writes the whole note for pasting."""

import io
import os
import zipfile

from handoff import HOW_TO_RECEIVE, MARKER, files
from handoff.hosts.setup import packaged, skill_text

FRONT = """---
name: handoff
description: Write this conversation's work as a short note to paste into a fresh one. Use when the user says \
"handoff", "hand this off", "wrap this up" or "save this for the next session".
---
"""
BY_HAND = packaged("skill/by-hand.md").format(marker=MARKER, how_to_receive=HOW_TO_RECEIVE)
PICKING_UP = f"**Picking up.** If the user pastes a note that starts with {MARKER}, follow its opening.\n"


def write_skill_zip(folder: str, profile: str) -> str:
    """Returns what to tell the user."""
    parts = [FRONT, BY_HAND, "".join(line for line in skill_text().splitlines(True) if line.startswith("    #"))]
    advice = "It holds no profile: write one with `handoff profile`, then make it again."
    if lines := [f"    - {line.strip().removeprefix('- ')}\n" for line in profile.split("\n") if line.strip()]:
        parts.append(f"Make this the first section of every note, unchanged:\n\n    ## Working with\n{''.join(lines)}")
        advice = "It holds your profile, so keep it out of git, and make it again when the profile changes."
    path, packed = os.path.join(folder, "handoff-skill.zip"), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("handoff/SKILL.md", "\n".join([*parts, PICKING_UP]))
    files.write_atomic(path, packed.getvalue())
    return f"Wrote {path}. Upload it as a skill in the settings of Claude's desktop app or Cowork.\n{advice}"
