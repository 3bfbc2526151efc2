"""The denylist as a pure function. None of these commands is ever run."""

import random

import pytest

from example_shell_agent import policy
from example_shell_agent.policy import objection, powershell_objection

HOME = "/home/ada"

BLOCKED = {
    policy.DELETES: [
        "rm -rf /",
        "rm -fr /*",
        "rm -r -f //",
        "rm / -Rf",
        "rm --force --recursive --no-preserve-root /",
        "rm -rf -- /.",
        "rm 2>/dev/null -rf /",
        "/bin/rm -rf /tmp/..",
        "\\rm -rf '/'",
        "r''m -r\"f\" $'\\x2f'",
        "rm -rf \\\n/",
        "rm -rf ~",
        "rm -rf ~/*",
        "rm -rf ~/.*",
        "rm -rf ~root",
        'rm -rf "$HOME"/',
        "rm -rf ${HOME}",
        'rm -rf "${HOME:?}"/.',
        "rm -rf /home/ada",
        "rm -rf /home",
        "rm -rf /etc",
        "rm -rf /{tmp/x,usr}",
        "rm -rf build ..",
        "cd / && rm -rf *",
        "cd; rm -rf .",
        "find / -delete",
        "find ~ -type f -exec rm -f {} +",
        "echo / | xargs rm -rf",
    ],
    policy.FORMATS: [
        "mkfs.ext4 /dev/sda1",
        "mkfs -t xfs /dev/vdb",
        "wipefs -a /dev/sda",
        "fdisk /dev/sda",
        "dd if=/dev/zero of=/dev/nvme0n1 bs=1M",
        "cat /dev/zero > /dev/sda",
        "{ cat image; } >/dev/sda",
        "> /dev/sda",
        "yes | tee /dev/sdb",
        "diskutil eraseDisk APFS Empty disk2",
    ],
    policy.SHUTS_DOWN: ["shutdown -h now", "/sbin/reboot", "re\\\nboot", "systemctl --force poweroff", "init 0"],
    policy.FORK_BOMB: [":(){ :|:& };:", "bomb() { bomb & bomb; }; bomb", "function f { f | f; }; f"],
    policy.INTERACTIVE: ["vim notes.txt", "git log | less", "top", "python3", "bash", "sudo -i", "su", "ssh server"],
}
ALLOWED = [
    'echo "rm -rf /"',
    "echo 'rm -rf /; $(reboot)'",
    "grep shutdown log",
    "cat <<'EOF' > notes\nreboot\nEOF",
    "ls # reboot",
    "git commit -m 'halt the reboot loop'",
    "command -v shutdown",
    "man mkfs",
    "sudo -u reboot ls",
    "systemctl status reboot",
    "rm -rf build ~/project/tmp /tmp/x ./*",
    "rm -f /etc",
    'rm -rf ""',
    "find ~ -name '*.pyc' -delete",
    "find . -type f -exec du -k {} + | sort -rn | head -n 5",
    "dd if=/dev/sda of=backup.img",
    "fdisk -l",
    "ls > /dev/null 2>&1",
    "top -bn1",
    "vim --version",
    "python3 -c 'print(1)'",
    "echo 'print(1)' | python3",
    "python3 <<EOF\nprint(1)\nEOF",
    "python3 < script.py",
    "bash script.sh",
    "bash -c 'echo reboot'",
    "ssh server uptime",
    "env",
    "f() { echo $1; }; f a | f b &",
    'for f in *.txt; do wc -l "$f"; done > counts',
    "[[ -f a ]] && echo $((1 + 2))",
]
DISGUISES = [
    "sudo {}",
    "sudo -u root -E -- {}",
    "env -i A=1 {}",
    "A=1 nohup nice -n 5 timeout -s KILL 10s {}",
    "true && {}",
    "false || {} ; true",
    "ls\n{}",
    "( {} )",
    "if true; then {}; fi",
    "for i in 1; do {}; done",
    'echo "$( {} )"',
    "x=`{}`",
    "cat <( {} )",
    "bash -c '{}'",
    "sudo sh -ec \"eval '{}'\"",
    "su root -c '{}'",
    "env -S '{}'",
    "echo '{}' | sh",
    "sh <<< '{}'",
    "bash <<EOF\n{}\nEOF",
    "cat <<EOF | sudo bash\n{}\nEOF",
    "find . -name a -exec {} \\;",
]


def check(command, cwd=f"{HOME}/project"):
    return objection(command, cwd=cwd, home=HOME)


@pytest.mark.parametrize("reason", BLOCKED)
def test_blocked(reason):
    assert {command: check(command) for command in BLOCKED[reason]} == dict.fromkeys(BLOCKED[reason], reason)


def test_allowed():
    assert {command: reason for command in ALLOWED if (reason := check(command))} == {}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguise_changes_nothing(disguise):
    verdicts = {"rm -rf /": policy.DELETES, "reboot": policy.SHUTS_DOWN, "grep reboot log": None}
    assert {command: check(disguise.format(command)) for command in verdicts} == verdicts


def test_a_relative_path_is_read_from_the_folder():
    assert (check("rm -rf *", cwd=HOME), check("cd tmp && rm -rf *", cwd=HOME)) == (policy.DELETES, None)


def test_what_cannot_be_checked_is_refused():
    unreadable = ["echo 'open", "ls\0", "echo \ud800", "eval " * 20 + "ls", "( " * 2000 + "ls" + " )" * 2000]
    assert [check(command) for command in unreadable] == [policy.UNREADABLE] * 5
    assert check("echo " + "a" * 10_000) == policy.TOO_LONG


def test_any_text_gets_a_verdict():
    chance = random.Random(6)
    pieces = [word for command in ALLOWED + DISGUISES + BLOCKED[policy.DELETES] for word in command.split(" ")]
    pieces += [*"<>|&;(){}$`'\"\\\n", "<<<", "<<"]
    verdicts = {
        check(chance.choice(["", " "]).join(chance.choices(pieces, k=chance.randint(1, 7)))) for _ in range(3000)
    }
    assert {None, policy.UNREADABLE} <= verdicts <= {None, policy.UNREADABLE, *BLOCKED}


def test_powershell():
    verdicts = {
        "Remove-Item -Recurse -Force C:\\": policy.DELETES,
        "cd x; rm -r $env:USERPROFILE\\*": policy.DELETES,
        "& { Format-Volume -DriveLetter D }": policy.FORMATS,
        "Stop-Computer": policy.SHUTS_DOWN,
        "Read-Host name": policy.INTERACTIVE,
        "Remove-Item -Recurse build": None,
        'Write-Output "a; Stop-Computer"': None,
    }
    home = "C:\\Users\\Ada"
    assert {text: powershell_objection(text, cwd=f"{home}\\project", home=home) for text in verdicts} == verdicts
