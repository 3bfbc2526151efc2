import fcntl
import os
import shutil

import pytest

from tests.agentcore.runtime import Runtime
from tests.packaging.user import User, clean_environment, documented, shell
from tests.packaging.workspace import ROOT, project_files
from tests.support.serving import serving


@pytest.fixture
def clone(isolated, tmp_path_factory, monkeypatch):
    """A repository of the work tree as it is now, with its wheels built. All xdist workers share it."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "packaging"
    shared.mkdir(exist_ok=True)
    clone = shared / "clone"
    with (shared / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for name, value in clean_environment(shared).items():
            if value is None:
                monkeypatch.delenv(name, raising=False)
            else:
                monkeypatch.setenv(name, value)
        if not (shared / "built").exists():
            _commit_work_tree(clone)
            shell(documented("uv build --all-packages"), cwd=clone)
            (shared / "built").touch()
    return clone


def _commit_work_tree(clone):
    shutil.rmtree(clone, ignore_errors=True)
    for file in project_files():
        (clone / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, clone / file)
    shell("git init && git add . && git -c user.name=test -c user.email=test@localhost commit -m test", cwd=clone)


@pytest.fixture
def user(clone, monkeypatch):
    with serving(Runtime()) as backend:
        user = User(monkeypatch, backend)
        user.export(documented('export REPO="file://$PWD" WHEELS="$PWD/dist"'), cwd=clone)
        yield user
