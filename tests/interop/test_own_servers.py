import subprocess

from tests.interop.own_servers import TOKEN
from tests.interop.servers import BIN


def test_check_finds_nothing_in_our_servers(ours):
    command = [BIN / "gentui", "check", ours.url, "--strict", "-m", "hello", "-m", ours.risky]
    for answer in ("--reject", "--approve"):
        result = subprocess.run([*command, answer, "--token", TOKEN], capture_output=True, text=True)
        assert result.returncode == 0 and "of 3 runs" in result.stdout, result.stdout + result.stderr
    refused = subprocess.run([*command, "--approve"], capture_output=True, text=True)
    assert (refused.returncode, "401" in refused.stderr) == (1, True)
    assert ours.approvals == 1
