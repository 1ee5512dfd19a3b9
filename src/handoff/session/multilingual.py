"""Reversals in Japanese, Chinese, German, Spanish and French: an explicit cue, and a topic that one rule shares."""

import re
from collections.abc import Callable
from functools import cache

from handoff.session.cues import tags, tokens, unquoted

_HINTS = ("ルール", "規則", "规则", "规定", "regel", "regla", "règle", "可以", "もう", "jetzt", "wieder",
          "puedes", "permit", "peux", "pouvez", "autoris")  # fmt: skip
_CANCELS = (
    r"(?:ルール|規則)[はを]?もう?(?:不要|無効)|(?:ルール|規則)[はを]?(?:取り?消|撤回|廃止|解除|忘れて|なし|無し)"
    r"|(?:取消|撤销|撤回|忘掉).{0,30}(?:规则|規則|规定)|(?:规则|規則|规定)(?:作废|取消|不再适用)"
    r"|vergiss die regel|regel\b.{0,60}(?:gilt nicht mehr|ist aufgehoben)"
    r"|olv[ií]da(?:te de)? (?:la|esa) regla|regla\b.{0,60}ya no (?:se )?(?:aplica|vale)"
    r"|oubliez? (?:la|cette) règle|règle\b.{0,60}(?:ne s.applique plus|est annulée)"
)
_PERMITS = (
    r"现在可以|現在可以|以后可以|もう.{0,40}[てで]も?(?:いい|良い|大丈夫)|(?:jetzt|wieder) erlaubt"
    r"|darfst\b.{0,40}(?:jetzt|wieder)|(?:ya|ahora) (?:puedes|se permite)|(?:maintenant|désormais) autorisé"
    r"|(?:peux|pouvez) (?:maintenant|désormais|à nouveau)|(?:maintenant|désormais),? tu peux"
)
_DENIES = (
    r"ません|[さし]ない|ないで|(?:不要|不能|不会|不|别|没有?)(?:取消|撤|忘)|如果"
    r"|regel\b.{0,60}nicht(?! mehr)|\b(?:wenn|falls|si)\b"
)
_FORBIDS = r"不|别|禁|勿|ない|\b(?:nie|niemals|nicht|kein\w*|nunca|jamás|no|jamais|pas|never|not)\b"
_CHANGES = r"やっぱり|やはり|代わりに|还是|改用|改成|\b(?:doch|stattdessen|mejor|finalement|plutôt)\b"
# Leave for an outward act, or under a rule that says to ask, is for one time.
_GUARDED = (
    r"push|deploy|commit|merge|publi|despl|\bsub[aie]|pouss|déplo|lösch|borr|supprim|推送|部署|提交|发布|合并|删|除非|未经"
    r"|プッシュ|デプロイ|コミット|マージ|削除|勝手に|\b(?:ohne|außer|sin|salvo|sans|sauf|without|unless)\b"
)
_GLUE = (
    r"永远|绝对|始终|总是|必须|一定|不要|不再|禁止|现在|現在|以后|可以|之前|刚才|关于|那条|这条|规则|規則|规定|取消|撤销|撤回|忘掉"
    r"|作废|适用|使用|[请了的吧用使]|ルール|取り消|廃止|解除|絶対|今後|大丈夫|[必常忘良]"
)
_EMPTY = frozenset(
    "die der das den dem mit zum zur und ist sind regel vergiss gilt nicht mehr aufgehoben jetzt wieder erlaubt darfst "
    "immer nie niemals kein keine bitte verwende verwenden benutze benutzen nutze nutzen los las del una regla olvida "
    "olvídate esa sobre aplica vale ahora puedes permite nunca jamás siempre usa uses usar les des sur est règle cette "
    "oublie oubliez applique plus annulée peux pouvez maintenant désormais nouveau autorisé jamais toujours pas "
    "utilise utilisez utiliser never always use the".split()
)


def reversals(texts: list[str], binds: Callable[[str], bool]) -> dict[int, int]:
    taken: dict[int, int] = {}
    topic = cache(_topic)
    for at, text in enumerate(texts):
        if len(text) > 300 or not any(map(text.lower().__contains__, _HINTS)) or not (cue := _cue(text)):
            continue
        source = at
        if not topic(text):  # "That rule is withdrawn": the sentence beside it says which
            source += -1 if at and re.search(_CHANGES, texts[at - 1].lower()) else at + 1 < len(texts)
        named = topic(texts[source])
        near = range(max(0, at - 400), min(at, source))
        found = [n for n in near if not named.isdisjoint(topic(texts[n])) and n not in taken and binds(texts[n])]
        found = [n for n in found if _withdraws(cue, named, topic(texts[n]), texts[n].lower())]
        if len({texts[n] for n in found}) == 1:
            taken |= dict.fromkeys(found, source)
    return taken


def _cue(text: str) -> str:
    plain = unquoted(text).lower()
    cue = "cancel" if re.search(_CANCELS, plain) else "permit" if re.search(_PERMITS, plain) else ""
    if not cue or "?" in text or "？" in text or "once" in tags(tokens(plain), plain):
        return ""
    return "" if re.search(rf"吗|ますか|ですか|{_DENIES if cue == 'cancel' else _FORBIDS}", plain) else cue


def _withdraws(cue: str, named: set[str], topic: set[str], rule: str) -> bool:
    if cue == "permit":
        return named == topic and bool(re.search(_FORBIDS, rule)) and not re.search(_GUARDED, rule)
    return len(named & topic) / len(topic) >= (0.5 if named <= topic else 0.6)


def _topic(text: str) -> set[str]:
    """Roughly stemmed words, and pairs of characters where there are no spaces. Hiragana is mostly grammar."""
    found: set[str] = set()
    plain = re.sub(_GLUE, " ", text[:300].lower())
    for word in re.findall(r"[ァ-ー]+|[一-鿿]+|[0-9a-zß-ÿ_]+(?:[./][0-9a-z_]+)*", plain):
        if word >= "ァ":
            found.update(word[n : n + 2] for n in range(max(1, len(word) - 1)))
        elif len(word) > 2 and word not in _EMPTY:
            found.add(re.sub(r"(?<=...)(?:[aei]r|[ae]?[snz]|[ae])$", "", word).replace("qu", "c"))
    return found
