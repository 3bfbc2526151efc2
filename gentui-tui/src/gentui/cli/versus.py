"""`gentui A --vs B`: turns the command line into a Launch for each side."""

from __future__ import annotations

import argparse
from dataclasses import replace

from gentui.address import parse_address
from gentui.cli.side_flags import flags_of_sides
from gentui.config.load import Settings
from gentui.config.sides import (
    SideSettings,
    drop_credential_variables,
    is_server,
    settings_of_sides,
    side_name,
    withheld_notice,
)
from gentui.inputs import read_attachments
from gentui.recordings import find_recording, new_recording_path, records_to_carry_on
from gentui.targets import check_address, identity, is_hosted
from gentui.tui.shell.launch import Launch, Role
from gentui_core.errors import UsageError


def comparison_launch(args: argparse.Namespace, argv: list[str]) -> Launch:
    flags, vs_flags = flags_of_sides(args, argv)
    first, second = settings_of_sides(flags, vs_flags, args.config, trust=args.trust)
    launch = _launch_of(first.settings, args)
    launch.versus = _launch_of(second.settings, args)
    launch.role = _role("A", flags.get("url"), first, second)
    launch.versus.role = _role("B", args.vs, second, first)
    files = [*first.settings.config.attach, *second.settings.config.attach]
    launch.attachments = read_attachments(dict.fromkeys(files))
    _plan_recordings([side for side in launch.sides if side.replay is None], args)
    if is_hosted(first.settings.config) or is_hosted(second.settings.config):
        drop_credential_variables()
    return launch


def _launch_of(settings: Settings, args: argparse.Namespace) -> Launch:
    check_address(settings.config, settings.held_connection)
    if parse_address(settings.config.address).kind == "replay":
        return _recorded_launch(settings)
    # Each side reads it anew, and so gets a thread id of its own.
    earlier = records_to_carry_on(args.start_from) if args.start_from else []
    return Launch(settings, resume=args.resume, earlier=earlier)


def _recorded_launch(settings: Settings) -> Launch:
    from gentui_core.conversation.records import Request
    from gentui_core.journal.reader import read_journal

    path = find_recording(settings.config.address)
    recording = read_journal(path)
    if not any(isinstance(record, Request) for record in recording.records):
        raise UsageError(f"{path} has no messages in it", fix="Record a conversation with --record NAME.")
    return Launch(replace(settings, config=replace(settings.config, state=None)), replay=recording)


def _role(letter: str, typed: str | None, side: SideSettings, other: SideSettings) -> Role:
    config = side.settings.config
    other_config = other.settings.config
    kind = parse_address(config.address).kind
    is_twin = identity(config) == identity(other_config)
    notices = []
    if side.withheld and kind != "replay":
        notices.append(withheld_notice(letter, side))
    return Role(
        letter,
        side_name(typed, config, other_config),
        other_config.secrets,
        notices,
        keeps_threads_apart=letter == "B" and is_twin,
        needs_own_otel_port=letter == "B" and is_server(other_config),
    )


def _plan_recordings(live_sides: list[Launch], args: argparse.Namespace) -> None:
    """Have `--record NAME` write NAME-a.jsonl and NAME-b.jsonl, or NAME.jsonl if only one side is live."""
    if not live_sides and (args.record or args.resume or args.start_from):
        fix = "Leave out --record, --continue and --from, or name a live target."
        raise UsageError("Both targets are recordings, so there is nothing to record or continue", fix=fix)
    if not args.record:
        return
    if len(live_sides) == 1:
        live_sides[0].record = new_recording_path(args.record)
        return
    name = args.record
    if parse_address(name).kind == "replay":
        name = name.rpartition(".")[0]
    for side, letter in zip(live_sides, "ab", strict=True):
        side.record = new_recording_path(f"{name}-{letter}")
