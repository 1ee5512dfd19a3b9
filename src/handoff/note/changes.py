"""How the carried items differ between a note and its parent."""

from handoff.note.model import Note

RETIRED = "Retired, no longer in force: "


def changes(parent: Note, note: Note) -> dict[str, list[str]]:
    old, new = ({item.id: item.text for _, item in each.items() if item.id} for each in (parent, note))
    reasons = [item.text.removeprefix(RETIRED) for item in note.get("State") if item.text.startswith(RETIRED)]

    def why(id: str) -> str:
        entries = (entry.partition(" (") for line in reasons for entry in line.removesuffix(").").split("); "))
        return next((f" ({reason})" for ids, _, reason in entries if {id, "all"} & set(ids.split(", "))), "")

    return {
        "added": [f"[{id}] {text}" for id, text in new.items() if id not in old],
        "changed": [f"[{id}] {old[id]} -> {text}" for id, text in new.items() if old.get(id, text) != text],
        "retired": [f"[{id}] {text}{why(id)}" for id, text in old.items() if id not in new],
    }
