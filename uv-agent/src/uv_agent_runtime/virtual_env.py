"""Finding the project's own virtual environment. The host tells the model of it through this module too."""

from __future__ import annotations

import os

PROGRAMS_FOLDER = "Scripts" if os.name == "nt" else "bin"
_NAMES = (".venv", "venv")


def project_environment(folder: str, workspace: str) -> str | None:
    """Return the virtual environment that is nearest to `folder`, or else the workspace's.

    The search goes up to the git root, since the packages of one repository often share an environment.
    """
    for candidate in [*_up_to_root(folder, workspace), *_up_to_root(workspace, workspace)]:
        for name in _NAMES:
            environment = os.path.join(candidate, name)
            if os.path.isfile(os.path.join(environment, "pyvenv.cfg")):
                return environment
    return None


def _up_to_root(start: str, workspace: str) -> list[str]:
    """List `start` and its parents, up to the git root. Outside a repository, stay inside the workspace."""
    folders = [os.path.realpath(start)]
    while not os.path.exists(os.path.join(folders[-1], ".git")):
        parent = os.path.dirname(folders[-1])
        if parent == folders[-1]:
            end = folders.index(workspace) if workspace in folders else 0
            return folders[: end + 1]
        folders.append(parent)
    return folders
