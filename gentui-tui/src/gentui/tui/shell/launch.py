"""What the app does once its prompt is up: imports, plugins, the Session, and a saved thread or a recording."""

from __future__ import annotations

import asyncio
import gc
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from gentui.background import LazyClient, in_background
from gentui.config.consent import TRUST_FIX
from gentui.config.load import Settings
from gentui.plugins import registry
from gentui.targets import connect, identity, new_session
from gentui.tui.kit.themes import theme_from_table
from gentui.tui.shell.plugin_host import call_safely
from gentui_core.conversation.records import NewThread, Record
from gentui_core.errors import GentuiError, UsageError
from gentui_core.text import count

if TYPE_CHECKING:
    from gentui.plugin_loader import Loaded
    from gentui.tui.shell.app import GentuiApp
    from gentui_core import Client, Session
    from gentui_core.journal.reader import Recording

_SLICE_SECONDS = 0.02


@dataclass
class Launch:
    """How the app was asked to start."""

    settings: Settings
    client: Client | None = None
    resume: bool = False
    record: Path | None = None
    replay: Recording | None = None


async def start(app: GentuiApp, launch: Launch) -> Session:
    config = app.config
    plugins = await in_background(partial(_import_the_rest, launch.settings))
    for theme in registry.themes.values():
        app.register_theme(theme)
    call_safely(app, "The theme", app.use_theme, config.theme)
    loop = asyncio.get_running_loop()

    def notify(text: str) -> None:
        loop.call_soon_threadsafe(lambda: session.conversation.notice(text, "warning" if "\n" in text else "info"))

    make: Callable[[], Client] = partial(connect, config, notify)
    client = LazyClient(make if launch.client is None else lambda: launch.client)  # type: ignore[arg-type,return-value]
    session = new_session(client, config)
    session.thread_id = app.thread_id
    for tool, handler in registry.tools.values():
        session.tools[tool.name] = replace(tool, handler=partial(handler, app))
    session.observe(app.inspector_log)
    app.attach(session)
    app.paint()
    for what, error in plugins.failures:
        app.report(what, error)
    if held := [*launch.settings.held_code, *launch.settings.held]:
        session.conversation.notice(
            "\n".join(["Left out, since this folder is not trusted:", *held, TRUST_FIX]), "warning"
        )
    if launch.replay is None:
        await _keep_records(app, session, launch)
        app.run_worker(_connect(app, session, client))
    for setup, name in plugins.setups.items():
        call_safely(app, name, setup, app)
    return session


def add_config_themes(app: GentuiApp) -> None:
    for name, table in app.config.themes.items():
        call_safely(app, "A theme", lambda name=name, table=table: app.register_theme(theme_from_table(name, table)))


async def apply_in_slices(session: Session, records: Sequence[Record]) -> None:
    """Typing stays alive while a long thread is read back."""
    breath = time.monotonic()
    for record in records:
        session.apply(record)
        if time.monotonic() - breath > _SLICE_SECONDS:
            await asyncio.sleep(0)
            breath = time.monotonic()


async def open_thread(app: GentuiApp, session: Session, path: Path) -> None:
    from gentui_core.journal.reader import read_journal

    store = app.threads
    journal = store.claim(path)
    try:
        recording = await in_background(partial(read_journal, path))
    except BaseException:
        journal.close()
        raise
    session.stop()
    await session.wait()
    store.close()
    store.journal, store.paused, app.hooks.enabled = journal, True, False
    app.transcript.settings.live_since = time.time()
    try:
        await apply_in_slices(session, [NewThread(t=time.time(), thread_id=session.thread_id), *recording.records])
    finally:
        store.paused, app.hooks.enabled = False, True
    session.restore([])
    app.prompt.sent[:0] = [message.text for message in session.conversation.messages if message.role == "user"]
    if recording.damaged:
        lost = count(recording.damaged, "damaged line")
        session.conversation.notice(f"Skipped {lost} in {path}. The rest of the thread is here.", "warning")


def _import_the_rest(settings: Settings) -> Loaded:
    for module in ("gentui_core.conversation.session", "gentui.tui.chat.transcript.factory", "gentui.threads"):
        import_module(module)
    from gentui.plugin_loader import load_plugins

    return load_plugins(settings)


async def _keep_records(app: GentuiApp, session: Session, launch: Launch) -> None:
    from gentui.threads import ThreadStore
    from gentui_core.journal.writer import Journal

    config = app.config
    target = identity(config) if launch.client is None else f"{app.target} in {Path.cwd()}"

    def warn(title: str, text: str) -> None:
        app.notify(text, title=title, severity="warning", timeout=15)

    app.threads = ThreadStore(
        target, config.secrets, partial(warn, "This thread is not being saved"), saving=config.save_threads
    )
    app.closers.append(app.threads.close)
    session.observe(app.threads)
    session.observe(app.hooks)
    try:
        if launch.record is not None:
            journal = Journal(
                launch.record,
                target=target,
                secrets=config.secrets,
                on_error=lambda error: warn("The recording is behind", str(error.strerror)),
            )
            app.closers.append(journal.close)
            session.observe(journal)
        if launch.resume:
            if not (paths := app.threads.paths()):
                raise UsageError("No thread is saved for this target", fix="This is a new one.")
            await open_thread(app, session, paths[0])
    except GentuiError as error:
        session.conversation.notice(str(error), "warning")


async def _connect(app: GentuiApp, session: Session, client: LazyClient) -> None:
    """Ahead of the first message, so that a broken target says so at once."""
    try:
        app.target = getattr(await client.ready(), "label", app.target)
    except GentuiError as error:
        if not session.busy and session.last_run is None:
            session.conversation.notice(error.title, "error", error)
    app.request_paint()
    await in_background(_warm_up)
    # What has been imported lives for good, and need not be walked by each collection.
    gc.freeze()


def _warm_up() -> None:
    """The first code block and the first chart would otherwise stall the stream."""
    from gentui.tui.kit.markdown.code import lexer_for

    lexer_for("python")
    # If this fails, so will the chart, and its card says why.
    with suppress(ImportError, OSError):
        import_module("gentui.tui.widgets.chart")
        import_module("plotext")
