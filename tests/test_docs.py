import re
from pathlib import Path

from handoff import settings
from tools import command_reference

ROOT = Path(__file__).parent.parent


def test_the_command_reference_is_current():
    assert command_reference.PAGE.read_text("utf-8") == command_reference.page(), "run tools/command_reference.py"


def test_every_setting_is_documented_with_its_default():
    page = (ROOT / "docs" / "settings.md").read_text("utf-8").replace('"', "")
    assert [
        key for key, value in settings.defaults().items() if f"| `{key}` | `{str(value).lower()}` |" not in page
    ] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        links = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
        assert [link for link in links if not (page.parent / link).exists()] == [], page
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
