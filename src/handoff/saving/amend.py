"""The rules of the current line of work, and changes to them from the command line."""

import time

from handoff import clock
from handoff.errors import HandoffError
from handoff.note import markdown
from handoff.note.build import build
from handoff.note.carry import Carrier
from handoff.note.changes import RETIRED
from handoff.note.model import CARRIED, Item, Note
from handoff.note.text import wording
from handoff.saving import compose, save
from handoff.store import lookup, notes, sessions


class CurrentWork:
    """The latest work in a project: a note that waits, or else the session that is under way."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.stored, session = lookup.latest_work(root, *notes.UNTAKEN, lean=True)
        if self.stored:
            self.note, self.parent = markdown.parse(self.stored.text()), self.stored.parent
            self.session, self.host = self.stored.session, self.stored.host
        elif session:
            base = compose.written_by(session)
            occasion = compose.occasion_for(session, root, "", base)
            self.note, self.session, self.host = build(session, occasion), session.id, session.host
            self.parent = base.parent if base else occasion.parent.id if occasion.parent else ""

    def item(self, id: str) -> Item:
        found = next((item for _, item in self.note.items() if item.id == id.strip("[]").lower()), None)
        if found is None:
            raise HandoffError(f"There is no item {id}. `handoff rules` lists the rules.")
        return found

    def hops(self) -> dict[str, int]:
        """For each rule's text, how many earlier notes in a row held it."""
        hops = {rule.text: 0 for rule in self.note.get("Rules")}
        alive, stored = set(hops), notes.with_id(self.root, self.parent)
        for _ in range(100):
            if stored is None or not (alive := alive & {r.text for r in markdown.parse(stored.text()).get("Rules")}):
                break
            hops |= {text: hops[text] + 1 for text in alive}
            stored = notes.with_id(self.root, stored.parent)
        return hops

    def add(self, text: str) -> Item:
        today = clock.stamp(time.time())[:10]
        self._carrier().add_rule(text, today)
        rule = next(rule for rule in self.note.get("Rules") if wording(rule.text) == wording(text))
        record = sessions.find_or_new(self.session, self.root)
        record.added.append([rule.text, today, rule.id])
        record.retired.pop(rule.text, None)
        self._keep(record)
        return rule

    def retire(self, item: Item, reason: str) -> None:
        self._carrier().retire([f"{item.id}: {reason}"])
        self.note.add("State", Item(f"{RETIRED}{item.id} ({reason})."))
        record = sessions.find_or_new(self.session, self.root)
        record.retired[item.text] = [reason, clock.stamp(time.time())]
        self._keep(record)

    def _carrier(self) -> Carrier:
        """One that works on this note itself."""
        before = Note(sections={section: self.note.sections.pop(section, []) for section in CARRIED})
        return Carrier(self.note, before)

    def _keep(self, record: sessions.Record) -> None:
        """The session remembers the change for its later notes, and a waiting note is revised at once."""
        if record.id:
            record.save()
        self.store()

    def store(self) -> None:
        if self.stored:
            self.stored = save.revise(self.stored, markdown.render(self.note))
