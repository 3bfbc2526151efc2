"""Makes an environment with the lowest version that we allow of each direct dependency, extras included.

    uv run python -m tests.packaging.lowest FOLDER

It changes neither uv.lock nor .venv. Every other package keeps its locked version where it can, so that a new release
of one of them does not change the result.
"""

import json
import subprocess
import sys
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version
from uv import find_uv_bin

from tests.packaging.workspace import BUNDLE, PACKAGES, ROOT, lower_bounds


def uv(*arguments):
    return subprocess.run([find_uv_bin(), *arguments], cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


def requirements():
    """Our packages with every extra, a pin for each lower bound, and the development tools."""
    ours = [f"-e {package.folder.as_uri()}[{','.join(package.extras)}]" for package in PACKAGES]
    pins = [f"{name}=={version}" for name, version in sorted(lower_bounds())]
    # The tools lose their own bounds, which ask for a newer pytest than our plugin does.
    tools = [Requirement(line).name for line in BUNDLE["dependency-groups"]["dev"]]
    return [*ours, *pins, *tools]


def install(folder):
    uv("venv", "--quiet", "--allow-existing", "--python", sys.executable, folder)
    wanted = folder / "requirements.in"
    wanted.write_text("\n".join(requirements()))
    # `uv pip compile` prefers the versions that are already in its output file.
    resolved = folder / "requirements.txt"
    resolved.write_text(
        uv("export", "--frozen", "--all-packages", "--all-extras", "--no-emit-workspace", "--no-hashes")
    )
    uv("pip", "compile", "--quiet", "--python", folder, "--output-file", resolved, wanted)
    uv("pip", "sync", "--quiet", "--python", folder, "--compile-bytecode", resolved)


def wrong_versions(folder):
    """A line for each direct dependency that the environment lacks, or has in another version than the lowest."""
    rows = json.loads(uv("pip", "list", "--quiet", "--python", folder, "--format", "json"))
    installed = {canonicalize_name(row["name"]): Version(row["version"]) for row in rows}
    return [
        f"{name} should be {lowest}, but is {installed.get(name, 'missing')}."
        for name, lowest in sorted(lower_bounds())
        if installed.get(name) != Version(lowest)
    ]


def main(folder):
    install(folder)
    if faults := wrong_versions(folder):
        sys.exit("\n".join(faults))
    print(f"{folder} has the lowest allowed version of all {len(lower_bounds())} direct dependencies.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
