"""Reading a shell command far enough to say what it runs. Nothing here executes anything."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Kind = Literal["test", "build", "lint"]

TOKEN = re.compile(r"""[<>]&\d|&>|[;|&\n()]|(?:[^\s;|&()"'\\]|(?<=>)&|\\.|"(?:\\.|[^"\\])*+"|'[^']*+')++""", re.S)
WRAPPERS = {
    "time", "sudo", "env", "timeout", "nice", "npx", "bunx", "uvx", "xvfb-run", "do", "then", "if", "exec", "{", "!",
}  # fmt: skip
ENVIRONMENTS = {"uv", "poetry", "pipenv", "pdm", "hatch", "bundle", "pnpm", "yarn", "npm", "mise"}  # "uv run X"
PROGRAMS: dict[str, Kind] = {
    **dict.fromkeys(["pytest", "py.test", "unittest", "tox", "nox", "jest", "vitest", "mocha", "rspec"], "test"),
    **dict.fromkeys(["phpunit", "pest", "ctest", "bats", "gotestsum", "prove", "ava"], "test"),
    **dict.fromkeys(["ruff", "flake8", "pylint", "mypy", "pyright", "eslint", "golangci-lint", "rubocop"], "lint"),
    **dict.fromkeys(["shellcheck", "biome", "staticcheck", "pre-commit", "phpstan", "actionlint", "oxlint"], "lint"),
    **dict.fromkeys(["tsc", "xcodebuild", "ninja", "msbuild", "webpack"], "build"),
}
CONTAINERS = {"docker", "docker-compose", "podman", "kubectl"}
TASK_RUNNERS = {"make", "mise", "just", "task", "rake"}  # their "test" may run anything
SCRIPT_RUNNERS = {"npm", "pnpm", "yarn", "bun", "turbo", "nx"}
SCRIPT_TOOLS = {"jest", "vitest", "mocha", "ava", "eslint", "biome", "oxlint", "tsc", "webpack", "vite", "next"}
VERB_FIRST = {"go", "docker", "node", "terraform", "helm", "uv", "poetry", "hatch"}
WITH_VERBS = {
    "cargo", "mvn", "mvnw", "gradle", "gradlew", "dotnet", "swift", "mix", "deno", "flutter", "dart", "bazel",
    "playwright", "vite", "next", "rails", "zig", "sbt", "composer", "cmake", "manage.py", "artisan",
} | VERB_FIRST | TASK_RUNNERS | SCRIPT_RUNNERS  # fmt: skip
VERBS: dict[str, Kind] = {
    **dict.fromkeys(["test", "tests", "nextest", "spec", "e2e", "verify", "ci"], "test"),
    **dict.fromkeys(["lint", "vet", "clippy", "typecheck", "type", "check", "analyze", "validate"], "lint"),
    **dict.fromkeys(["build", "compile", "package", "assemble"], "build"),
}
NO_RUNNERS = frozenset("cat cd cp echo fd find git grep head ls mkdir mv printf rg rm tail touch tree wc which".split())
TAKES_A_VALUE = {"--tb", "-n", "-count", "-timeout", "--timeout", "--maxfail", "-j", "--reporter", "--color", "--cov"}
NARROWING = ("--lf", "--last-failed", "-run=", "-tags=", "--filter=", "--grep=", "--test=", "--deselect", "--ignore")
NO_VERDICT = {"--version", "--help", "-h", "--collect-only", "--co", "--list", "-list", "install", "format", "version"}
REWRITES = {"merge", "rebase", "pull", "apply", "restore", "revert", "cherry-pick", "stash", "reset", "switch", "am"}


class Step(Struct, frozen=True):
    """One test, build or lint command."""

    text: str
    kind: Kind
    program: str
    folder: str  # after a `cd` in the same command line
    scope: tuple[str, ...]  # what narrows it; empty for the whole project

    def covers(self, other: "Step") -> bool:
        """Whether a run of this step settles what an earlier run of `other` found."""
        compiles = (self.kind, other.kind) == ("test", "build") and self.program == other.program in ("go", "cargo")
        if (self.kind != other.kind and not compiles) or (self.folder != other.folder and self.folder and other.folder):
            return False
        if self.program != other.program:
            general = self.program in TASK_RUNNERS or (self.program in SCRIPT_RUNNERS and other.program in SCRIPT_TOOLS)
            return general and not self.scope and other.program not in TASK_RUNNERS
        if not self.scope:
            return not any(word.startswith((":", "-tags")) for word in other.scope)  # "test:e2e" is not in "test"
        if set(self.scope) <= set(other.scope):
            return all(word.startswith("=") for word in set(other.scope) - set(self.scope))
        return bool(other.scope) and all(word.startswith(self.scope) for word in other.scope)


def commands(line: str) -> list[list[str]]:
    """The simple commands in a command line, as words. Quotes stay on, and a here-document's body is left out."""
    line = line[:5000].replace("\\\n", " ")
    while (start := line.find("<<")) >= 0 and "\n" in line[start:]:
        opening, _, body = line[start:].partition("\n")
        tag = [*opening.lstrip("<-").split(), ""][0].strip("'\")")
        line = f"{line[:start]}\n" + f"\n{body}".partition(f"\n{tag}")[2]
    found: list[list[str]] = [[]]
    for token in TOKEN.findall(line):
        if token in ";|&\n()":
            found.append([])
        else:
            found[-1].append(token)
    return [words for words in map(_unwrapped, found) if words]


def _unwrapped(words: list[str]) -> list[str]:
    while words and (words[0] in WRAPPERS or "=" in words[0] or words[0][0] in "-0123456789"):
        words = words[1:]
    return words


@lru_cache(maxsize=4096)
def steps(line: str) -> tuple[Step, ...]:
    """The tests, builds and lints that a command line runs."""
    if not any(hint in line for hint in _HINTS):
        return ()
    found, folder = [], ""
    for words in commands(line):
        if words[0] == "cd" and len(words) > 1:
            folder = words[1].strip("\"'")
        elif step := _step(words, folder):
            found.append(step)
    return tuple(found)


_HINTS = ("make", "smoke", *PROGRAMS, *VERBS)


def _step(words: list[str], folder: str) -> Step | None:
    words = words[: next((n for n, word in enumerate(words) if word.lstrip("12&")[:1] in ("<", ">")), len(words))]
    if not words or NO_VERDICT.intersection(words) or words[:2] == ["npm", "ci"]:
        return None
    program, rest = words[0].rpartition("/")[2], words[1:]
    if program in CONTAINERS and {"exec", "run"} & set(rest[:4]):
        inside = (_step(rest[n:], folder) for n in range(2, min(len(rest), 12)) if rest[n] not in CONTAINERS)
        step = next(filter(None, inside), None)
        return step and replace(step, text=" ".join(words))
    if program in ENVIRONMENTS or program.startswith("python") or program in ("bash", "sh", "php"):
        inner = next((n for n, word in enumerate(rest[:6]) if _is_tool(word, program in SCRIPT_RUNNERS)), None)
        if inner is not None and "-c" not in rest[:inner] and not {"add", "pip", "remove"} & set(rest[:inner]):
            program, rest = rest[inner].rpartition("/")[2], rest[inner + 1 :]
    kind = PROGRAMS.get(program) or ("test" if _is_test_script(program) else None)
    if program in WITH_VERBS or (rest[:1] == ["test"] and program not in NO_RUNNERS):
        for place, word in enumerate(rest[: 1 if program in VERB_FIRST else 5]):
            verb, _, variant = word.lstrip("-").replace("-", ":").replace("_", ":").partition(":")
            if kind := VERBS.get(verb):
                rest = [*rest[:place], *([f":{variant}"] if variant else []), *rest[place + 1 :]]
                break
        kind = kind or ("build" if program == "make" and not _scope(rest) else None)
    return Step(" ".join(words), kind, program, folder, _scope(rest)) if kind else None


def _is_tool(word: str, known_only: bool) -> bool:
    name = word.rpartition("/")[2]
    return (
        name in PROGRAMS or name in ("playwright", "manage.py", "artisan") or (not known_only and _is_test_script(name))
    )


def _is_test_script(name: str) -> bool:
    stem, _, ending = name.rpartition(".")
    return ending in ("py", "sh") and bool(
        {"test", "tests", "runtests", "smoke", "e2e"} & set(stem.replace("-", "_").split("_"))
    )


def _scope(arguments: list[str]) -> tuple[str, ...]:
    scope = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if word.startswith(NARROWING) or before in ("-k", "-run", "-t", "-m", "--grep", "-g"):
            scope.append(word if word.startswith("-tags") else f"={word}")  # "=" marks a filter within the paths
        elif word[0] != "-" and before not in TAKES_A_VALUE and word not in ("run", "check", ".", "./...", "discover"):
            path = word.strip("\"'").removeprefix("./").removesuffix("...").rstrip("/")
            scope += [] if path in ("test", "tests") else [path]
    return tuple(scope)


@lru_cache(maxsize=4096)
def rewrites_files(line: str) -> bool:
    """Whether the command changes the work tree without leaving an edit record."""
    for program, *rest in commands(line):
        in_place = program in ("sed", "perl") and any(word.startswith(("-i", "-pi")) for word in rest)
        written = (
            [b for a, b in zip(["", *rest], rest, strict=False) if a in (">", ">>")] if program in _WRITERS else []
        )
        if (
            in_place
            or {"--fix", "--write"} & set(rest)
            or any(not path.startswith(("/tmp", "/dev")) for path in written)
        ):
            return True
        if program == "git" and rest[:1] and (rest[0] in REWRITES or (rest[0] == "checkout" and "-b" not in rest)):
            return not {"list", "show", "-c"} & set(rest)
    return False


_WRITERS = ("cat", "echo", "printf")
