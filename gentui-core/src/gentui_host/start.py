"""The script with which the child starts. Its one argument is JSON that `gentui_core.hosting.child` writes.

Our packages are lent to the child one by one. The folder that holds them must stay off the import path, since
everything else in it may be built for another Python.
"""

import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

OLDEST_PYTHON = (3, 10)


class LentPackages:
    """Finds our own packages, each in the folder that the parent named for it."""

    def __init__(self, folders: "dict[str, str]") -> None:
        self._folders = folders

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name not in self._folders:
            return None
        return PathFinder.find_spec(name, [self._folders[name]])


def start() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("This is Python {}.{}. Gentui needs 3.10 or newer to run an agent.".format(*sys.version_info))
    own_folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != own_folder]
    options = json.loads(sys.argv[1])
    sys.meta_path.insert(0, LentPackages(options["lent"]))

    from gentui_host.bytecode import keep_bytecode_in

    keep_bytecode_in(options["bytecode"])

    from gentui_host.host import Host

    sys.path += [folder for folder in options["path"] if folder not in sys.path]
    Host(options).serve()


if __name__ == "__main__":
    start()
