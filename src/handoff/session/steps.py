"""Which commands are tests, builds and lints, and when one run takes in all that another did."""

import re
from collections.abc import Container

from msgspec import Struct

from handoff.session.shell import LOOKERS, SHELLS, Command, name_of, resolved, unquoted

PROGRAMS = (
    r"(?P<test>py\.?test|unittest|[tn]ox|jest|vitest|mocha|rspec|phpunit|pest|ctest|bats|gotestsum|prove|ava)"
    r"|(?P<lint>ruff|flake8|mypy|\w*pyright|[\w-]+lint|rubocop|(?:shell|static|svelte-)check|biome|pre-commit|phpstan)"
    r"|(?P<build>(?:vue-)?tsc|ninja|msbuild|webpack)"
)
VERBS = (
    r"(?:(?P<test>tests?|nextest|r?spec|e2e|verify|ci)|(?P<lint>lint|vet|clippy|type-?check|check|analyze|validate)"
    r"|(?P<build>build|compile|package|assemble))(?:[-_:A-Z](?!watch)[\w:-]*)?"
)
SCRIPT = r"(?:(?:run[-_]?)?(?:tests?|smoke|e2e)(?:[-_]\w+)*|[\w-]+[-_]tests?)\.(?:py|sh|ps1|rb|m?js)"
TARGETS = {*"make gmake just task rake mvn mvnw gradle gradlew sbt xcodebuild".split()}  # each takes several
PACKAGERS = {*"npm pnpm yarn bun mise node hatch".split()}
WITH_VERBS = TARGETS | PACKAGERS | {*"turbo nx go cargo dotnet swift mix deno flutter dart bazel playwright".split()}
WITH_VERBS |= {*"vite next ng rails zig composer cmake meson manage.py artisan terraform pio forge stack cabal".split()}
LAUNCHERS = SHELLS | PACKAGERS | {*"run exec npx bunx uvx uv poetry pipenv pdm bundle python python3 py php".split()}
LAUNCHERS |= {*"ruby coverage xvfb-run cross-env rtk".split()}
ELSEWHERE = {*"docker docker-compose podman kubectl ssh wsl nix conda pixi direnv dotenv op doppler sail".split()}
NO_VERDICT = (
    r" (?:--version|--help|-h|--collect-only|--co|--?list\w*|--markers|--dry-run|--init|--watch|--no-run)(?: |$)"
    r"|(?<!-k)(?<!test) (?:install|add|init|version|autoupdate)(?: |$)|^(?:make|just) (?:.* )?-n\b|^go test .*-c\b"
)
# These change how a run reports, not what it finds. An option that is listed nowhere makes it another check.
COSMETIC = (
    r"-[qvsx]+|-r[a-zA-Z]|-m|--|--(?:verbose|quiet|silent|(?:no-?)?(?:colou?r|capture|header|cov|daemon|fail-fast)|run"
    r"|ci|exitfirst|bail|runInBand|noEmit|watch(?:All)?=false|rm|frozen|fix|coverage)|-j?[\d.]+|-i?[tT]|clean|run"
    r"|(?:set |\$env:)?(?:\w*(?:CACHE|COLOR|BACKTRACE|UNBUFFERED)\w*|TERM|PATH)=\S*|set [-+].*|.*env/\w+/activate"
)
COSMETIC_VALUE = {*"--tb -n -j -count -timeout --timeout --maxfail --reporter --cov-report --durations".split()}
BY_NAME = {"-k", "-run", "-t", "--grep", "-g", "--testNamePattern", "--filter", "--tests", "-Dtest"}
NARROWING = {"--lf", "--last-failed", "-short", "--lib", "--deselect", "--ignore", "-skip", "--test"}
WIDENING = {"-race", "-tags", "--all", "--workspace", "--all-targets", "--all-features", "--all-files", "--cov"}
VALUED = BY_NAME | COSMETIC_VALUE | {"-tags", "-p", "-m", "--test", "--deselect", "--ignore", "-skip"}


class Step(Struct, omit_defaults=True):
    """What one command checks."""

    kind: str  # "test", "lint" or "build"
    tool: str
    folder: str = "."
    setting: set[str] = set()  # the service, variables and unknown options
    paths: set[str] = set()  # from the top of the project; none means all
    names: set[str] = set()  # parts of test names, of which one must match
    less: set[str] = set()  # options that leave something out
    more: set[str] = set()  # options that check something more

    def covers(self, other: "Step") -> bool:
        """Whether a run of this step settles what an earlier run of `other` found."""
        go = self.tool.startswith("go ")  # where only "..." takes in the packages below, and only in one module
        below = tuple(path[:-3] for path in self.paths if path.endswith("..."))
        below += tuple(path + mark for path in self.paths for mark in ("/", "::", "[", " >") if not go)
        inside = other.paths and all(path in self.paths or f"{path}/".startswith(below) for path in other.paths)
        named = other.names and all(any(part in name for part in self.names) for name in other.names)
        return bool(
            (self.tool == other.tool or (self.tool, other.tool) == ("go test", "go build"))
            and (self.folder == other.folder or (inside and not go))
            and (self.setting == other.setting and self.less <= other.less and self.more >= other.more)
            and (inside or not self.paths)
            and (named or not self.names)
        )


def step_of(command: Command, top: str = "", own: Container[str] = ()) -> Step | None:
    """The check that a command runs, past any launchers. `own` are the project's own test commands, whole."""
    if command.program in LOOKERS or re.search(NO_VERDICT, " ".join(command.words)):
        return None
    words, elsewhere = [unquoted(word) for word in command.words], False
    setting = [unquoted(part).removeprefix("export ") for part in command.context]
    setting += re.findall(r"env[\w.-]+(?=/bin/)", words[0])  # one of several virtual environments
    for place, word in enumerate(words[:24]):
        name, before = word if word[:1] == "-" else name_of(word), words[place - 1] if place else ""
        if before not in ("--with", "--from", "logs", "pull", "up") and (found := _tool(name, words[place + 1 :])):
            step = Step(*found[:2], resolved(command.folder, ".", top), {*setting, *found[2]})
            return None if word.startswith("/tmp") and "." in name else _selected(step, found[3], command.folder, top)
        elsewhere = elsewhere or name in ELSEWHERE
        passed_over = elsewhere or name in LAUNCHERS or re.match(r"-|python3|\w+=", name) or re.match("-[^m]", before)
        if not passed_over or name in LOOKERS - {"test"} or (word in ("-c", "-e", "-n") and not elsewhere):
            break
        setting += [] if name in LAUNCHERS else [word]
    name = " ".join(command.words)
    return Step("test", name, resolved(command.folder, ".", top), set(command.context)) if name in own else None


def _tool(name: str, rest: list[str]) -> tuple[str, str, list[str], list[str]] | None:
    """The kind and the name of the check, the words before its verb, and its arguments."""
    if "--check" in rest and {name, *rest[:1]} & {"format", "fmt", "black", "prettier", "isort"}:
        return "lint", f"{name} format", [], [word for word in rest if word not in ("format", "fmt")]
    if (known := re.fullmatch(PROGRAMS, name)) and rest[:1] not in (["format"], ["fmt"], ["rule"], ["cache"]):
        return str(known.lastgroup), name, [], rest[rest[:1] in (["run"], ["check"], ["discover"]) :]
    for place, word in enumerate(rest if name in WITH_VERBS and [name, *rest[:1]] != ["npm", "ci"] else ()):
        verb = word.rpartition(":")[2] if "gradle" in name else word.lstrip("-") if name in ("node", "cmake") else word
        if known := re.fullmatch(VERBS, verb):
            return str(known.lastgroup), f"{name} {word.removesuffix(':fix')}", rest[:place], rest[place + 1 :]
        option = any(re.match(r"[-+]|workspace$", each) for each in rest[: place + 1][-2:])  # or an option's value
        if not (option or word == "run" or name in TARGETS):
            break
    if re.fullmatch(r"make(?: -\S+| \d+| all)*|docker build .*", " ".join([name, *rest])):
        return "build", name, [], rest
    return ("test", name, rest, []) if re.fullmatch(SCRIPT, name) else None


def _selected(step: Step, arguments: list[str], folder: str, top: str) -> Step:
    words = filter(None, arguments)
    for word in words:
        option, equals, value = word.partition("=")
        value = next(words, "") if option in VALUED and not equals else value
        if option in BY_NAME and re.fullmatch(r"(?!.*(?:not|and) )[\w|^$ ]+", value):
            step.names.update(value.replace(" or ", "|").split("|"))
        elif option in NARROWING | BY_NAME or value[:4] == "not " or (option == "-p" and "cargo" in step.tool):
            step.less.add(f"{option}={value}")
        elif option in WIDENING:
            step.more.add(f"{option}={value}")
        elif word[0] == "-" or equals or step.tool.partition(" ")[0] in TARGETS:
            step.setting.update([] if option in COSMETIC_VALUE else [f"{option}={value}" if value else word])
        else:
            step.paths.add(resolved(folder, word, top))
    whole = step.folder in step.paths or resolved(folder, "...", top) in step.paths
    step.paths = (step.paths or {step.folder}) if step.tool.startswith("go ") else set() if whole else step.paths
    step.setting = {word for word in step.setting if not re.fullmatch(COSMETIC, word)}
    return step
