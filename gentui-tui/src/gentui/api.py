"""Starting the app from Python."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gentui.config.consent import settings_after_asking
from gentui.config.load import Settings, load_settings
from gentui.config.model import Config
from gentui.recordings import new_recording_path
from gentui_host.handover import hand_over, is_loading_target

if TYPE_CHECKING:
    from gentui.tui.shell.app import GentuiApp
    from gentui_core import Client


class GentUI:
    """The app, on any Client.

    `config` is a `gentui.config.Config` or the path of a config file; without one, the usual files are read. Each
    option is a config key, and overrides them.
    """

    def __init__(self, adapter: Client, config: Config | str | Path | None = None, **options: Any) -> None:
        self.adapter = adapter
        self._config = config
        self._options = options
        hand_over(adapter)
        # A target's environment may lack what checks the options, and they are not used there.
        if options and not is_loading_target():
            from gentui.config.validate import checked

            self._options = checked(options, "GentUI", strict=False)

    @classmethod
    def from_strands(cls, agent: Any, config: Config | str | Path | None = None, **options: Any) -> GentUI:
        """The app, on a Strands agent, graph or swarm in this process."""
        from gentui.adapters.strands import StrandsAGUIAdapter

        return cls(StrandsAGUIAdapter(agent), config, **options)

    def build(self) -> GentuiApp:
        """The Textual app, not yet running. A folder that has not been trusted is left out, without a question."""
        return self._build(ask=False, record=None)

    def run(self, record: str | Path | None = None) -> None:
        """Take over the terminal until the user quits. `record` names a recording to write."""
        if is_loading_target():
            # `gentui agent.py` is importing a file that ends with this call.
            return
        from gentui.tui.kit.terminal import require_terminal, run_app

        require_terminal("Run this file in one, or use `gentui run agent.py:agent -m TEXT`.")
        recording = new_recording_path(record) if record else None
        exit_code = run_app(self._build(ask=True, record=recording))
        if exit_code:
            raise SystemExit(exit_code)

    def _build(self, *, ask: bool, record: Path | None) -> GentuiApp:
        from gentui.inputs import read_attachments
        from gentui.tui.shell.app import GentuiApp
        from gentui.tui.shell.launch import Launch

        config = self._config
        # With an address of our own, the folder's cannot be a reason to ask for trust.
        options = {"url": "in-process", **self._options}
        if isinstance(config, Config):
            settings = Settings(replace(config, **self._options), import_paths=[Path.cwd()])
        else:
            load = settings_after_asking if ask else load_settings
            settings = load(options, Path(config) if config else None)
        attachments = read_attachments(settings.config.attach)
        return GentuiApp(Launch(settings, client=self.adapter, record=record, attachments=attachments))
