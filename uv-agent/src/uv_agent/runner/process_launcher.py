"""Become a background process's command. This program starts inside the sandbox, with the standard library alone.

The arguments, folder and variables that a script chose come as JSON on stdin. They take effect only here, since a
variable such as LD_PRELOAD would run the script's code in any program that started before the sandbox did.
"""

import json
import os
import signal
import sys

_CANNOT_RUN = 127


def main() -> None:
    command = json.load(sys.stdin)
    args = command["args"]
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    # Python ignores these two, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.chdir(command["cwd"])
        os.execvpe(args[0], args, command["env"])
    except (OSError, ValueError, TypeError) as error:
        print(f"Cannot run {args[0]}: {error}", file=sys.stderr)
        sys.exit(_CANNOT_RUN)


if __name__ == "__main__":
    main()
