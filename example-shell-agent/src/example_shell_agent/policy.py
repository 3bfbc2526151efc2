"""The denylist. It catches a disaster that is written plainly. It is a net, not a sandbox."""

from __future__ import annotations

import ntpath
import posixpath
import re
from dataclasses import dataclass, replace

from example_shell_agent.syntax import Command, parse

MAX_LENGTH = 10_000
_MAX_NESTING = 8

DELETES = "it deletes the root, a system folder or a home folder"
FORMATS = "it formats or overwrites a disk"
SHUTS_DOWN = "it shuts down or restarts the machine"
FORK_BOMB = "it is a fork bomb"
INTERACTIVE = "it is interactive, and commands here have no terminal"
UNREADABLE = "it could not be parsed, so it could not be checked"
TOO_LONG = f"it is longer than {MAX_LENGTH:,} characters"

# Programs that run the rest of their arguments, each with its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "timeout": "-s -k --signal --kill-after",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "xargs": "-I -n -P -d -a -E -L -s",
    "time": "-f -o",
    "exec": "-a",
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "coproc"), ""),
}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su"}
_FULL_SCREEN = {"vi", "vim", "nvim", "nano", "pico", "emacs", "less", "more", "top", "htop", "btop", "watch", "passwd"}
_NOT_FULL_SCREEN = re.compile(r"--version|--help|--batch|-b\w*|-l")
_PROMPTS = re.compile(r"python[\d.]*|ipython|node|irb|psql|mysql|sqlite3|tmux|screen|ftp|telnet")
_FORMATTERS = re.compile(r"mkfs(\..+)?|mke2fs|mkswap|newfs.*|wipefs|blkdiscard|[cs]?fdisk|s?gdisk|parted")
_DISK = re.compile(r"/+dev/+(sd|hd|vd|xvd|nvme|mmcblk|r?disk|md\d|dm-|mapper/)")
_POWER = {"shutdown", "reboot", "halt", "poweroff"}
_SYSTEM = re.compile(r"/(bin|boot|dev|etc|home|lib(64)?|opt|root|sbin|usr|var|System|Users)?|/(home|Users)/[^/]+")


def objection(script: str, *, cwd: str, home: str) -> str | None:
    """Why a bash script may not run, or None. It touches nothing."""
    if len(script) > MAX_LENGTH:
        return TOO_LONG
    try:
        return _Check(cwd, home).script(script, 0)
    except (ValueError, RecursionError):
        return UNREADABLE


@dataclass
class _Check:
    cwd: str
    home: str

    def script(self, text: str, depth: int) -> str | None:
        if depth > _MAX_NESTING:
            return UNREADABLE
        return next(filter(None, (self.command(command, depth) for command in parse(text))), None)

    def command(self, command: Command, depth: int) -> str | None:
        if command.forks_itself:
            return FORK_BOMB
        if any(map(_DISK.match, command.writes)):
            return FORMATS
        if not command.words:
            return None
        name, args = posixpath.basename(command.words[0]).lower(), command.words[1:]
        if name in _WRAPPERS:
            return self.wrapper(name, args, command, depth)
        if name in _SHELLS or name == "eval":
            return self.shell(name, args, command.input, depth)
        if name == "find":
            return self.find(args, depth)
        if name in ("cd", "pushd"):
            self.cwd = self.path(next(iter(_operands(args)), "~"))
        recursive = any(re.fullmatch(r"-[a-zA-Z]*[rR][a-zA-Z]*|--r[ecursiv]*", arg) for arg in args)
        if name == "rm" and recursive and any(map(self.is_vital, _operands(args))):
            return DELETES
        return _by_name(name, args, command.input)

    def wrapper(self, name: str, args: list[str], command: Command, depth: int) -> str | None:
        rest, options = list(args), []
        while rest and re.match(r"-|\w+=|[\d.]+[smhd]?$", rest[0]):
            options.append(rest.pop(0))
            if options[-1] in _WRAPPERS[name].split():
                del rest[:1]
        if name == "command" and {"-v", "-V"} & set(options):
            return None
        if name == "env" and "-S" in options:
            return self.script(" ".join(rest), depth + 1)
        if name == "sudo" and not rest and {"-i", "-s"} & set(options):
            return INTERACTIVE
        if name == "xargs":
            rest += (command.input or "").split()
        return self.command(replace(command, words=rest), depth)

    def shell(self, name: str, args: list[str], input: str | None, depth: int) -> str | None:
        if name == "eval":
            return self.script(" ".join(args), depth + 1)
        for index, arg in enumerate(args):
            if re.fullmatch(r"-[a-z]*c[a-z]*|--command", arg):
                return self.script(next(iter(_operands(args[index + 1 :])), ""), depth + 1)
        if (_operands(args) and name != "su") or "--version" in args:
            return None
        return INTERACTIVE if input is None else self.script(input, depth + 1)

    def find(self, args: list[str], depth: int) -> str | None:
        """With a test such as -name it picks files out, and is allowed."""
        start = next((i for i, arg in enumerate(args) if arg in ("-exec", "-execdir", "-ok")), len(args))
        own, action = args[:start], args[start + 1 :]
        picks = any(re.match(r"-(i?name|i?path|i?regex|size|empty|newer|user|[acm](time|min))", arg) for arg in own)
        deletes = "-delete" in own or "rm" in map(posixpath.basename, action[:2])
        if deletes and not picks and any(map(self.is_vital, _operands(own)[:1] or ["."])):
            return DELETES
        return self.command(Command(action), depth)

    def path(self, word: str) -> str:
        word = re.sub(r"^(~[\w-]*|\$HOME\b|\$\{HOME\b[^}]*\})", lambda match: self.home, word)
        word = re.sub(r"^(\$PWD\b|\$\{PWD\}|\$\(pwd\))", ".", word)
        return "/" + posixpath.normpath(posixpath.join(self.cwd, word)).lstrip("/")

    def is_vital(self, word: str) -> bool:
        """Everything in a folder is as bad as the folder."""
        braces = re.fullmatch(r"([^{$]*)\{([^{}]*,[^{}]*)\}([^{]*)", word)
        words = [braces[1] + choice + braces[3] for choice in braces[2].split(",")] if braces else [word]
        paths = [re.sub(r"(/\.?\*+)+$", "", self.path(word)) or "/" for word in words if word]
        return any(_SYSTEM.fullmatch(path) or f"{self.home}/".startswith(f"{path}/") for path in paths)


def _by_name(name: str, args: list[str], input: str | None) -> str | None:
    if name in _POWER or (name in ("systemctl", "init", "telinit") and {*_POWER, "0", "6"} & set(_operands(args)[:1])):
        return SHUTS_DOWN
    targets = {"dd": [arg[3:] for arg in args if arg.startswith("of=")], "tee": args, "shred": args, "cp": args[-1:]}
    if any(map(_DISK.match, targets.get(name, ()))):
        return FORMATS
    if _FORMATTERS.fullmatch(name) and not (name.endswith(("disk", "parted")) and {"-l", "--list"} & set(args)):
        return FORMATS
    if name == "diskutil" and args and re.match("erase|zero|partition|reformat", args[0].lower()):
        return FORMATS
    if name in _FULL_SCREEN and not any(map(_NOT_FULL_SCREEN.fullmatch, args)):
        return INTERACTIVE
    if (_PROMPTS.fullmatch(name) and args in ([], ["-i"]) and input is None) or (name == "ssh" and _is_login(args)):
        return INTERACTIVE
    return None


def _is_login(ssh_args: list[str]) -> bool:
    return len(ssh_args) == len(_operands(ssh_args)) == 1


def _operands(args: list[str]) -> list[str]:
    return [arg for arg in args if not arg.startswith("-")]


def powershell_objection(script: str, *, cwd: str, home: str) -> str | None:
    """Coarser: it splits the script into statements and words, and does not look inside strings."""
    if len(script) > MAX_LENGTH:
        return TOO_LONG
    for statement in re.findall(r"""(?:"[^"]*"|'[^']*'|[^;|&(){}\n"'])+""", script.lower()):
        name, *args = [word.strip("\"'") for word in re.findall(r""""[^"]*"|'[^']*'|\S+""", statement)] or [""]
        name = ntpath.basename(name).removesuffix(".exe")
        if name in ("stop-computer", "restart-computer", "shutdown"):
            return SHUTS_DOWN
        if name in ("format", "format-volume", "clear-disk", "initialize-disk", "diskpart"):
            return FORMATS
        if name in ("read-host", "pause", "notepad", *_FULL_SCREEN):
            return INTERACTIVE
        if name in ("remove-item", "ri", "rm", "del", "rd", "rmdir") and any(re.match("-r|/s$", arg) for arg in args):
            for arg in args:
                arg = re.sub(r"^(~|\$home|\$env:userprofile)", lambda match: home, arg)
                path = ntpath.normpath(ntpath.join(cwd, arg)).lower().rstrip("*").rstrip("\\")
                if re.fullmatch(r"[a-z]:(\\windows)?", path) or f"{home.lower()}\\".startswith(f"{path}\\"):
                    return DELETES
    return None
