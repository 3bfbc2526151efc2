"""Use a release as its users did, and keep what it stored in `samples/`. It needs tmux and git.

    mkdir ../released && git archive 28bb54d | tar -x -C ../released
    uv sync --frozen --project ../released
    uv run python -m tests.release.make_samples ../released 28bb54d

Every `gentui`, `uv-agent` and `server` below is the release's own. Only the backend and the model are today's, and
both are scripted. For a later release, correct the names of its doc pages, and add whatever else it stores.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from tests.release.backend import served_backend
from tests.release.stored import SAMPLES, pack, placeholders
from tests.support.terminal import Terminal
from tests.uv_agent.harness import write
from tests.uv_agent.model_server import ModelServer
from tests.uv_agent.wire_formats import Say, python

CACHES = {"__pycache__", ".cache", "envs"}
STRANDS_AGENT = '''\
from strands import Agent
from strands.models import Model


class Repeater(Model):
    """Replies with every text of the history that it was sent."""

    def get_config(self):
        return {}

    def update_config(self, **config):
        pass

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError

    async def stream(self, messages, *args, **kwargs):
        texts = [block["text"] for message in messages for block in message["content"]]
        yield {"messageStart": {"role": "assistant"}}
        yield {"contentBlockDelta": {"delta": {"text": f"Heard({' + '.join(texts)})"}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn"}}


agent = Agent(model=Repeater())
'''
OWN_PROGRAM = """\
from agent import agent

from gentui import GentUI

ui = GentUI.from_strands(agent)
if __name__ == "__main__":
    ui.run()
"""
MAPPED_WIDGET = """\
from gentui.tui.widgets.base import ToolWidget


class Size(ToolWidget):
    def on_result(self, text):
        self.show(f"Measured by {self.tool_name}")
"""
RAISE_PRICE = """\
from pathlib import Path

price = Path("price.txt")
price.write_text(f"{int(price.read_text()) + 1}\\n")
print("The price is", price.read_text())
"""


class Release:
    def __init__(self, folder):
        self.folder = folder

    def command(self, name):
        return str(self.folder / ".venv/bin" / name)

    def run(self, name, *arguments, code=0):
        done = subprocess.run([self.command(name), *arguments], capture_output=True, text=True, input="")
        assert done.returncode == code, done
        return done.stdout

    def app(self, *arguments):
        return Terminal(self.command("gentui"), *arguments)

    def page(self, name):
        return (self.folder / "docs" / name).read_text(encoding="utf-8")

    def blocks(self, page, language):
        return re.findall(rf"^```{language}\n(.*?)^```", self.page(page), re.MULTILINE | re.DOTALL)


def say(app, message, reply):
    app.say(message)
    app.see(reply)
    app.until(lambda: "esc stop" not in app.screen())


def leave(app):
    app.press("C-q")
    assert app.exit_code() == 0


def write_configs_and_code(release, backend):
    example = release.page("gentui.example.toml")
    write("~/.config/gentui/config.toml", example)
    write("every_key.toml", re.sub(r"^#(?=[\w\[])", "", example, flags=re.MULTILINE))
    targets, theme = release.blocks("configuration.md", "toml")
    targets = targets.replace("https://staging.example.com/agent", backend.url)
    write("gentui.toml", f'css = "my.tcss"\n{theme}\n{targets}\n[widgets]\nscreen_size = "cards:Size"\n')
    write("cards.py", MAPPED_WIDGET)
    write("my.tcss", release.blocks("configuration.md", "css")[0])
    write("gentui_plugins/sky.py", release.blocks("plugins.md", "python")[0])
    write("shout.py", release.blocks("architecture.md", "python")[0])
    write("documented.yaml", release.blocks("testing-agents.md", "yaml")[0])
    write("agent.py", STRANDS_AGENT)
    write("program.py", OWN_PROGRAM)
    release.run("gentui", "trust")
    release.run("gentui", "config", "-c", "every_key.toml")
    release.run("gentui", "test", "documented.yaml")


def hold_conversations(release):
    with release.app("staging", "--record", "chat") as app:
        app.see("The sky plugin is on.")
        say(app, "the weather", "It is clear in Lisbon.")
        app.say("now delete")
        app.answer("n")
        app.see("Kept a.txt.")
        say(app, "thanks, 谢谢", "You said: thanks")
        app.say("/save_test saved.yaml")
        app.until(Path("saved.yaml").exists)
        leave(app)
    release.run("gentui", "test", "saved.yaml")
    messages = ["-m", "the weather", "-m", "now delete", "-m", "thanks, 谢谢"]
    write("printed.json", release.run("gentui", "run", "chat.jsonl", *messages, "--reject", "--json"))

    with release.app("staging") as app:
        app.see("The sky plugin is on.")
        say(app, "my size", "The tool said")
        say(app, "please fail", "The model is down")
        app.say("please delete")
        app.see("tab answer")
        leave(app)

    for target, message, reply in [("demo", "table", "node_modules"), ("local", "one", "Heard(one)")]:
        with release.app(target) as app:
            app.see("The sky plugin is on.")
            say(app, message, reply)
            leave(app)

    with Terminal(release.command("python"), "program.py") as app:
        app.see("The sky plugin is on.")
        say(app, "from Python", "Heard(from Python)")
        leave(app)


def fill_the_examples_memory(release):
    command = [release.command("server"), "--scripted", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(line.split()[-1] for line in server.stdout if line.startswith("Connect:"))
            release.run("gentui", "run", url, "-m", "remember that the shop closes on Mondays")
        finally:
            server.terminate()


def use_uv_agent(release, model):
    config = json.loads(release.blocks("uv-agent-config.md", "json")[0])
    for provider in config["providers"].values():
        provider["base_url"] = f"{model.url}/v1"
    write("~/.uv-agent/config.json", json.dumps(config, indent=2))
    write(
        ".uv-agent/config.json", {"providers": {name: {"headers": {"X-Team": "shop"}} for name in config["providers"]}}
    )
    write("AGENTS.md", "Prices are whole numbers.\n")
    write("price.txt", "10\n")
    Image.new("RGB", (8, 8), "teal").save("logo.png")
    release.run("uv-agent", "trust")
    model.play(python("from uv_agent_runtime import look_at\n\nlook_at('logo.png')\n"), Say("It is teal."))
    release.run("uv-agent", "ask", "Look at the logo")
    # The three levels of that config use the three model APIs.
    for level in config["levels"]:
        model.play(Say(calls=[{"code": RAISE_PRICE}], reasoning="One more will do."), Say("I raised the price."))
        release.run("uv-agent", "ask", "--level", level, f"Raise the price, {level}")
    model.play(python("open('sale.txt', 'w').write('on')\n"))
    release.run("uv-agent", "ask", "--approval", "ask", "Start the sale", code=3)


def main(folder, name):
    release = Release(Path(folder).resolve())
    with tempfile.TemporaryDirectory() as scratch, served_backend() as backend, ModelServer() as model:
        root = Path(scratch).resolve()
        (root / "shop").mkdir()
        os.chdir(root / "shop")
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=str(root / "home"), LANG="C.UTF-8", UV_OFFLINE="1")
        os.environ.update(OPENAI_API_KEY="dummy-key", ANTHROPIC_API_KEY="dummy-key", AWS_EC2_METADATA_DISABLED="true")
        write_configs_and_code(release, backend)
        hold_conversations(release)
        fill_the_examples_memory(release)
        use_uv_agent(release, model)
        shutil.copy(release.folder / "tests/packaging/public_surface.txt", root)
        kept = [path for path in root.rglob("*") if CACHES.isdisjoint(path.relative_to(root).parts)]
        pack(root, kept, SAMPLES / name, placeholders(root, backend.url, model.url))


if __name__ == "__main__":
    main(*sys.argv[1:])
