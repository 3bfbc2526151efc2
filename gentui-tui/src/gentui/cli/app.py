"""`gentui` with no subcommand: the app."""

from __future__ import annotations

import argparse
import gc
import sys

from gentui.cli.command_names import is_command
from gentui.cli.options import flag_values
from gentui.cli.parsers import app_parser
from gentui.cli.parsing import parse_arguments
from gentui.cli.side_flags import require_second_target
from gentui.config.consent import settings_after_asking
from gentui.inputs import read_attachments
from gentui.recordings import find_recording, new_recording_path, records_to_carry_on
from gentui.targets import check_address
from gentui.tui.shell.launch import Launch
from gentui_core.command import SUCCESS
from gentui_core.errors import UsageError


def main(argv: list[str]) -> int:
    args = _parse(argv)
    if args.completion:
        from gentui.cli.completion import shell_script

        print(shell_script(args.completion))
        return SUCCESS
    launch = _launch(args, argv)
    if sys.stdin.isatty() and sys.stderr.isatty():
        for side in launch.sides:
            side.begin_loading_agent()

    # Imports leave little garbage, and looking for it at the default rate would slow them by a sixth.
    gc.set_threshold(20_000)
    # Textual is slow to import, so --help and a wrong flag do without it.
    from gentui.tui.kit.terminal import require_terminal, run_app
    from gentui.tui.shell.app import GentuiApp

    app = GentuiApp(launch)
    require_terminal("With no terminal, use `gentui run TARGET -m TEXT`.")
    return run_app(app)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = app_parser()
    known_args, unknown = parser.parse_known_args(argv)
    others = [word for word in argv if word != known_args.target]
    if is_command(known_args.target, unknown or others):
        command = known_args.target
        raise UsageError(f"{command} is a command", fix=f"Put it before any flag: gentui {command} …")
    args = parse_arguments(parser, argv)
    if args.replay and (args.record or args.resume):
        raise UsageError("--replay cannot go with --record or --continue", fix="A replay only plays a recording back.")
    if args.start_from and (args.replay or args.resume):
        raise UsageError(
            "--from cannot go with --replay or --continue", fix="Each opens a conversation, so give only one."
        )
    require_second_target(args)
    if args.vs is not None and args.replay:
        raise UsageError(
            "--replay cannot go with --vs", fix="Compare with a recording as: gentui TARGET --vs NAME.jsonl"
        )
    return args


def _launch(args: argparse.Namespace, argv: list[str]) -> Launch:
    if args.vs is not None:
        from gentui.cli.versus import comparison_launch

        return comparison_launch(args, argv)
    return _replay_launch(args) if args.replay else _live_launch(args)


def _live_launch(args: argparse.Namespace) -> Launch:
    settings = settings_after_asking(flag_values(args), args.config, trust=args.trust)
    check_address(settings.config, settings.held_connection)
    record = new_recording_path(args.record) if args.record else None
    earlier = records_to_carry_on(args.start_from) if args.start_from else []
    attachments = read_attachments(settings.config.attach)
    return Launch(settings, resume=args.resume, record=record, earlier=earlier, attachments=attachments)


def _replay_launch(args: argparse.Namespace) -> Launch:
    from gentui_core.journal.reader import read_journal

    flags = flag_values(args)
    path = find_recording(args.replay)
    settings = settings_after_asking({**flags, "url": f"a replay of {path.name}"}, args.config, trust=args.trust)
    return Launch(settings, replay=read_journal(path))
