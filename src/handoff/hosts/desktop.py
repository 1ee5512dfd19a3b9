"""Claude's desktop app and Cowork, which run no hook of ours: a skill that writes the whole note for pasting."""

import io
import os
import re
import zipfile

from handoff import HOW_TO_RECEIVE, MARKER, files
from handoff.hosts.setup import skill_text

FRONT = """---
name: handoff
description: Write this conversation's work as a short note to paste into a fresh one. Use when the user says \
"handoff", "hand this off", "wrap this up" or "save this for the next session".
---
"""
BY_HAND = f"""Write the whole note yourself, for a reader that knows nothing of this conversation. Nothing is stored, so
never say that it is saved. Reply with the note in one fenced block tagged `markdown`, with a longer fence than any
inside it. After the block, ask only: "Is anything wrong or missing?"

- The block's first line is {MARKER}. Then come the title, today's date, and this paragraph, unchanged:

  {HOW_TO_RECEIVE}

- Under `## Rules`, give each of the user's standing rules and corrections word for word, as `- “their words” (user)`.
  Never paraphrase one, and add none of your own.
- If this conversation began with such a note, copy its rules, decisions, dead ends and open questions unchanged,
  unless the user has lifted or settled them. Copy `## Their rules` too: those are someone else's, and stay so.
- Claim only what you saw. Never say that checks pass, or that the user approved or decided something, unless it
  happened. A go-ahead that was used is history. Besides the rules, aim at 500 words.
"""
PICKING_UP = f"**Picking up.** If the user pastes a note that starts with {MARKER}, follow its opening.\n"
NEEDS_CODE = r"## Retired|Items with an id|two drafts|the hook"


def paste_only_skill(profile: str) -> str:
    guide = skill_text().partition("Use these headings")
    entries = re.split(r"\n(?=- |    #|\n)", guide[1] + guide[2].partition("**Picking up")[0].rstrip())
    parts = [FRONT, BY_HAND, "\n".join(entry for entry in entries if not re.search(NEEDS_CODE, entry)) + "\n"]
    if lines := [line.strip().removeprefix("- ") for line in profile.split("\n") if line.strip()]:
        listed = "".join(f"    - {line}\n" for line in lines)
        parts.append(f"Make this the first section of every note, unchanged:\n\n    ## Working with\n{listed}")
    return "\n".join([*parts, PICKING_UP])


def write_skill_zip(folder: str, profile: str) -> str:
    """Returns what to tell the user."""
    path, packed = os.path.join(folder, "handoff-skill.zip"), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("handoff/SKILL.md", paste_only_skill(profile))
    files.write_atomic(path, packed.getvalue())
    advice = (
        "It holds your profile, so keep it out of git, and make it again when the profile changes."
        if profile.strip()
        else "It holds no profile: write one with `handoff profile`, then make it again."
    )
    return f"Wrote {path}. Upload it as a skill in the settings of Claude's desktop app or Cowork.\n{advice}"
