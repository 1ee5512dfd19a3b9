"""Classes of words that help to rank the user's sentences, in a table: a pattern this size is too slow to compile."""

from itertools import pairwise

# Phrases have at most three words, in lower case and without apostrophes. "_" joins the words of one.
_SPACED = {
    "binding": "never always do_not dont you_cant you_shouldnt must mustnt shall from_now_on from_here_on "
    "going_forward in_future henceforth as_a_rule at_all_times next_time banned forbidden not_allowed off_limits "
    "mandatory our_convention our_policy nunca siempre sempre jamás jamais toujours immer niemals nie никогда всегда "
    "désormais dorénavant ab_jetzt künftig de_ahora_en prohibido proibido interdit verboten запрещено evita evite "
    "évite vermeide избегай no_uses não_use nutilise не_используй",
    "scope": "this_repo this_project this_codebase everywhere anywhere whenever every_time each_time by_default",
    "should": "should shouldnt have_to has_to need_to needs_to needs need require requires ought belong belongs",
    "propose": "can_we could_we lets let_us we_should we_could we_can we_need how_about what_if",
    "choose": "go_with going_with switch_to stick_with stick_to settle_on decided decision lets_use well_use will_use "
    "lets_keep opt_for chose ruled_out dead_end not_an_option abandon vamos_a_usar wir_nehmen будем_использовать",
    "wish": "i_want id_like i_would i_prefer id_prefer id_rather i_like would_be we_want i_need dont_want dont_like "
    "i_hate id_love fine quiero prefiero quero prefiro je_veux je_préfère ich_möchte ich_will хочу",
    "correct": "no nope nah actually instead rather i_meant i_mean i_said revert undo wrong but still anymore",
    "negation": "not dont doesnt isnt never no without cant shouldnt wont nicht kein pas não не нет",
    "opinion": "i_think i_feel i_believe i_guess i_reckon imo",
    "only": "only just exactly keep keeping same stays stay",
}
# Scripts without spaces between words are searched for these as they stand.
_UNSPACED = {
    "binding": "今後は 今後、 今後も これからは 以降は 次から 以后 以後は 今后 从现在 從現在 앞으로 이제부터 禁止 "
    "厳禁 严禁 嚴禁 不允许 不允許 てはいけ てはなら 금지 必ず 常に 絶対 決して 毎回 いつも 一律 始终 始終 永远 永遠 "
    "总是 每次 务必 務必 必须 必須 一定要 绝对 统一 統一 所有 すべて 全て 勝手に 항상 절대 반드시 매번 모든 ないで "
    "ないこと ないよう 不要用 不要使用 不要再 不要修改 不要改 不要直接 不要自 不要提交 不要在 不要添加 不要删 不要动 "
    "不许 别用 别再 别动 请勿 切勿 永远不要 绝对不要 지_마 지마 지_말",
    "choose": "にします にしましょう で行き でいき を採用 决定 決定 就用 改用 采用 로_하자 로_결정",
    "wish": "たい ほしい 欲しい 希望 我想 想要 싶",
    "should": "べき 必要 应该 應該 需要 해야",
    "correct": "違う ではなく じゃなく いや やっぱり 不对 不是 而不 错了 아니 말고",
    "negation": "ない ません 不 没 않",
}
_PHRASES = {tag: frozenset(phrases.split()) for tag, phrases in _SPACED.items()}
_EDGES = '.,;:!?()[]{}<>"`*_~…—–-“”«»¿¡。、，！？'


def tokens(text: str) -> list[str]:
    plain = text.lower().replace("'", "").replace("’", "").replace("-", " ")
    return [word for piece in plain.split() if (word := piece.strip(_EDGES))]


def tags(words: list[str], text: str) -> list[str]:
    pairs = list(map("_".join, pairwise(words)))
    held = {*words, *pairs, *map("_".join, zip(pairs, words[2:], strict=False))}
    found = [tag for tag, phrases in _PHRASES.items() if not phrases.isdisjoint(held)]
    if unspaced(text):
        closed = text.replace(" ", "_")
        found += [tag for tag, phrases in _UNSPACED.items() if any(map(closed.__contains__, phrases.split()))]
    return found


def unspaced(text: str) -> int:
    """Roughly how many Chinese, Japanese or Korean characters the text starts with, up to 200."""
    return 0 if text.isascii() else sum("\u3040" <= letter <= "\ud7a3" for letter in text[:200])
