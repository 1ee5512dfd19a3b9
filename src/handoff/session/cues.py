"""The words that show what a sentence is doing, looked up in a table: a pattern this size is too slow to compile."""

import re
from functools import lru_cache

# Phrases have at most three words, in lower case and without apostrophes. "_" joins the words of one.
_SPACED = {
    "filler": "ok okay also and but so oh btw please pls plz just well yeah yes yep no nope hey actually again then "
    "note important remember reminder rule fyi ps nb now kindly seriously hmm ah nah sorry thanks plus "
    "y pero et mais und aber e mas и но а bitte пожалуйста",
    "never": "never always nver nevr neva alway allways alwasy alwyas awlays under_no_circumstances dont_ever "
    "do_not_ever",
    "dont": "dont do_not donot dnt dotn you_cant you_cannot you_shouldnt you_may_not you_should_not",
    "henceforth": "from_now_on form_now_on from_here_on going_forward going_forwards moving_forward in_future "
    "henceforth as_a_rule at_all_times next_time rule_of_thumb ever_again house_rule standing_rule "
    "de_ahora_en partir_de_ahora partir_de_agora de_agora_em daqui_para_frente daqui_pra_frente désormais "
    "dorénavant partir_de_maintenant à_lavenir ab_jetzt ab_sofort von_nun_an künftig in_zukunft впредь отныне "
    "в_дальнейшем с_этого_момента",
    "scope": "this_repo this_repository this_project this_codebase this_team our_codebase this_monorepo everywhere "
    "anywhere throughout whenever every_time each_time by_default before_every after_every before_each after_each "
    "before_committing before_pushing before_merging before_you in_all for_all for_every on_every in_every for_any "
    "in_the_future exclusively",
    "must": "must mustnt shall should_always should_never shoud_always should_only may_only may_never can_never "
    "to_always to_never",
    "should": "should shouldnt shoud shuold have_to has_to need_to needs_to needs need require requires ought",
    "banned": "banned forbidden prohibited disallowed not_allowed off_limits mandatory non_negotiable not_permitted "
    "a_requirement our_convention our_policy the_convention_is the_rule_is only_i prohibido proibido interdit "
    "interdits verboten запрещено",
    "home": "belong belongs live_in lives_in go_in goes_in go_under go_into go_through goes_through stay_in stays_in "
    "stay_out go_to",
    "contrast": "instead_of rather_than not over never instead",
    "limit": "until under below compatible compatibility short small simple concise minimal brief free out_of "
    "in_sync backwards backward separate above atomic",
    "general": "all every each any anything ever without unless new no everything nothing directly",
    "once": "this_time this_once just_once one_time for_now right_now yet today tonight for_the_moment this_one "
    "this_pr this_branch this_commit this_change this_task this_case this_step this_run as_an_exception temporarily "
    "one_off esta_vez por_ahora todavía desta_vez por_enquanto cette_fois pour_linstant diesmal erstmal "
    "noch_nicht пока этот_раз",
    "hedge": "maybe perhaps probably possibly wonder wondering might guess not_sure seems seem somehow apparently "
    "suppose supposed in_theory",
    "trouble": "fails failing failed crash crashes crashing broken broke bug wrong doesnt isnt didnt wont wasnt "
    "hangs stuck still missing slow flaky happens happened getting says shows",
    "pointer": "it that this them those these here there both",
    "question": "why what whats how where when_did which who is are does did do_we do_you do_i can could would "
    "should_we should_i isnt doesnt shouldnt_we dont_we dont_you have_you any_idea",
    "ask": "can_you could_you would_you will_you can_u help_me",
    "propose": "can_we could_we lets let_us we_should we_could we_can we_need how_about what_if",
    "task": "fix add run commit push check review refactor rename create update implement show explain look open "
    "merge write make remove delete move find list read try test continue give tell go deploy investigate debug "
    "build generate revert rebase install start finish profile migrate change replace clean "
    "tidy sort convert extract split bump upgrade finalise wire hook send upload download export import document",
    "habit": "use prefer keep write name store put follow ask run answer respond reply speak talk stick treat log "
    "prefix sign indent format wrap tell check wait squash",
    "choose": "go_with going_with switch_to switching_to stick_with stick_to sticking_with settle_on settled_on "
    "decided decision lets_use well_use will_use lets_keep lets_go_for opt_for chose vamos_usar vamos_a_usar "
    "usaremos on_part_sur wir_nehmen будем_использовать",
    "reject": "is_out are_out ruled_out rule_out dead_end off_the_table not_an_option a_no_go non_starter "
    "not_going_with decided_against rejected_the wont_use not_be_using abandon scrap",
    "wish": "i_want id_like i_would i_prefer id_prefer id_rather i_like would_be we_want i_need dont_want dont_like "
    "i_hate id_love fine quiero prefiero quero prefiro je_veux je_préfère ich_möchte ich_will хочу",
    "correct": "no nope nah actually instead rather i_meant i_mean i_said revert undo wrong but still anymore",
    "negation": "not dont doesnt isnt never no without cant shouldnt wont nicht kein pas não не нет",
    "reason": "because since so so_that thats_why otherwise as_it porque parce weil потому",
    "opinion": "i_think i_feel i_believe i_guess i_reckon imo",
    "i": "i im ive id ill my me myself",
    "we": "we weve our us",
    "you": "you your youre youve please pls",
    "state": "is are was were has have its theres already",
    "only": "only just exactly keep keeping same stays stay",
    "later": "later eventually separate separately follow_up defer for_now now first before after",
    "if": "if when unless once",
    "foreign_rule": "nunca siempre sempre jamás jamais toujours immer niemals nie никогда всегда",
    "foreign_dont": "no_uses no_hagas no_toques no_modifiques no_agregues no_añadas no_subas deja_de evita não_use "
    "não_faça não_mexa não_altere não_adicione pare_de evite nutilise nutilisez ne_touche ne_touchez ne_modifie "
    "ne_modifiez najoute évite évitez arrête_de vermeide verwende_keine benutze_keine hör_auf не_используй "
    "не_используйте не_трогай не_добавляй не_меняй избегай перестань",
    "foreign_order": "usa uses use usar utiliza utilices utilize haz hagas escribe escribas ejecuta ejecutes subas "
    "toques modifiques borres responde pregunta agregues añadas pongas faça escreva rode responda altere mexa apague "
    "adicione debe debes deben deve devem utilise utilisez nutilise nutilisez fais faites écris écrivez lance lancez "
    "pousse poussez modifie modifiez touche touchez réponds répondez mets supprime doit doivent verwende verwenden "
    "benutze benutzen nutze nutzen schreibe schreib schreiben antworte antworten pushe pushen committen führe "
    "ausführen ändern ändere löschen frag frage muss müssen darf dürfen",
}
# Scripts without spaces between words are searched for these as they stand.
_UNSPACED = {
    "henceforth": "今後は 今後、 今後も これからは 以降は 次から 以后 以後は 今后 从现在 從現在 앞으로 이제부터",
    "banned": "禁止 厳禁 严禁 嚴禁 不允许 不允許 てはいけ てはなら 금지",
    "always": "必ず 常に 絶対 決して 毎回 いつも 一律 始终 始終 永远 永遠 总是 每次 "
    "务必 務必 必须 必須 一定要 绝对 统一 統一 所有 すべて 全て 勝手に 항상 절대 반드시 매번 모든",
    "order": "ください 下さい こと。 ように。 して。 って。 いて。 えて。 しろ ましょう 请 請 "
    "必须 必須 务必 務必 一定要 都要 要用 使用 都用 一律 统一用 세요 해줘 해라 할_것 십시오 해야 줘.",
    "forbid": "ないで ないこと ないよう 不要用 不要使用 不要再 不要修改 不要改 不要直接 不要自 "
    "不要提交 不要在 不要添加 不要删 不要动 不许 别用 别再 别动 请勿 切勿 永远不要 绝对不要 지_마 지마 지_말",
    "once": "今回 今は まだ とりあえず 一旦 いったん 这次 這次 暂时 暫時 先不 先别 이번 일단 아직",
    "pointer": "それ これを これは あれ 这个 那个 这样 那样 這個 這樣 그거 그렇게 이거",
    "trouble": "エラー 失敗 落ち 动不了 报错 失败 崩溃 出错 오류 에러 실패",
    "question": "ですか ますか でしょうか なぜ 吗 嗎 为什么 怎么 是否 나요 까요",
    "choose": "にします にしましょう で行き でいき を採用 决定 決定 就用 改用 采用 로_하자 로_결정",
    "wish": "たい ほしい 欲しい 希望 我想 想要 싶",
    "should": "べき 必要 应该 應該 需要 해야",
    "correct": "違う ではなく じゃなく いや やっぱり 不对 不是 而不 错了 아니 말고",
    "negation": "ない ません 不 没 않",
    "reason": "ので から ため 因为 所以 때문",
    "task": "して 帮我 看看 看一下 检查 提交 해줘",
    "state": "です ている ています 是 已经 입니다",
}
_TAGS: dict[str, tuple[str, ...]] = {}
for _tag, _phrases in _SPACED.items():
    for _phrase in _phrases.split():
        _TAGS[_phrase] = (*_TAGS.get(_phrase, ()), _tag)
_STARTS = frozenset(phrase.partition("_")[0] for phrase in _TAGS if "_" in phrase)
_EDGES = '.,;:!?()[]{}<>"`*_~…—–-“”«»¿¡。、，！？'
_QUOTES = (
    r"""`[^`]+`|(?<!\d)"[^"]+"|„[^„“”]+[“”]|“[^“”]+”|«[^«»]+»|「[^「」]+」|『[^『』]+』"""
    r"|(?<!\w)['‘](?=\w)(?:[^'‘’]|(?<=\w)['’](?=\w))++['’](?!\w)"
)


def unquoted(text: str) -> str:
    """With an x for each character inside quotation marks or a code span. Every word keeps its place."""
    if text.isascii() and not ('"' in text or "`" in text or " '" in text or text[:1] == "'"):
        return text
    return re.sub(_QUOTES, lambda m: m[0][0] + " ".join("x" * len(w) for w in m[0][1:-1].split(" ")) + m[0][-1], text)


def tokens(text: str) -> list[str]:
    plain = text.lower().replace("'", "").replace("’", "").replace("-", " ")
    return [word for piece in plain.split() if (word := piece.strip(_EDGES))]


def opening(words: list[str], at: int = 0) -> tuple[str, ...]:
    """The tags of the phrases that start at this word."""
    if at >= len(words):
        return ()
    return _starting(*words[at : at + 3]) if words[at] in _STARTS else _TAGS.get(words[at], ())


@lru_cache(maxsize=4096)
def _starting(*words: str) -> tuple[str, ...]:
    return _TAGS.get(words[0], ()) + _TAGS.get("_".join(words[:2]), ()) + _TAGS.get("_".join(words), ())


def tags(words: list[str], text: str = "") -> set[str]:
    found: set[str] = set()
    for at, word in enumerate(words):
        if word in _STARTS:
            found.update(opening(words, at))
        elif word in _TAGS:
            found.update(_TAGS[word])
    if unspaced(text):
        closed = text.replace("ないです", "ない").replace(" ", "_").rstrip("。.!！") + (
            "." if text[-1] >= "가" or text[-1] == "." else "。"
        )
        found.update(tag for tag, phrases in _UNSPACED.items() if any(map(closed.__contains__, phrases.split())))
    return found


def unspaced(text: str) -> int:
    """Roughly how many Chinese, Japanese or Korean characters the text starts with, up to 200."""
    return 0 if text.isascii() else sum("\u3040" <= letter <= "\ud7a3" for letter in text[:200])


def core(words: list[str]) -> list[str]:
    """Without the "ok, also please" that people start with."""
    at = 0
    while at < len(words) - 1 and "filler" in _TAGS.get(words[at], ()):
        at += 1
    return words[at:]
