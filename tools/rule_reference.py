"""Write the rule reference into docs/checks.md. Run it after changing the table of rules."""

from pathlib import Path

from handoff.verify.report import RULES

PAGE = Path(__file__).parents[1] / "docs" / "checks.md"
START = "<!-- The rest is written by tools/rule_reference.py. -->\n"


def page():
    rows = [f"| `{rule.id}` | {rule.level} | {rule.reason} | {rule.fix} |" for rule in RULES]
    table = ["| Rule | Highest level | Why | Fix |", "|---|---|---|---|", *rows]
    return PAGE.read_text(encoding="utf-8").partition(START)[0] + START + "\n" + "\n".join(table) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
