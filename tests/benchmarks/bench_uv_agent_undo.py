"""A snapshot of a repository of 10,000 committed files, beside `git status` in it. Medians, taken in turn."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from uv_agent.undo.snapshots import Snapshots

FILES = 10_000
ROUNDS = 21


def timed(work):
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder).resolve() / "work"
        for number in range(FILES):
            path = work / f"package{number % 20}/module{number % 500}/file{number}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"value = {number}\n" * 100)

        def git(*args):
            command = ["git", "-c", "user.name=B", "-c", "user.email=b@example.com", "-c", "gc.auto=0", *args]
            subprocess.run(command, cwd=work, env={"PATH": os.environ["PATH"]}, capture_output=True, check=True)

        # git reads again any file that is as new as its index.
        time.sleep(1.1)
        git("init"), git("add", "."), git("commit", "-m", "all")
        snapshots = Snapshots(work, work.parent / "snapshots")
        figures = {"first_snapshot_ms": timed(snapshots.take)}
        figures["first_of_a_later_process_ms"] = timed(Snapshots(work, work.parent / "snapshots").take)
        for case in ("unchanged", "edited"):
            statuses, takes = [], []
            for round in range(ROUNDS):
                for number in range(3 * (case == "edited")):
                    (work / f"package{number}/module{number}/file{number}.py").write_text("#" * (round + 1))
                statuses.append(timed(lambda: git("status")))
                takes.append(timed(snapshots.take))
            status, take = statistics.median(statuses), statistics.median(takes)
            figures |= {f"{case}_git_status_ms": status, f"{case}_snapshot_ms": take, f"{case}_ratio": take / status}
    return figures


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {value:.2f}")
