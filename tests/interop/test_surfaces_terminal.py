"""A form from the real ag-ui-strands adapter, filled in and sent in a real terminal."""

import json

from tests.support.a2ui_backend import a2ui_backend
from tests.support.terminal import GENTUI, Terminal, needs_tmux


@needs_tmux
def test_a_generated_form_is_filled_in_and_the_model_gets_the_values_once():
    with (
        a2ui_backend() as (url, model),
        Terminal(GENTUI, url, "--props", '{"injectA2UITool": true}', size=(100, 50)) as terminal,
    ):
        terminal.see("● ready")
        terminal.say("generate")
        terminal.see("Here is the form.")
        terminal.see("enter send  tab surface")
        terminal.see("▐ Book ▌")
        terminal.press("Tab", *"Ada", "Tab", "Right", "Space", "Tab", "Space", "Tab", "Enter")
        terminal.see("Received.")
        screen = terminal.screen()
        assert (screen.count("Book a table"), "warning" in screen) == (1, False)
        [result] = [
            block["toolResult"]["content"][0]["text"]
            for message in model.seen[-1]
            for block in message["content"]
            if "The user pressed" in json.dumps(block.get("toolResult"))
        ]
        assert result.endswith('Context: {"name":"Ada","seat":["out"],"news":true}')
