"""A workspace, a config that points at the scripted model, and the two doors: the Client and the command."""

import asyncio
import json
import subprocess
import sys
import zipfile
from pathlib import Path

from gentui_core import Message, Notice, Observer, Session
from tests.uv_agent.wire_formats import FORMATS, python
from uv_agent import UvAgentClient
from uv_agent.config.layers import merge
from uv_agent.paths import project_state
from uv_agent.threads.store import ThreadStore

APIS = list(FORMATS)
KEY = "sk-test-0123456789abcdef"
COMMAND = [sys.executable, "-m", "uv_agent"]


def write(path, content):
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(content) if isinstance(content, dict) else content
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def settings_for(url, **more):
    """A level for each API, under its name."""
    base = {
        "providers": {"test": {"base_url": f"{url}/v1", "api_key_env": "TEST_MODEL_KEY"}},
        "models": {api: {"provider": "test", "model": "m", "api": api} for api in APIS},
        "levels": {api: {"model": api} for api in APIS},
    }
    return merge(base, more)


def make_wheel(folder, name, source):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", source)
        wheel.writestr(f"{name}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        wheel.writestr(f"{name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{name}-1.0.dist-info/RECORD", "")


def needing(*dependencies):
    return f"# /// script\n# dependencies = {json.dumps(dependencies)}\n# ///\n"


async def until(condition):
    async with asyncio.timeout(60):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value


def is_dead(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1] in ("", "Z")


class Agent(Observer):
    def __init__(self, model):
        self.model = model
        self.session = None
        self.events = []
        self.configure()

    def configure(self, **more):
        write("~/.uv-agent/config.json", settings_for(self.model.url, **more))

    def event(self, event):
        self.events.append(event)

    def start(self):
        if self.session is None:
            self.session = Session(UvAgentClient(), thread_id="thr_test")
            self.session.observe(self)
        return self.session

    async def restart(self):
        """As a new process would: only what is on disk carries over."""
        await self.session.aclose()
        self.session = None

    async def say(self, text="go", *, level=None, status="success"):
        run = await self.start().send(text, {"level": level})
        assert run.status == status, run.error
        assert not self.slips
        return run

    async def run(self, code, **arguments):
        """Have the model run one script, and return its stored result."""
        self.model.play(python(code, **arguments))
        await self.say()
        return self.results[-1]

    async def told(self, code, **arguments):
        """Have the model run one script, and return the text that it is given."""
        await self.run(code, **arguments)
        return self.model.last.results[-1]

    async def output(self, code, **arguments):
        result = await self.run(code, **arguments)
        assert result["returncode"] == 0, result
        return result["stdout"]

    def texts(self, role="assistant"):
        return [
            item.text for item in self.session.conversation.items if isinstance(item, Message) and item.role == role
        ]

    @property
    def slips(self):
        """Faults in the event stream. Broken arguments are the model's, and are passed on as they are."""
        return [warning for warning in self.session.warnings if warning.rule != "arguments-not-json"]

    @property
    def notices(self):
        return [item.text for item in self.session.conversation.items if isinstance(item, Notice)]

    @property
    def live_output(self):
        return "".join(e.value["delta"] for e in self.events if e.type == "CUSTOM" and e.name == "gentui.tool_output")

    @property
    def state(self):
        return project_state(Path.cwd())

    @property
    def thread_file(self):
        return self.state / "threads" / "thr_test.jsonl"

    @property
    def results(self):
        """The stored results of the latest thread that is not a nested agent's."""
        latest = ThreadStore(self.state).list(limit=1)[0]
        records = ThreadStore(self.state).read(latest.id).records
        return [json.loads(record.content) for record in records if record.type == "result"]

    def records(self, kind):
        lines = map(json.loads, self.thread_file.read_bytes().splitlines())
        return [line for line in lines if line["type"] == kind]
