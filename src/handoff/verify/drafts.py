"""Checking a draft before it is merged. Only what is certain is a finding, and no line is judged by its wording."""

import re
from itertools import takewhile

from msgspec.structs import replace

from handoff.note import ledger, render
from handoff.note.draft import Draft
from handoff.note.model import BINDING, KEPT, Item, Note
from handoff.note.observed import Observed
from handoff.note.said import unquoted
from handoff.note.text import code, wording
from handoff.session import shell
from handoff.session.steps import step_of
from handoff.verify.citations import Words, fold, quotations
from handoff.verify.findings import Finding

UNKNOWN = "Only an id that the note has replaces or retires an item"


def vet(draft: Draft, note: Note, *, from_summary: bool = False, amends: bool = False) -> list[Finding]:
    """Put the user's sentences into the draft, and take out of it each change that their words do not allow.

    A draft `from_summary` was written without the newest messages, so it grants nothing and ends no rule or limit.
    """
    vetting = _Vetting(note, from_summary, amends)
    draft.retired = [item for item in draft.retired if not draft.new_work and vetting.may_retire(item)]
    given, draft.sections = draft.sections, {}
    for section, items in given.items():
        for item in items:
            if home := vetting.place(section, item, len(items)) if section in KEPT else section:
                draft.sections.setdefault(home, []).append(item)
    return vetting.findings


def omissions(note: Note) -> list[Finding]:
    """What the newest draft, as merged, should have said."""
    own = [(section, item) for section, item in note.items() if item.draft == note.drafts]
    found = unnamed_failures("\n".join(item.text for _, item in own), note.observed, only_last=True)
    if all(section != "Next" for section, _ in own):
        found.append(Finding("no-next-step", "error", 1, "There is no next step. Add `## Next` with the first action."))
    return found


def unnamed_failures(text: str, observed: Observed, *, only_last: bool = False) -> list[Finding]:
    """Failing checks whose command and tests the text does not name. It is an error for the last to run."""
    found, written = [], fold(text)
    for check in observed.checks:
        last = check is observed.checks[-1] and not check.earlier
        tests = [name.rpartition("::")[2].partition("[")[0] for name in check.failing]
        names = [check.command, *tests, *_programs(check.command)]
        named = any(fold(name) in written for name in names if fold(name))
        if check.outcome == "failed" and (last or not only_last) and not named:
            message = f"{code(check.command)} failed when it last ran. Name it, or a test that fails, under State."
            found.append(Finding("omitted-failure", "error" if last else "warning", 1, message))
    return found


def _programs(line: str) -> list[str]:
    """How a writer names each check in a command line: "pytest", "npm test" or "mise run lint"."""
    checks = {step.tool: command.words for command in shell.parse(line) if (step := step_of(command))}
    return [*checks, *(" ".join(takewhile(re.compile(r"\w[\w:-]*").fullmatch, words)) for words in checks.values())]


class _Vetting:
    def __init__(self, note: Note, from_summary: bool, amends: bool) -> None:
        self.note, self.kept, self.last_ids = note, note.kept(), dict(note.last_ids)
        self.words, self.from_summary, self.amends = Words(note.said), from_summary, amends
        self.replaced: set[str] = set()
        self.findings: list[Finding] = []

    def may_retire(self, item: Item) -> bool:
        if item.id in self.kept:
            return self._may_end(item)
        if not item.id or int(item.id[1:]) > self.last_ids.get(item.id[0], 0):  # else it has gone already
            self._report("unknown-id", item, f"{UNKNOWN}: {code(item.id or item.text, 60)}.")
        return False

    def place(self, section: str, item: Item, beside: int) -> str:
        """The section in which a kept line stands, or "" if it is refused or changes nothing."""
        self._check_id(section, item, beside)
        binding, line = section in ("Rules", "Approval"), item.text
        if binding and (copied := self._copied(section, item)):
            item.id, item.text, item.kind = copied.id, copied.text, copied.kind
        elif cited := binding and self.words.cited_by(line):
            item.text, item.quote, item.at = cited.wording, cited.quote, cited.at
            item.about = cited.about if item.kind == "may" or len(cited.quote) < 40 else ""
        was_in, old = self.kept.get(item.id, ("", None))
        if old and (was_in, wording(old.text), old.kind) == (section, wording(item.text), item.kind):
            item.quote, item.about, item.at = old.quote, old.about, old.at
            return section if old.kind == "may" and not self.from_summary else ""
        if (item.kind == "may" and self.from_summary) or (old and not self._may_end(replace(item, text=line))):
            return ""
        if not item.quote and (section == "Rules" or item.kind == "may"):
            return self._uncited(section, item, old)
        item.id = item.id or (self._mended(section, item) if item.quote and self.amends else "")
        return section

    def _check_id(self, section: str, item: Item, beside: int) -> None:
        """An id stays only on the first line that has it, so that an item can be split in two."""
        id, item.id = item.id, item.id if item.id in self.kept and item.id not in self.replaced else ""
        self.replaced.add(id)
        if id and id not in self.kept and id[0] != KEPT[section]:  # it may be a label, such as [x86]
            item.text = f"({id}) {item.text}"
        # A writer that numbers its new lines in sequence means no other item.
        if id and id not in self.kept and not 0 < int(id[1:]) - self.last_ids.get(id[0], 0) <= beside:
            self._report("unknown-id", item, f"{UNKNOWN}, so the line with [{id}] was added as a new one.")

    def _copied(self, section: str, item: Item) -> Item | None:
        """The item whose line this is, as the note shows it. Its sentence may have left the stored words since."""
        shown = {wording(unquoted(render.words(section, old))): old for old in self.note.get(section)}
        old = shown.get(wording(render.words(section, item)))
        return old if old and item.id in ("", old.id) else None

    def _mended(self, section: str, item: Item) -> str:
        """The id of the line that this save could not cite, if the writer sends it again without that id."""
        for old in self.note.get("Approach" if section == "Rules" else section):
            end = next((start for start, _ in quotations(old.text)), None)
            uncited = old.draft == self.note.drafts and not old.quote and bool(old.kind) == bool(item.kind)
            if uncited and wording(old.text[:end].rstrip(" :,;(—–-")) == wording(item.text):
                return old.id
        return ""

    def _uncited(self, section: str, item: Item, old: Item | None) -> str:
        if old and old.kind == "unconfirmed" and section == "Rules":  # reworded, and still a guess
            item.kind, item.quote = "unconfirmed", old.quote
            return section
        if section == "Rules" and not old and ledger.identical(self.note, section, item):
            return ""  # a repeat of a rule that stands
        home = "Approach" if section == "Rules" else section
        item.kind, item.text = "unproven" if item.kind else "", unquoted(item.text)
        twin = ledger.identical(self.note, home, item)
        item.id = item.id or (twin.id if twin else ledger.new_id(self.note, home))
        missed = "The quotation is not in what the user typed" if quotations(item.text) else "It quotes no words"
        effect = "stands under Approach as your observation" if section == "Rules" else "grants nothing"
        cure = f'send it again under {section}, starting with [{item.id}] and ending with their "exact words"'
        self._report("false-quote", item, f"{missed}, so the line {effect}. If the user did say it, {cure}.")
        return home

    def _may_end(self, line: Item) -> bool:
        """A rule or a limit ends only on words that the user said after it."""
        section, old = self.kept[line.id]
        if section not in BINDING or old.kind in (*ledger.PASSING, "observed"):
            return True
        if self.from_summary:
            return False
        cited = self.words.cited_by(line.text)
        if old.kind == "unconfirmed" or (cited and cited.at > old.at and cited.quote != old.quote):
            return True
        message = f"[{old.id}] stays: to replace or retire it, quote the words with which the user changed it later."
        self._report("false-quote", line, message)
        return False

    def _report(self, rule: str, item: Item, message: str) -> None:
        self.findings.append(Finding(rule, "error", item.line, message))
