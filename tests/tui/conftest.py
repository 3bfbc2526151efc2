import sys

import pytest

from gentui import GentUI, plugins
from gentui.a2ui import catalog
from gentui.tui.widgets import component, registry
from gentui_core.testing import ScriptedClient
from tests.support.driver import driving


@pytest.fixture(autouse=True)
def no_plugins_left_behind(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for table in (*vars(plugins.registry).values(), registry._registered, component._registered, catalog.custom):
        table.clear()


def chat(*scripts, size=(80, 24), **options):
    """The app on a ScriptedClient, which is `driver.app.launch.client`."""
    return driving(GentUI(ScriptedClient(*scripts), **{"splash": False, **options}).build(), size)


def inputs(ui):
    return ui.app.launch.client.inputs
