"""`@ag-ui/client` against our servers. Needs TEST_NPM=1, Node and npm."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.interop.own_servers import TOKEN
from tests.interop.servers import REAL_ENVIRONMENT

pytestmark = pytest.mark.skipif(not os.environ.get("TEST_NPM"), reason="set TEST_NPM=1 to install @ag-ui/client")


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    install = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "@ag-ui/client@1.0.5"]
    subprocess.run(install, env=REAL_ENVIRONMENT, check=True)
    return shutil.copy(Path(__file__).with_name("reference_client.mjs"), folder)


def test_a_chat_a_rejection_and_an_approval(script, ours):
    result = subprocess.run(["node", script, ours.url, TOKEN, ours.risky], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    runs = json.loads(result.stdout)
    assert [run["outcome"] for run in runs] == ["success", "interrupt", "success", "interrupt", "success"]
    assert runs[0]["spoke"] and runs[-1]["spoke"]
    assert ours.approvals == 1
