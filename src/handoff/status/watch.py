"""The signs of a stale session that are reliable enough to interrupt a person with.

The end-of-turn hook feeds this one turn at a time and stores its fields, so they hold no text of the user's, and
nothing here compiles a large pattern.
"""

from zlib import crc32

from msgspec import Struct

from handoff.note.text import clip, terms
from handoff.session import phrases
from handoff.session.events import PASTE_OPEN, Event, Reply, Said
from handoff.settings import Settings
from handoff.status import gauge

# Phrases as `phrases.plain` leaves them. Those in scripts without spaces are looked for anywhere.
REPEATING = (
    "i told you|i already told|i already said|i've already said|i've told you|i said|i asked you to|i asked you not|"
    "you keep|how many times|言ったよね|言ったはず|言いましたよね|何度も言|我说过|我說過|说了多少|말했잖"
).split("|")
UNMENDED = (
    "still no|still wrong|still broken|still fails|still failing|still not|still doesn't|still doesnt|still does not|"
    "still didn't|still didnt|still isn't|still the same|same error|wrong again|"
    "まだ直って|直ってない|还是不|還是不|还是报错|여전히 안"
).split("|")
OBJECTING = (
    "i meant|not what i|that's wrong|that is wrong|that's not right|違います|そうじゃな|不对|不對|你错了|아니야"
).split("|")
OPENERS = ("no", "nope", "wrong", "stop", "don't", "dont", "nein", "нет", "違う", "いや")
HARMLESS = ("no problem", "no worries", "no need", "no thanks", "no rush", "no idea", "don't worry", "don't know")
VAGUE = terms(
    "use using make want like need work working thing again still instead think mean meant told already stop wrong "
    "nope what why how all now just let get didn didnt doesn doesnt dont isn should change file code keep same m ve"
)
MEMORY = 12  # prompts after which a correction is about something else
NEARBY = 2  # prompts within which "still broken" needs no subject


class Correction(Struct):
    prompt: int
    matter: set[int]  # hashes of its words, too short to tell a word from
    times: int


class Watch(Struct):
    prompts: int = 0
    noted: int = 0  # the prompt at which a note was last saved
    asked: bool = False  # the last reply ended on a question, which "no" merely answers
    corrections: list[Correction] = []
    shown: set[str] = set()

    def add_events(self, events: list[Event]) -> None:
        for event in events:
            if type(event) is Reply:
                self.asked = any(mark in event.text[-200:] for mark in "?？")
            elif type(event) is Said and event.channel != "answer":
                self.prompts += 1
                if phrases.asks_to_save(event.text):
                    self.noted = self.prompts
                self.corrections = [old for old in self.corrections if self.prompts - old.prompt <= MEMORY]
                self._correct(typed(event.text))
                self.asked = False

    def _correct(self, text: str) -> None:
        plain = phrases.plain(text)
        unmended = has_phrase(plain[:80], UNMENDED)
        opens = plain.partition(" ")[0] in OPENERS and not plain.startswith(HARMLESS) and not self.asked
        if not (unmended or opens or has_phrase(plain[:80], REPEATING + OBJECTING)):
            return
        matter = {crc32(term.encode(errors="replace")) & 0xFFFF for term in terms(clip(text, 300)) - VAGUE}
        bare = unmended and (len(matter) <= 2 or has_phrase(plain[:12], UNMENDED))
        same = [
            old.times
            for old in self.corrections
            if _overlap(matter, old.matter) or (bare and self.prompts - old.prompt <= NEARBY)
        ]
        self.corrections.append(Correction(self.prompts, matter, max(same, default=0) + 1))

    def signs(self, tokens: int, point: int, settings: Settings, since: int = 0) -> dict[str, str]:
        """What holds now, most telling first. Corrections count if the last of them came after prompt `since`."""
        found = {}
        times = max((old.times for old in self.corrections if old.prompt > since), default=0)
        if 0 < settings.nudge_corrections <= times:
            often = "twice" if times == 2 else f"{times} times"
            found["corrections"] = f"you have corrected the agent {often} on one matter"
        if gauge.is_large(tokens, point, settings):
            near = gauge.is_near(tokens, point, settings)  # far from it, the cost is the reason and not the limit
            found["context"] = f"the context holds {gauge.fullness(tokens, point if near else 0)}"
        if 0 < settings.nudge_prompts <= self.prompts - self.noted:
            found["prompts"] = f"{self.prompts - self.noted} prompts have gone by without a note"
        return found

    def nudge(self, tokens: int, point: int, settings: Settings, since: int, *, can_clear: bool = False) -> str:
        """One line for a sign that has not had one. Whoever has just saved a note needs none."""
        for name, sign in self.signs(tokens, point, settings, since).items():
            if name not in self.shown and not 0 < self.noted == self.prompts:
                self.shown.add(name)
                how = '"handoff and continue"' if can_clear else '"handoff" and /clear'
                return f"{sign}. {ADVICE[name].format(how)}"
        return ""


ADVICE = {
    "corrections": "If it is going in circles, say {} to try again with a clean context.",
    "context": "Every message carries all of it. At the next break, say {}.",
    "prompts": 'At the next break, say "handoff" to save what was decided.',
}


def typed(text: str) -> str:
    """The start of a prompt, before anything pasted."""
    return text[:2000].partition(PASTE_OPEN)[0].partition("```")[0].strip().partition("\n")[0]


def has_phrase(plain: str, wanted: list[str]) -> bool:
    return any(not phrase.isascii() or f" {phrase} " in f" {plain} " for phrase in filter(plain.__contains__, wanted))


def _overlap(one: set[int], other: set[int]) -> bool:
    shared, fewest = len(one & other), min(len(one), len(other))
    return shared >= max(1 if fewest <= 3 else 2, fewest / 3)
