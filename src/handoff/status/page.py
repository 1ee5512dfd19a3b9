"""A status as one page that needs no script and no network. Every piece of text goes through `_tag`."""

from html import escape

from msgspec import Struct

from handoff import clock
from handoff.hosts import HOSTS
from handoff.note.text import counted
from handoff.status.gauge import short
from handoff.status.status import SUBAGENT, Status, columns

WIDTH, HEIGHT, LEFT, TOP = 860, 210, 48, 18


class Link(Struct):
    """One note in the chain that leads to a session."""

    id: str
    title: str
    kind: str
    created: str
    tokens: int
    rules: list[str]


class Markup(str):
    """Text that is escaped already."""


def _tag(name: str, /, *children: str, **attributes: object) -> Markup:
    listed = "".join(f' {key.rstrip("_").replace("_", "-")}="{escape(str(v))}"' for key, v in attributes.items())
    inner = "".join(child if isinstance(child, Markup) else escape(child) for child in children)
    return Markup(f"<{name}{listed}>{inner}</{name}>")


def render(status: Status, chain: list[Link]) -> str:
    estimates, top = status.estimates, max(status.estimates.parts.values(), default=0)
    source = f"{HOSTS[status.host].title} session {status.session[:13]}, {counted(status.prompts, 'prompt')}"
    reason = f"{status.reason[0].upper()}{status.reason[1:]}."
    verdict = [_tag("strong", f"Verdict: {status.verdict}"), _tag("p", reason)]
    verdict += [_tag("code", status.command)] if status.command else []
    parts = [
        _row(name, size, _tag("div", class_=f"bar {name.split()[0]}", style=f"width:{100 * size / top:.1f}%"))
        for name, size in estimates.parts.items()
        if size
    ]
    outputs = [_row(output.tool, output.tokens, _tag("code", output.target)) for output in estimates.largest_outputs]
    compactions = [_entry(c.at, "", c.describe(), _quotes("Not quoted", c.examples)) for c in status.compactions]
    notes = [
        _entry(n.created, f" · {n.id} · {n.kind} · ~{short(n.tokens)} tokens", n.title, _quotes("Rules", n.rules))
        for n in chain
    ]
    signs = [_tag("li", sign.text) for sign in status.signs]
    body = _tag(
        "main",
        _tag("h1", status.title or "Session"),
        _tag("small", source),
        _tag("div", *verdict, class_=f"verdict {status.verdict.split()[0]}"),
        _tag("h2", "Context"),
        _tag("p", f"{status.fullness()}. {status.next_message() if status.tokens else ''}"),
        _chart(status) if status.growth else "",
        *_section("Signs", "ul", signs),
        *_section("Where it went (estimates)", "table", parts),
        *_section("Largest outputs (estimates)", "table", outputs),
        _tag("small", SUBAGENT) if outputs else "",
        *_section("Compactions", "ol", compactions),
        *_section("Chain of notes", "ol", notes or [_tag("li", "This session has neither received nor saved a note.")]),
    )
    from importlib.resources import files

    style = files("handoff.status").joinpath("page.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"{_tag('title', f'handoff status: {status.title}')}<style>{style}</style></head><body>{body}</body></html>\n"
    )


def _section(title: str, container: str, items: list[Markup]) -> list[Markup]:
    return [_tag("h2", title), _tag(container, *items)] if items else []


def _row(name: str, tokens: int, last: Markup) -> Markup:
    return _tag("tr", _tag("th", name), _tag("td", f"~{short(tokens)}", class_="number"), _tag("td", last))


def _entry(at: str, aside: str, text: str, details: str) -> Markup:
    return _tag("li", _tag("small", f"{clock.minute(at)} UTC{aside}"), _tag("p", text), details)


def _quotes(title: str, texts: list[str]) -> str:
    return _tag("details", _tag("summary", title), *(_tag("blockquote", text) for text in texts)) if texts else ""


def _chart(status: Status) -> Markup:
    heights, top = columns(status.growth, 400), max(status.peak, status.compaction_point or 0)
    floor, right = TOP + HEIGHT, LEFT + WIDTH

    def level(tokens: int) -> int:
        return round(floor - HEIGHT * tokens / top)

    steps = "".join(f"V{level(size)}H{LEFT + WIDTH * (n + 1) / len(heights):.1f}" for n, size in enumerate(heights))
    shapes = [_tag("path", d=f"M{LEFT} {floor}{steps}V{floor}Z", class_="growth")]
    for tokens in (0, top // 2, top):
        shapes.append(_tag("path", d=f"M{LEFT} {level(tokens)}H{right}", class_="grid"))
        shapes.append(_tag("text", short(tokens), x=LEFT - 8, y=level(tokens) + 4, text_anchor="end"))
    if point := status.compaction_point:
        shapes.append(_tag("path", d=f"M{LEFT} {level(point)}H{right}", class_="limit"))
        shapes.append(_tag("text", "the host compacts here", x=LEFT + 4, y=level(point) - 6))
    for compaction in status.compactions:
        x = LEFT + WIDTH * compaction.response / len(status.growth)
        title = _tag("title", compaction.describe())
        shapes.append(_tag("path", title, d=f"M{x:.1f} {TOP}V{floor}", class_="compaction"))
    legend = f"{len(status.growth):,} responses" + ("; each upright line is a compaction" if status.compactions else "")
    shapes.append(_tag("text", legend, x=LEFT + WIDTH // 2, y=floor + 20, text_anchor="middle"))
    label = f"Tokens in context at each response, with a peak of {status.peak:,}"
    return _tag("svg", *shapes, viewBox=f"0 0 {right + 2} {floor + 28}", role="img", aria_label=label)
