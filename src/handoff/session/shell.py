"""Reading a shell command line far enough to say what it runs, and where. Nothing here executes anything."""

import posixpath
import re
from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

TOKEN = r"""(?s)#[^\n]*|&&|\|[|&]?|&>>?|[;&\n()]|(?:[^\s;|&()"'\\]|(?<=[<>])&|\\.|"(?:\\.|[^"\\])*+"|'[^']*+')++"""
HERE_DOCUMENT = r"""(?s)((?<!<)<<-? ?\\?['"]?([A-Za-z_]\w*+)[^\n]{0,500}+)\n.*?(?:(?<=\n)\t*\2\b|\Z)"""
PREFIXES = {*"! if elif while until do then else time sudo env timeout gtimeout nice nohup exec stdbuf call".split()}
SHELLS = {"sh", "bash", "zsh", "dash", "fish", "cmd", "powershell", "pwsh"}
MOVERS = {"cd", "pushd", "popd", "set-location", "push-location", "pop-location"}
HARMLESS = MOVERS | {*"echo printf export set source . true sleep tail tee done fi select-object out-string".split()}
LOOKERS = HARMLESS | {*"[ awk cat cut diff find grep head jq ls nl ps pwd rg sed sort test tr uniq wc which".split()}


class Command(Struct):
    """One simple command."""

    program: str
    words: list[str]  # with their quotes, less prefixes such as `sudo`, variables and redirections
    text: str  # as typed
    folder: str
    context: tuple[str, ...]  # its variables, the line's exports, and the container whose script it is part of
    then: str = ";"  # the operator after it


def unquoted(word: str) -> str:
    return word.replace('"', "").replace("'", "")


@lru_cache(maxsize=4096)
def name_of(word: str) -> str:
    return re.sub(r"\.(?:exe|cmd|bat)$", "", unquoted(word).replace("\\", "/").rpartition("/")[2].lower())


@lru_cache(maxsize=1024)
def resolved(folder: str, path: str, top: str = "") -> str:
    """Relative to `top` if it is inside. A path that starts with a variable stays, since it could lead anywhere."""
    folder, path, top = (text.replace("\\", "/") for text in (folder, path, top))
    path = posixpath.normpath(path if path[:1] in ("~", "$") or path[1:2] == ":" else posixpath.join(folder, path))
    top = path[: len(top)] if top[1:2] == ":" and path.lower().startswith(top.lower()) else top  # Windows ignores case
    return "." if path == top else path.removeprefix(top and f"{top}/")


@lru_cache(maxsize=4096)
def parse(line: str, folder: str = ".", context: tuple[str, ...] = ()) -> list[Command]:
    """The simple commands in order, those of a `bash -c` script among them. A here-document's body is left out."""
    line = (re.sub(HERE_DOCUMENT, r"\1", line) if "<<" in line else line).replace("\\\n", " ")
    found: list[Command] = []
    groups: list[tuple[int, str, tuple[str, ...]]] = []
    tokens: list[re.Match[str]] = []
    first, previous = 0, folder  # `first` is the place of the command or group that the next operator follows
    every = list(re.finditer(TOKEN, line + "\n")) if len(line) < 100_000 else []
    for token in every if len(every) < 1000 else ():  # of a longer script we say nothing
        mark = token[0].replace("|&", "|")
        if mark not in ("&&", "||", "|", ";", "&", "\n", "(", ")") and (tokens or mark not in ("{", "}")):
            tokens += [token] if mark[0] != "#" else []
            continue
        if tokens:
            command, first, tokens = _command(line, tokens, folder, context), len(found), []
            found += _expanded(command) if command.words else []
            if command.program in MOVERS:
                target = unquoted(command.words[-1]) if command.words[1:] else "-" if "pop" in command.program else "~"
                folder, previous = previous if target == "-" else resolved(folder, target), folder
            elif re.match(r"(?:export|set|unset|source|\.|nvm use|conda activate) |\$env:", command.text):
                context += (command.text,)
        elif mark in ("\n", "&"):
            continue  # a line that goes on after an operator, or PowerShell's call operator
        if mark in ("(", "{"):
            groups.append((len(found), folder, context))
        elif mark in (")", "}"):
            first, folder, context = groups.pop() if groups else (first, folder, context)
        elif found[first:]:
            for inner in found[first:-1] if mark == "|" else ():
                inner.then = inner.then.replace("&&", ";")  # the pipe hides the status of the whole group
            found[-1].then = mark.replace("\n", ";")
    return found


def _command(line: str, tokens: list[re.Match[str]], folder: str, context: tuple[str, ...]) -> Command:
    start = next((token for token in tokens if token[0] not in ("if", "do", "then", "else")), tokens[0]).start()
    command, words = Command("", [], line[start : tokens[-1].end()], folder, context), (t[0] for t in tokens)
    for word in words:
        if word.lstrip("12&*").startswith(("<", ">")):
            if word[-1] in "<>":  # its file is the next word
                next(words, "")
        elif command.words or not (word in PREFIXES or word[0] in "-0123456789" or "=" in word):
            command.words.append(word)
        elif "=" in word or word in ("-u", "-C", "-s"):
            command.context += (word if "=" in word else f"{word} {next(words, '')}",)
    command.program = name_of("".join(command.words[:1]))
    return command


def _expanded(command: Command) -> list[Command]:
    """The commands of the script that this one hands to a shell, here or elsewhere; otherwise itself."""
    words, remote = command.words, command.program == "ssh" and command.words[-1][0] in "'\""
    if not remote and (command.program in LOOKERS or not SHELLS.intersection(map(name_of, words[:16]))):
        return [command]
    flags = (n + 1 for n, word in enumerate(words[:-1]) if re.fullmatch(r"(?i)-[eilux]*c|//?c|-command", word))
    if not (start := len(words) - 1 if remote else next(flags, 0)):
        return [command]
    outer = () if command.program in SHELLS else (" ".join(words[:start]),)
    script = words[start][1:-1] if words[start][0] in "'\"" else " ".join(words[start:])
    return parse.__wrapped__(script, command.folder, command.context + outer) if len(words) < 50 else [command]


def masked(command: Command, mask: Callable[[str], str]) -> Command:
    """Only the whole text tells which word is a secret."""
    text = mask(command.text)
    words = [word if word in text else "[redacted]" for word in command.words]
    return replace(command, words=words, context=tuple(map(mask, command.context)))
