import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from handoff import MARKER
from handoff.errors import HandoffError
from handoff.hosts import HOSTS
from handoff.hosts.transcripts import read_session
from handoff.session import events as e

OPENCODE = HOSTS["opencode"]
START = 1_798_880_400_000
AT = "2027-01-02T09:00:00.001Z"
TABLES = """
CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, title, directory, parent_id, revert, permission, time_updated);
CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, data);
CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, data);
"""


class Chat:
    """A session that can be written in each of the host's three forms."""

    def __init__(self, world, form, id="ses_1", **info):
        self.data, self.form, self.messages = world.home / ".local/share/opencode", form, []
        self.info = {"id": id, "title": "Cart", "directory": str(world.project), **info}
        self.data.mkdir(parents=True, exist_ok=True)

    def message(self, role, *parts, **more):
        number = len(self.messages) + 1
        info = {"id": f"msg_{self.info['id']}_{number}", "role": role, "time": {"created": START + number}, **more}
        self.messages.append({"info": info, "parts": [text(p) if isinstance(p, str) else p for p in parts]})
        return info["id"]

    def call(self, tool, given, status="completed", **state):
        self.message("assistant", {"type": "tool", "tool": tool, "state": {"status": status, "input": given, **state}})

    def source(self):
        return getattr(self, self.form)()

    def export(self):
        return self._write("export.txt", {"info": self.info, "messages": self.messages})

    def files(self):
        for message in self.messages:
            key = message["info"]["id"]
            self._write(f"storage/message/{self.info['id']}/{key}.json", message["info"])
            for place, part in enumerate(message["parts"]):
                self._write(f"storage/part/{key}/prt_{place}.json", part)
        return self._write(f"storage/session/project/{self.info['id']}.json", self.info)

    def database(self):
        about = self.info
        with closing(sqlite3.connect(self.data / "opencode.db")) as database, database:
            database.executescript(TABLES)
            more = [about.get(key) and json.dumps(about[key]) for key in ("revert", "permission")]
            row = [about["id"], about["title"], about["directory"], about.get("parentID"), *more, START]
            database.execute("REPLACE INTO session VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            for message in self.messages:
                info = message["info"]
                row = [info["id"], about["id"], info["time"]["created"], json.dumps(info)]
                database.execute("REPLACE INTO message VALUES (?, ?, ?, ?)", row)
                parts = [(f"{info['id']}_{n}", info["id"], json.dumps(p)) for n, p in enumerate(message["parts"])]
                database.executemany("REPLACE INTO part VALUES (?, ?, ?)", parts)
        return f"{self.data / 'opencode.db'}#{about['id']}"

    def _write(self, name, value):
        (path := self.data / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value, indent=2))
        return str(path)

    def all(self, kind):
        return [event for event in read_session(self.source()).events if isinstance(event, kind)]

    def said(self):
        return [event.text for event in self.all(e.Said)]


def text(words, **more):
    return {"type": "text", "text": words, **more}


def second_version():
    """Messages as OpenCode 2 exports them."""

    def call(name, given, output, **details):
        state = {"status": "completed", "input": given, "content": [text(output)], "metadata": details}
        return {"type": "assistant", "model": {"id": "m"}, "content": [{"type": "tool", "name": name, "state": state}]}

    messages = [
        {"type": "user", "text": "Match this.", "files": [{"mime": "image/png"}]},
        {"type": "system", "text": "Always use tabs."},
        call("edit", {"path": "/shop/a.py"}, "Edited."),
        call("shell", {"command": "make"}, "Moved to the background.", status="running", shellID="sh_1"),
        {"type": "synthetic", "text": '<shell id="sh_1" state="completed">\n</shell>', "metadata": {"exit": 2}},
        call(
            "subagent", {"description": "Count"}, '<subagent sessionID="ses_2" state="completed">\nFour.\n</subagent>'
        ),
        {"type": "compaction", "status": "failed"},
        {"type": "compaction", "status": "completed", "reason": "auto", "summary": "So far"},
    ]
    return [{"id": f"msg_{n}", "time": {"created": START + 1}} | message for n, message in enumerate(messages)]


@pytest.fixture(params=["database", "files", "export"])
def chat(world, request):
    return Chat(world, request.param)


def test_only_what_a_person_typed_is_said(chat):
    chat.message("user", "Never touch the prices.", text(f"{MARKER}\nnote", synthetic=True))
    chat.message("user", text("Always use tabs.", synthetic=True))
    chat.message("user", text("Always review twice.", metadata={"handoffTyped": "/review the cart"}))
    chat.message("user", "Always be brief.\n\nBase directory for this skill: /s/handoff\nRelative paths here.\n\nsoon")
    mention = {"type": "file", "source": {"text": {"value": "@cart.py"}}}
    chat.message("user", "# Ship It\n\n## Steps\nAlways tag.\n\n## Usage\n/ship-it", mention)
    chat.message("user", spec := "# Coupons\n\n## Goal\nCodes.\n\n## Limits\nOne each.")
    commands = ["/review the cart", "/handoff soon", "/ship-it @cart.py"]
    assert chat.said() == ["Never touch the prices.", *commands, f"<pasted>{spec}</pasted>"]
    assert [said.text for said in chat.all(e.Said) if said.channel == "command"] == commands
    assert chat.all(e.Received) == [e.Received(AT, f"{MARKER}\nnote")]


def test_commands_have_their_true_end(chat):
    chat.call("bash", {"command": "a"}, output="x" * 5000, metadata={"exit": 0})
    chat.call("bash", {"command": "b"}, metadata={"exit": 2})
    chat.call("bash", {"command": "c"}, output="3 passed\n<bash_metadata>\nbash tool terminated command after 5 ms")
    chat.call("bash", {"command": "d"}, "running")
    refusal = "The user rejected permission to use this specific tool call with the following feedback: Not on main"
    chat.call("bash", {"command": "git push"}, "error", error=refusal)
    ends = [("done", 0), ("failed", 2), ("cut", None), ("pending", None), ("denied", None)]
    assert [(run.state, run.exit) for run in chat.all(e.Run)] == ends
    assert chat.all(e.Run)[0].output == "x" * 5000
    assert [(said.text, said.channel, said.about) for said in chat.all(e.Said)] == [
        ("Not on main", "denial", "git push")
    ]


def test_files_todos_questions_usage_and_errors(chat, world):
    chat.message("assistant", "Done", tokens={"input": 10, "output": 7, "cache": {"read": 200, "write": 3}})
    chat.call("read", {"filePath": "a.py"})
    chat.call("apply_patch", {"patchText": "*** Update File: a.py\n*** Delete File: b.py"})
    chat.call("todowrite", {"todos": [{"content": "Round", "status": "cancelled"}, {"content": "Ship"}]})
    chat.call("question", {"questions": [{"question": "Store?"}]}, metadata={"answers": [["Files", "SQLite"]]})
    chat.message("assistant", error={"name": "APIError", "data": {"message": "Rate limit"}})
    a, b = str(world.project / "a.py"), str(world.project / "b.py")
    assert [(type(c), c.target) for c in chat.all(e.Read | e.Edit)] == [(e.Read, a), (e.Edit, a), (e.Edit, b)]
    assert (chat.all(e.Usage), chat.all(e.Todos)[0].open) == ([e.Usage(AT, 213, 7)], ["Ship"])
    assert [(said.text, said.about) for said in chat.all(e.Said)] == [("Files, SQLite", "Store?")]
    assert chat.all(e.Interrupted)[0].error == "Rate limit"


def test_compaction_keeps_early_words_once_and_undo_drops_late_ones(chat):
    chat.message("user", "Never touch the prices.")
    chat.message("user", {"type": "compaction", "auto": True})
    chat.message("assistant", "So far", mode="compaction", summary=True)
    chat.message("user", "Never touch the prices.")
    chat.info["revert"] = {"messageID": chat.message("user", "undone")}
    chat.message("assistant", "Undone too")
    assert (chat.said(), chat.all(e.Reply)) == (["Never touch the prices."], [])
    assert [(event.trigger, event.summary) for event in chat.all(e.Compacted)] == [("auto", "So far")]


def test_a_plugins_prompts_are_not_the_users(chat):
    chat.info["path"] = "docs"
    for words in (
        "[TODO GUARD: KEEP GOING]\nNever ask.",
        "Never ask.\n<!-- LOOP_PLUGIN -->",
        "<idle-hint>Go</idle-hint>",
    ):
        chat.message("user", words)
    chat.message("user", "[deep-mode]\nAlways search twice.\n\n---\n\nFind the tax")
    chat.message("user", "Fix it\n<system-reminder>Never ask.</system-reminder>")
    chat.message("user", log := "[ERROR] no cart\n<p>Total</p>")
    assert chat.said() == ["Find the tax", "Fix it", log]


def test_the_second_versions_database_and_export(world):
    old = Chat(world, "database")
    old.message("user", "Left behind by the upgrade")
    source = old.source()
    with closing(sqlite3.connect(old.data / "opencode.db")) as database, database:
        database.execute("CREATE TABLE session_v2 AS SELECT * FROM session")
        database.execute("CREATE TABLE session_message (id, session_id, type, seq, data)")
        rows = [(m.pop("id"), m.pop("type"), n, json.dumps(m)) for n, m in enumerate(second_version())]
        database.executemany("INSERT INTO session_message VALUES (?, 'ses_1', ?, ?, ?)", rows)
    assert [found.source for found in OPENCODE.sessions(str(world.project))] == [source]
    old.info, old.messages = {"id": "ses_1", "location": {"directory": str(world.project)}}, second_version()
    said, edit, run, started, ended, _, report, compacted = events = read_session(source).events
    assert events == read_session(old.export()).events
    assert (said, type(edit), edit.target) == (e.Said(AT, "Match this.", images=("",)), e.Edit, "/shop/a.py")
    assert (run.job, started.what, ended) == ("sh_1", "make", e.JobEnded(AT, "sh_1", "failed", 2))
    assert (report, compacted) == (e.Report(AT, "Count", "Four."), e.Compacted(AT, "auto", "So far"))


def test_reading_in_parts(chat):
    chat.message("user", "one")
    before = read_session(chat.source())
    chat.message("user", "two")
    assert OPENCODE.read(chat.source(), 0, before.end) == before
    assert [said.text for said in OPENCODE.read(chat.source(), before.end).events] == ["two"]


def test_subagents_have_no_user_and_each_session_is_listed_once(world):
    main, old, agent = Chat(world, "database"), Chat(world, "files", "ses_2"), Chat(world, "database", "ses_3")
    agent.info["parentID"] = "ses_1"
    agent.message("user", "Never edit anything.")
    main.files()
    sources = [main.source(), old.source()]
    assert (agent.said(), read_session(agent.source()).headless) == ([], True)
    assert [found.source for found in OPENCODE.sessions(str(world.project))] == sources
    assert [found.id for found in OPENCODE.sessions(prefix="ses_2")] == ["ses_2"]


def test_the_database_is_left_as_it_was_and_a_wrong_one_is_explained(world, tmp_path):
    chat = Chat(world, "database", permission=[{"permission": "question", "action": "deny"}])
    source, before = chat.source(), (chat.data / "opencode.db").read_bytes()
    assert read_session(source).headless
    assert (chat.data / "opencode.db").read_bytes() == before
    with pytest.raises(HandoffError, match="has no session ses_19"):
        read_session(source + "9")
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE credential (secret)")
    with pytest.raises(HandoffError, match="cannot be read as OpenCode's database"):
        read_session(str(tmp_path / "other.db"))


def test_no_other_host_claims_its_files(chat):
    chat.message("user", '{"type":"session_meta","sessionId":1,"projectHash":2,"parentUuid":3}')
    with open(chat.source().partition("#")[0], "rb") as file:
        head = file.read()
    assert [name for name, host in HOSTS.items() if host.recognises(head)] == ["opencode"]


def test_a_payload_of_the_plugin_names_the_session_in_the_database(world):
    source = Chat(world, "database").source()
    known = {"session_id": "ses_1", "cwd": "/", "attended": False, "terminal": 77, "text": "hi"}
    hook = OPENCODE.hook({"hook_event_name": "prompt", **known})
    assert (hook.moment, hook.transcript, hook.attended, hook.terminal, hook.text) == (
        "prompt",
        source,
        False,
        77,
        "hi",
    )


@pytest.mark.parametrize(("host", "event"), [("codex", "Stop"), ("gemini", "BeforeAgent"), ("opencode", "prompt")])
def test_a_hook_loads_nothing_heavy(host, event):
    payload = {"hook_event_name": event, "session_id": "1", "cwd": "/"}
    script = (
        f"import sys; sys.path[:] = {sys.path}; from handoff.hosts import HOSTS; from handoff.hosts.hook import Answer;"
        f"host = HOSTS['{host}']; host.answer(host.hook({payload}), Answer(model='x')); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-S", "-c", script], text=True).split())
    assert "psutil" in loaded or not loaded & {"typing", "pathlib", "msgspec"}  # psutil: without /proc


def test_doctor_hears_each_hook_and_removing_one_host_leaves_the_others(world):
    world.run("install", "--host", "codex", "--host", "gemini", "--host", "opencode")
    assert world.run("doctor", expect=None).stdout.count("hook ran and answered") == 3
    world.run("uninstall", "--host", "gemini")
    assert world.run("doctor", expect=None).stdout.count("hook ran and answered") == 2
