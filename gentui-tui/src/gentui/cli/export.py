"""`gentui export`: writes a recording as one web page, or as Markdown."""

from __future__ import annotations

import os
from dataclasses import replace

from gentui.cli.output import log
from gentui.cli.parsers import export_parser
from gentui.cli.parsing import parse_arguments
from gentui.config.load import load_settings, read_sources
from gentui.export.files import destination_for, write_file
from gentui.recordings import find_recording
from gentui_core.command import SUCCESS
from gentui_core.errors import UsageError


def main(argv: list[str]) -> int:
    args = parse_arguments(export_parser(), argv)
    if args.out == "-":
        raise UsageError("An export cannot go to stdout", fix="Name a file, such as chat.html or chat.md.")
    recording = find_recording(args.recording)
    path, format = destination_for(args.out, recording.stem)
    if os.path.exists(path) and path.samefile(recording):
        raise UsageError(f"{path} is the recording itself", fix="Give another name.")
    if os.path.lexists(path) and not args.force:
        raise UsageError(f"{path} already exists", fix="Give another name, or add --force to replace it.")

    # These are slow to import, so --help and a wrong name do without them.
    from gentui.export.recording import read_recording
    from gentui_core.spans.prices import Prices

    config = load_settings({}).config
    document = read_recording(recording, Prices(config.prices), log)
    # A reply may have spelled out a credential of any target, in pieces that the recording kept.
    settings = [layer.values for layer in read_sources()]
    document = replace(document, secrets=config.secrets, inputs=[*document.inputs, *settings])
    write_file(path, document.text(format), replace=args.force)
    log(f"Wrote {path}.")
    return SUCCESS
