import os
import sys

from uv_agent.cli import main

# `python -m` puts the workspace first on the path, where a script could plant a module for the host to import.
if not sys.flags.safe_path and sys.path[0] == os.getcwd():
    del sys.path[0]

raise SystemExit(main())
