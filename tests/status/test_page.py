import html
import json
import os
import re
import shutil
import subprocess

import pytest

MARKUP = "<img src=x onerror=alert(1)><script>document.title='run'</script>"
# The page forbids scripts, so a page around it does the measuring.
PROBE = """<iframe src="page.html" width="1000" height="900" onload="
const page = this.contentDocument, box = name => page.querySelector(name).getBoundingClientRect();
document.body.textContent = JSON.stringify({
    text: page.body.textContent, foreign: page.querySelectorAll('img, script, link, [src], [href]').length,
    compactions: page.querySelectorAll('svg .compaction').length, chart: [box('.growth').width, box('.growth').height],
    overflow: page.documentElement.scrollWidth > 1000, bar: box('.bar').height,
})"></iframe>"""


@pytest.fixture
def page(world):
    session = world.transcript().turn(MARKUP).turn("Never write <b>bold</b> prices.")
    session.tokens = 150_000
    session.reply("Noted.").compact()
    session.tokens = 40_000
    session.run(f"echo '{MARKUP}'", "x" * 9000).reply("Done.")
    world.run("save")
    world.run("status", "--window", 200_000, "--html", world.home / "page.html")
    return world.home / "page.html"


def test_the_page_escapes_markup_and_lists_the_notes(world, page):
    [note] = json.loads(world.run("list", "--json").stdout)
    text = page.read_text(encoding="utf-8")
    assert "<script" not in text and "<img" not in text and "http" not in text.replace("http-equiv", "")
    assert note["id"] in text and "Never write &lt;b&gt;bold&lt;/b&gt; prices." in text


@pytest.mark.host
def test_a_browser_draws_the_charts_and_shows_markup_as_text(world, page):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    probe = page.with_name("probe.html")
    probe.write_text(PROBE)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    flags += "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags.split(), f"--user-data-dir={world.home / 'browser'}", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1]))
    assert MARKUP in seen["text"] and "Verdict: carry on" in seen["text"]
    assert (seen["foreign"], seen["compactions"], seen["overflow"], seen["bar"]) == (0, 1, False, 12)
    assert seen["chart"][0] > 800 and seen["chart"][1] > 150
