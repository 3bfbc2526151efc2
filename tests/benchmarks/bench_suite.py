"""What `gentui test` costs, and how much of a test's reported time is not the agent's.

With TEST_ALL_BACKENDS=1 it hosts an agent of every framework, and otherwise of Strands alone.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import certifi

from tests.agentcore.runtime import ARN
from tests.hosting.environments import ALL_BACKENDS, FRAMEWORKS, QUIET, index_variables, make_project
from tests.support.terminal import GENTUI

TESTS = 1000
ROUNDS = 5
SLOW_TESTS = 150
FUNCTION = """
import time

def agent(text):
    time.sleep(0.5)
    return "done"
"""
LONG_FUNCTION = """
import asyncio

async def agent(text):
    await asyncio.sleep(0.5)
    for _ in range(500):
        yield "word "
"""


@dataclass
class Measured:
    cpu_seconds: float
    milliseconds: dict
    """Each test's reported time, by its name."""
    failed: set

    def wrong_verdicts(self):
        return len(self.failed ^ {name for name in self.milliseconds if "should fail" in name})

    def figures(self, prefix):
        times = [time for name, time in self.milliseconds.items() if "too slow" not in name]
        return {
            f"{prefix}.median_ms": statistics.median(times),
            f"{prefix}.p99_ms": statistics.quantiles(times, n=100, method="inclusive")[-1],
            f"{prefix}.max_ms": max(times),
            f"{prefix}.wrong": self.wrong_verdicts(),
        }


class Bench:
    def __init__(self, folder):
        self.folder = folder
        self.shared = Path(os.environ.get("TEST_SHARED_FOLDER") or folder)
        self.variables = {
            **os.environ,
            **QUIET,
            **index_variables(),
            "HOME": str(folder),
            "XDG_CONFIG_HOME": str(folder),
            "XDG_STATE_HOME": str(folder),
            "XDG_CACHE_HOME": str(self.shared / "cache"),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "OPENAI_API_KEY": "dummy",
        }

    def run(self, tests, target, *flags, **variables):
        """Run a suite of (name, message, expectations). The CPU time is the command's, from launch to exit."""
        lines = ["tests:"]
        for name, say, expect in tests:
            lines += [f"  - name: {name}", "    turns:", f"      - say: {say}", f"        expect: {{{expect}}}"]
        (self.folder / "suite.yaml").write_text("\n".join(lines))
        command = [GENTUI, "test", "suite.yaml", "--target", target, "--junit", "out.xml", *flags]
        before = children_cpu_seconds()
        done = subprocess.run(command, cwd=self.folder, env=self.variables | variables, capture_output=True, text=True)
        cpu_seconds = children_cpu_seconds() - before
        assert done.returncode in (0, 1), done.stderr
        cases = list(ElementTree.parse(self.folder / "out.xml").iter("testcase"))
        assert len(cases) == len(tests)
        milliseconds = {case.get("name"): float(case.get("time")) * 1000 for case in cases}
        return Measured(cpu_seconds, milliseconds, {case.get("name") for case in cases if is_failure(case)})

    def run_slow(self, target, say="0.5 10", **variables):
        """Run tests that take the agent half a second, and allow it one."""
        tests = [(f"test {number}", say, "max_seconds: 1") for number in range(SLOW_TESTS)]
        return self.run(tests, target, "--jobs", "50", **variables)

    def make_certificates(self):
        """Return a server's PEM file, and a bundle of the usual size that also trusts it."""
        key = self.folder / "key.pem"
        certificate = self.folder / "certificate.pem"
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
        command += ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(command, check=True, capture_output=True)
        key.write_text(key.read_text() + certificate.read_text())
        bundle = self.folder / "bundle.pem"
        bundle.write_text(Path(certifi.where()).read_text() + certificate.read_text())
        return str(key), str(bundle)


def is_failure(case):
    return case.find("failure") is not None or case.find("error") is not None


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def backend(*certificate):
    command = [sys.executable, "-m", "tests.benchmarks.suite_backend", *certificate]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            scheme = "https" if certificate else "http"
            yield f"{scheme}://127.0.0.1:{server.stdout.readline().strip()}"
        finally:
            server.kill()


def instant_tests():
    """Of each hundred, one has a wrong reply and one is too slow. The rest have 100 ms."""
    for number in range(TESTS):
        if number % 100 == 30:
            yield f"should fail {number}", "0 10", "contains: missing, max_seconds: 0.1"
        elif number % 100 == 60:
            yield f"should fail, too slow {number}", "0.12 10", "contains: word, max_seconds: 0.1"
        else:
            yield f"test {number}", "0 10", "contains: word, max_seconds: 0.1"


def measure_instant(bench, url, variants):
    figures = {}
    for name, flags in variants.items():
        rounds = [bench.run(list(instant_tests()), url, *flags) for _ in range(ROUNDS)]
        median = sorted(rounds, key=lambda measured: measured.cpu_seconds)[ROUNDS // 2]
        figures[f"{name}.cpu_ms"] = median.cpu_seconds * 1000 / TESTS
        figures |= median.figures(name)
        figures[f"{name}.wrong"] = sum(measured.wrong_verdicts() for measured in rounds)
    return figures


def measure_servers(bench):
    key, bundle = bench.make_certificates()
    with backend() as url, backend(key) as secure:
        runs = {
            "http": bench.run_slow(url),
            "http_long": bench.run_slow(url, say="0.5 500"),
            "https": bench.run_slow(secure, SSL_CERT_FILE=bundle),
            "openai": bench.run_slow("openai://scripted", OPENAI_BASE_URL=f"{secure}/v1", SSL_CERT_FILE=bundle),
            "agentcore": bench.run_slow(ARN, AWS_ENDPOINT_URL=secure, AWS_CA_BUNDLE=bundle),
        }
    return {key: value for name, measured in runs.items() for key, value in measured.figures(name).items()}


def measure_hosted(bench, frameworks):
    """Each framework's agent has a model that answers at once, and a synchronous tool that takes half a second."""
    (bench.folder / "function.py").write_text(FUNCTION)
    figures = bench.run_slow("function.py").figures("function")
    (bench.folder / "long.py").write_text(LONG_FUNCTION)
    figures |= bench.run_slow("long.py").figures("function_long")
    for framework in frameworks:
        project = make_project(framework, bench.folder / framework, bench.shared)
        project.edit("scenario.py", "KEEPS_LOG = True", "KEEPS_LOG = False")
        project.edit("scenario.py", '_log("multiplied")', "time.sleep(0.5)")
        figures |= bench.run_slow(project.target(), say="tool").figures(framework)
    return figures


def measure():
    variants = {
        "jobs1": ["--jobs", "1"],
        "jobs50": ["--jobs", "50"],
        "json": ["--jobs", "50", "--json", "out.json"],
    }
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(Path(temporary))
        with backend() as url:
            figures = measure_instant(bench, url, variants)
        figures |= measure_servers(bench)
        figures |= measure_hosted(bench, FRAMEWORKS if ALL_BACKENDS else ["strands"])
    return figures
