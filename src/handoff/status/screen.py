"""A status in the terminal. Everything goes through `Text`, so that nobody's words are read as markup."""

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from handoff import clock
from handoff.hosts import HOSTS
from handoff.note.text import counted
from handoff.status.gauge import short
from handoff.status.status import SUBAGENT, Status, columns

COLOURS = {"carry on": "green", "compact": "yellow", "hand off": "red"}
BLOCKS = " ▁▂▃▄▅▆▇█"
HEIGHT = 6


def show(status: Status, console: Console) -> None:
    def section(title: str, aside: str, *body: RenderableType) -> None:
        console.print(Text.assemble("\n", (title, "bold"), ((f"  {aside}" if aside else ""), "dim")))
        for part in body:
            console.print(Padding(part, (0, 0, 0, 2), expand=False))

    width, estimates = max(10, min(console.width, 100) - 10), status.estimates
    source = f"{HOSTS[status.host].title} {status.session[:8]}, {counted(status.prompts, 'prompt')}"
    console.print(Text.assemble((status.title or "Session", "bold"), (f"\n{source}", "dim")))
    console.print(Text(status.fullness()))
    if status.growth:
        legend = "tokens at each response" + ("; ▲ compaction" if status.compactions else "")
        section("Growth", legend, _chart(status, width))
    if estimates.parts:
        top, length = max(estimates.parts.values()), max(4, width - 36)
        rows = [(name, size, _bar(name, length * size // top)) for name, size in estimates.parts.items() if size]
        section("Where it went", "estimates", _grid(rows))
    if outputs := estimates.largest_outputs:
        rows = [(o.tool, o.tokens, Text(_ending(o.target, width - 24))) for o in outputs]
        section("Largest outputs", "estimates", _grid(rows), Text(SUBAGENT, "dim"))
    for compaction in status.compactions[-3:]:
        lost = [Text(f"“{text}”", "italic", no_wrap=True, overflow="ellipsis") for text in compaction.examples[:3]]
        section("Compaction", f"{clock.minute(compaction.at)} UTC", Text(compaction.describe()), *lost)
    if len(status.compactions) > 3:
        console.print(Text(f"  {len(status.compactions) - 3} earlier: see --html or --json", "dim"))
    if status.signs:
        section("Signs", "", *(Text(f"! {sign.text}") for sign in status.signs))
    console.print(Text("\n" + (f"{status.next_message()}\n" if status.tokens else "")), end="")
    verdict = f"Verdict: {status.verdict}", f"bold {COLOURS[status.verdict]}"
    console.print(Text.assemble(verdict, f", since {status.reason}."))
    if status.command:
        console.print(Text(f"  {status.command}", "bold"), soft_wrap=True)  # one line, to be copied


def _bar(part: str, length: int) -> Text:
    return Text("■" * max(1, length), "yellow" if part.startswith(("stale", "repeated")) else "cyan")


def _ending(text: str, length: int) -> str:
    """A path tells most at its end, a command at its start."""
    length = max(10, length)
    return text if len(text) <= length else text[: length - 1] + "…" if " " in text else "…" + text[1 - length :]


def _grid(rows: list[tuple[str, int, Text]]) -> Table:
    table = Table.grid(*(Column(justify=side, no_wrap=True) for side in ("left", "right", "left")), padding=(0, 2))
    for name, tokens, last in rows:
        table.add_row(Text(name), Text(f"~{short(tokens)}"), last)
    return table


def _chart(status: Status, width: int) -> Text:
    heights = columns(status.growth, width)
    top = max(status.peak, status.compaction_point or 0)
    chart = Text(no_wrap=True)
    for row in reversed(range(HEIGHT)):
        label = short(top) if row == HEIGHT - 1 else ""
        bars = "".join(BLOCKS[max(not row, min(8, round(8 * HEIGHT * size / top) - 8 * row))] for size in heights)
        if label and top == status.compaction_point:
            bars = bars.replace(" ", "╌")
        chart.append(f"{label:>5} {'┤' if label else '│'}", "dim").append(f"{bars}\n", "cyan")
    marks = {min(len(heights) - 1, c.response * len(heights) // len(status.growth)) for c in status.compactions}
    chart.append("    0 └", "dim")
    for place in range(len(heights)):
        chart.append(*(("▲", "yellow") if place in marks else ("─", "dim")))
    return chart
