"""`--otel` in each command, and the `otel` setting."""

import asyncio
import json
import socket
from pathlib import Path

import pytest

from gentui import GentUI
from gentui.cli import main
from gentui.cli.options import add_connection_flags, add_target, new_parser
from gentui.config.load import load_config, load_settings
from gentui.tui.shell.app import GentuiApp
from gentui.tui.shell.launch import Launch
from gentui_core import HttpClient, Session, UsageError
from gentui_core.journal.reader import read_journal
from gentui_core.testing import ScriptedClient
from tests.core.otlp_backend import free_port, late_backend
from tests.support.driver import driving
from tests.support.traces import model_calls

FAILING_SUITE = "tests:\n  - name: fails\n    turns:\n      - say: hi\n        expect: {contains: Bye}\n"


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def url(port):
    with late_backend(port) as url:
        yield url


def calls_in(recording):
    session = Session(ScriptedClient())
    session.restore(read_journal(recording).records)
    return model_calls(session)


@pytest.mark.parametrize(
    ("line", "otel"), [("--otel demo", 4318), ("demo --otel", 4318), ("--otel 99 demo", 99), ("demo", None)]
)
def test_the_flag_takes_only_a_number(line, otel):
    parser = new_parser("", "", "")
    add_target(parser)
    add_connection_flags(parser)
    for args in (parser.parse_args(line.split()), parser.parse_intermixed_args(line.split())):
        assert (args.target, args.otel) == ("demo", otel)


def test_the_setting_is_a_switch_or_a_port_and_needs_trust():
    assert [load_config(otel=value).otel_port for value in (False, True, 4319)] == [None, 4318, 4319]
    for wrong in (-1, 65536, "4318"):
        with pytest.raises(UsageError, match="a port such as 4318"):
            load_config(otel=wrong)
    Path("gentui.toml").write_text("otel = true")
    held = load_settings({})
    assert (held.config.otel_port, held.held_connection) == (None, ["gentui.toml: otel = True"])
    assert load_settings({}, trust=True).config.otel_port == 4318


def test_run_waits_for_late_spans(url, port, capfd):
    assert main(["run", url, "--otel", str(port), "-m", "a", "-m", "b", "--json", "--record", "kept"]) == 0
    document = json.loads(capfd.readouterr().out)
    assert [span["system"] for span in document["trace"] if span["kind"] == "model"] == ["Be brief."] * 4
    assert document["usage"]["inputTokens"] == 200
    assert len(calls_in(Path("kept.jsonl"))) == 4


def test_suites_share_the_port_and_each_failure_is_recorded_with_its_own_spans(url, port):
    for name in ("a", "b"):
        Path(f"{name}.yaml").write_text(f"target: {url}?{name}\n{FAILING_SUITE}")
    assert (
        main(["test", "--otel", str(port), "a.yaml", "b.yaml", "-j", "4", "--repeat", "2", "--recordings", "out"]) == 1
    )
    assert [len(calls_in(recording)) for recording in Path("out").iterdir()] == [2] * 4


def test_it_is_ignored_where_there_is_no_server_and_refused_by_serve(capfd):
    Path("agent.py").write_text("def agent(message):\n    return 'Hi'\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flag = f"--otel={taken.getsockname()[1]}"
        assert main(["run", "agent.py:agent", flag, "-m", "hi"]) == 0
        assert "--otel is ignored" in capfd.readouterr().err
        assert main(["serve", "demo", "--port", "0", flag]) == 2
        assert "no effect on a server" in capfd.readouterr().err


async def test_the_app_names_a_port_in_use_and_listens_once_it_is_free(url, port):
    with socket.create_server(("127.0.0.1", port)) as taken:
        assert await asyncio.to_thread(main, ["check", url, "--otel", str(port)]) == 2
        app = GentuiApp(Launch(load_settings({"url": url, "otel": port, "splash": False})))
        async with driving(app) as ui:
            await ui.see(f"Cannot receive spans on port {port}", "another Gentui")
            taken.close()
            await ui.turn("hi")
            await ui.until(lambda: len(model_calls(app.chat.session)) == 2)


async def test_an_app_made_in_python_takes_the_setting(url, port):
    app = GentUI(HttpClient(url), otel=port, splash=False).build()
    async with driving(app) as ui:
        await ui.turn("hi")
        await ui.until(lambda: len(model_calls(app.chat.session)) == 2)
