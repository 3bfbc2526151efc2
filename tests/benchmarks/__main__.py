"""Prints every figure in docs/reference/performance.md."""

import argparse
import os
import pkgutil
import shlex
from functools import partial
from importlib import import_module
from pathlib import Path

from tests.benchmarks import bench_tui

MODULES = [
    module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name.startswith("bench_")
]
OTHERS = [name.removeprefix("bench_") for name in MODULES if name != "bench_tui"]


def report(label, measure):
    try:
        figures = "  ".join(f"{key}={float(f'{value:.3g}'):g}" for key, value in measure().items())
    except TimeoutError:
        figures = "unfinished"
    print(f"{label:20} {figures}", flush=True)


def main():
    names = [*bench_tui.CASES, *OTHERS]
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these, of: {', '.join(names)}")
    parser.add_argument("--beside", metavar="COMMAND", help="also measure another terminal client; the URL is appended")
    args = parser.parse_args()
    if unknown := set(args.names) - set(names):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    # Without bytecode, every start would compile its imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in args.names or names:
        if name in OTHERS:
            report(name, import_module(f"tests.benchmarks.bench_{name}").measure)
            continue
        report(name, partial(bench_tui.measure_case, name))
        if args.beside:
            report(f"{name} (beside)", partial(bench_tui.measure_case, name, shlex.split(args.beside)))


main()
