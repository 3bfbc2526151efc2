"""The denylist. It catches a disaster that is written plainly. It is a net, not a sandbox."""

from __future__ import annotations

import ntpath
import posixpath
import re
from dataclasses import replace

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
    "command": "",
    "builtin": "",
    "nohup": "",
    "setsid": "",
    "busybox": "",
    "coproc": "",
}
# An option, an assignment or a duration.
_WRAPPER_ARGUMENT = re.compile(r"-|\w+=|[\d.]+[smhd]?$")
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su"}
_SHELL_COMMAND_OPTION = re.compile(r"-[a-z]*c[a-z]*|--command")

_FULL_SCREEN = {"vi", "vim", "nvim", "nano", "pico", "emacs", "less", "more", "top", "htop", "btop", "watch", "passwd"}
_NOT_FULL_SCREEN_OPTION = re.compile(r"--version|--help|--batch|-b\w*|-l")
_REPLS = re.compile(r"python[\d.]*|ipython|node|irb|psql|mysql|sqlite3|tmux|screen|ftp|telnet")

_FORMATTERS = re.compile(r"mkfs(\..+)?|mke2fs|mkswap|newfs.*|wipefs|blkdiscard|[cs]?fdisk|s?gdisk|parted")
_DISKUTIL_ERASERS = ("erase", "zero", "partition", "reformat")
_DISK = re.compile(r"/+dev/+(sd|hd|vd|xvd|nvme|mmcblk|r?disk|md\d|dm-|mapper/)")

_POWER_COMMANDS = {"shutdown", "reboot", "halt", "poweroff"}
_POWER_RUNLEVELS = {"0", "6"}
_INIT_COMMANDS = {"systemctl", "init", "telinit"}

_RECURSIVE_OPTION = re.compile(r"-[a-zA-Z]*[rR][a-zA-Z]*|--r[ecursiv]*")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok")
_FIND_FILTER = re.compile(r"-(i?name|i?path|i?regex|size|empty|newer|user|[acm](time|min))")
_SYSTEM_FOLDER = re.compile(
    r"/(bin|boot|dev|etc|home|lib(64)?|opt|root|sbin|usr|var|System|Users)?|/(home|Users)/[^/]+"
)
_HOME_PREFIX = re.compile(r"^(~[\w-]*|\$HOME\b|\$\{HOME\b[^}]*\})")
_CWD_PREFIX = re.compile(r"^(\$PWD\b|\$\{PWD\}|\$\(pwd\))")
_BRACES = re.compile(r"(?P<before>[^{$]*)\{(?P<choices>[^{}]*,[^{}]*)\}(?P<after>[^{]*)")
_TRAILING_WILDCARDS = re.compile(r"(/\.?\*+)+$")

_POWERSHELL_STATEMENT = re.compile(r"""(?:"[^"]*"|'[^']*'|[^;|&(){}\n"'])+""")
_POWERSHELL_WORD = re.compile(r""""[^"]*"|'[^']*'|\S+""")
_POWERSHELL_POWER_COMMANDS = {"stop-computer", "restart-computer", "shutdown"}
_POWERSHELL_FORMATTERS = {"format", "format-volume", "clear-disk", "initialize-disk", "diskpart"}
_POWERSHELL_INTERACTIVE = {"read-host", "pause", "notepad", *_FULL_SCREEN}
_POWERSHELL_REMOVERS = {"remove-item", "ri", "rm", "del", "rd", "rmdir"}
_POWERSHELL_RECURSIVE_OPTION = re.compile("-r|/s$")
_POWERSHELL_HOME_PREFIX = re.compile(r"^(~|\$home|\$env:userprofile)")
_WINDOWS_SYSTEM_FOLDER = re.compile(r"[a-z]:(\\windows)?")


def objection(script: str, *, cwd: str, home: str) -> str | None:
    """Return why a bash script may not run, or None. It touches nothing."""
    if len(script) > MAX_LENGTH:
        return TOO_LONG
    try:
        return _BashChecker(cwd, home).check_script(script, depth=0)
    except (ValueError, RecursionError):
        return UNREADABLE


def powershell_objection(script: str, *, cwd: str, home: str) -> str | None:
    """Return why a PowerShell script may not run, or None.

    It is coarser than the check for bash: it splits the script into statements and words, and does not look inside
    strings.
    """
    if len(script) > MAX_LENGTH:
        return TOO_LONG
    for statement in _POWERSHELL_STATEMENT.findall(script.lower()):
        words = [word.strip("\"'") for word in _POWERSHELL_WORD.findall(statement)]
        if not words:
            continue
        name = ntpath.basename(words[0]).removesuffix(".exe")
        args = words[1:]
        if name in _POWERSHELL_POWER_COMMANDS:
            return SHUTS_DOWN
        if name in _POWERSHELL_FORMATTERS:
            return FORMATS
        if name in _POWERSHELL_INTERACTIVE:
            return INTERACTIVE
        if name in _POWERSHELL_REMOVERS and _removes_protected_windows_folder(args, cwd, home):
            return DELETES
    return None


class _BashChecker:
    """Checks a script's commands in order, and follows each `cd`.

    Each check returns the objection, or None. `depth` counts the scripts that lie around the one in hand, as with
    `bash -c`.
    """

    def __init__(self, cwd: str, home: str) -> None:
        self._cwd = cwd
        self._home = home

    def check_script(self, text: str, depth: int) -> str | None:
        if depth > _MAX_NESTING:
            return UNREADABLE
        for command in parse(text):
            if reason := self._check_command(command, depth):
                return reason
        return None

    def _check_command(self, command: Command, depth: int) -> str | None:
        if command.forks_itself:
            return FORK_BOMB
        if any(_DISK.match(path) for path in command.writes):
            return FORMATS
        if not command.words:
            return None
        name = posixpath.basename(command.words[0]).lower()
        args = command.words[1:]
        if name in _WRAPPERS:
            return self._check_wrapper(name, command, depth)
        if name == "eval":
            return self.check_script(" ".join(args), depth + 1)
        if name in _SHELLS:
            return self._check_shell(name, command, depth)
        if name == "find":
            return self._check_find(args, depth)
        if name in ("cd", "pushd"):
            self._cwd = self._absolute_path(_first_operand(args, default="~"))
        if name == "rm" and self._removes_protected_folder(args):
            return DELETES
        if _shuts_down(name, args):
            return SHUTS_DOWN
        if _overwrites_disk(name, args):
            return FORMATS
        if _is_interactive(name, args, command.input):
            return INTERACTIVE
        return None

    def _check_wrapper(self, name: str, command: Command, depth: int) -> str | None:
        """Check the command that a program such as `sudo` would run."""
        options, inner = _split_wrapper_args(name, command.words[1:])
        if name == "command" and ("-v" in options or "-V" in options):
            # It only looks the name up.
            return None
        if name == "env" and "-S" in options:
            return self.check_script(" ".join(inner), depth + 1)
        if name == "sudo" and not inner and ("-i" in options or "-s" in options):
            return INTERACTIVE
        if name == "xargs" and command.input:
            inner += command.input.split()
        return self._check_command(replace(command, words=inner), depth)

    def _check_shell(self, name: str, command: Command, depth: int) -> str | None:
        """Check the script that a shell gets from `-c` or from its input. A script in a file is not read."""
        args = command.words[1:]
        for index, arg in enumerate(args):
            if _SHELL_COMMAND_OPTION.fullmatch(arg):
                script = _first_operand(args[index + 1 :], default="")
                return self.check_script(script, depth + 1)
        # The operand of `su` is a user.
        runs_a_file = name != "su" and bool(_operands(args))
        if runs_a_file or "--version" in args:
            return None
        if command.input is None:
            return INTERACTIVE
        return self.check_script(command.input, depth + 1)

    def _check_find(self, args: list[str], depth: int) -> str | None:
        """Check what `find` deletes and runs. With a test such as -name it picks files out, and may delete them."""
        own_args, action = _split_find_args(args)
        has_filter = any(_FIND_FILTER.match(arg) for arg in own_args)
        # The second word counts too, for `sudo rm`.
        runs_rm = any(posixpath.basename(word) == "rm" for word in action[:2])
        deletes = runs_rm or "-delete" in own_args
        if deletes and not has_filter and self._is_protected(_first_operand(own_args, default=".")):
            return DELETES
        return self._check_command(Command(action), depth)

    def _removes_protected_folder(self, rm_args: list[str]) -> bool:
        recursive = any(_RECURSIVE_OPTION.fullmatch(arg) for arg in rm_args)
        return recursive and any(self._is_protected(operand) for operand in _operands(rm_args))

    def _is_protected(self, word: str) -> bool:
        """Return whether the word names a system or home folder, or everything in one, which is as bad."""
        for expanded in _expand_braces(word):
            if not expanded:
                continue
            path = _TRAILING_WILDCARDS.sub("", self._absolute_path(expanded)) or "/"
            holds_home = f"{self._home}/".startswith(f"{path}/")
            if holds_home or _SYSTEM_FOLDER.fullmatch(path):
                return True
        return False

    def _absolute_path(self, word: str) -> str:
        word = _HOME_PREFIX.sub(lambda match: self._home, word)
        word = _CWD_PREFIX.sub(".", word)
        path = posixpath.normpath(posixpath.join(self._cwd, word))
        # normpath keeps two leading slashes.
        return "/" + path.lstrip("/")


def _split_wrapper_args(wrapper: str, args: list[str]) -> tuple[list[str], list[str]]:
    """Return a wrapper's own options, without their values, and the command that follows them."""
    options_with_value = _WRAPPERS[wrapper].split()
    options = []
    index = 0
    while index < len(args) and _WRAPPER_ARGUMENT.match(args[index]):
        option = args[index]
        options.append(option)
        index += 2 if option in options_with_value else 1
    return options, args[index:]


def _split_find_args(args: list[str]) -> tuple[list[str], list[str]]:
    """Return the arguments of `find` itself, and the command that it runs for each file."""
    for index, arg in enumerate(args):
        if arg in _FIND_ACTIONS:
            return args[:index], args[index + 1 :]
    return args, []


def _expand_braces(word: str) -> list[str]:
    """Return `/a` and `/b` for `/{a,b}`. Only a word with one pair of braces is expanded."""
    match = _BRACES.fullmatch(word)
    if match is None:
        return [word]
    return [match["before"] + choice + match["after"] for choice in match["choices"].split(",")]


def _shuts_down(name: str, args: list[str]) -> bool:
    if name in _INIT_COMMANDS:
        request = _first_operand(args, default="")
        return request in _POWER_COMMANDS or request in _POWER_RUNLEVELS
    return name in _POWER_COMMANDS


def _overwrites_disk(name: str, args: list[str]) -> bool:
    if _FORMATTERS.fullmatch(name):
        only_lists = name.endswith(("disk", "parted")) and ("-l" in args or "--list" in args)
        return not only_lists
    if name == "diskutil":
        return bool(args) and args[0].lower().startswith(_DISKUTIL_ERASERS)
    return any(_DISK.match(path) for path in _written_paths(name, args))


def _written_paths(name: str, args: list[str]) -> list[str]:
    """Return the arguments that may name a file which the command writes to."""
    if name == "dd":
        return [arg.removeprefix("of=") for arg in args if arg.startswith("of=")]
    if name in ("tee", "shred"):
        return args
    if name == "cp":
        return args[-1:]
    return []


def _is_interactive(name: str, args: list[str], input: str | None) -> bool:
    if name in _FULL_SCREEN:
        return not any(_NOT_FULL_SCREEN_OPTION.fullmatch(arg) for arg in args)
    if _REPLS.fullmatch(name):
        return input is None and args in ([], ["-i"])
    if name == "ssh":
        # With only a host, it logs in.
        return len(args) == 1 and not args[0].startswith("-")
    return False


def _operands(args: list[str]) -> list[str]:
    return [arg for arg in args if not arg.startswith("-")]


def _first_operand(args: list[str], *, default: str) -> str:
    operands = _operands(args)
    return operands[0] if operands else default


def _removes_protected_windows_folder(args: list[str], cwd: str, home: str) -> bool:
    if not any(_POWERSHELL_RECURSIVE_OPTION.match(arg) for arg in args):
        return False
    for arg in args:
        expanded = _POWERSHELL_HOME_PREFIX.sub(lambda match: home, arg)
        path = ntpath.normpath(ntpath.join(cwd, expanded)).lower()
        folder = path.rstrip("*").rstrip("\\")
        holds_home = f"{home.lower()}\\".startswith(f"{folder}\\")
        if holds_home or _WINDOWS_SYSTEM_FOLDER.fullmatch(folder):
            return True
    return False
