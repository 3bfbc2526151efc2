"""Reads the keys of a suite, a test or a turn that say what the agent is given."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node, ScalarNode

from gentui.inputs import json_or_file
from gentui.paths import user_path
from gentui.suite.datasets.filled import FilledText, cells_in
from gentui.suite.model import Inputs
from gentui.suite.nodes import Document
from gentui_core.attachments import Attachment, check_total_size
from gentui_core.errors import UsageError

INPUT_KEYS = ("state", "context", "props", "attach")


class InputReader:
    """A path is relative to the suite. A file that many tests name is read once."""

    def __init__(self, doc: Document) -> None:
        self._doc = doc
        self._files: dict[Path, Attachment] = {}
        self._json_files: dict[str, Any] = {}

    def read(self, fields: dict[str, Node], outer: Inputs | None = None) -> Inputs:
        """Return the inputs among `fields`, added to those of the level around them. A state replaces the outer one."""
        outer = outer or Inputs()
        state = self._object(fields["state"], "state") if "state" in fields else outer.state
        props = self._object(fields["props"], "props") if "props" in fields else {}
        context = self._context(fields["context"]) if "context" in fields else {}
        attachments = outer.attachments
        if "attach" in fields:
            attachments = self._attachments(fields["attach"], attachments)
        return Inputs(state, {**outer.context, **context}, {**outer.props, **props}, attachments)

    def _object(self, node: Node, key: str) -> dict[str, Any]:
        if isinstance(node, ScalarNode) and node.value.startswith("@"):
            value = self._json_file(node, key)
        else:
            value = self._doc.data(node, to_send=True)
        if not isinstance(value, dict):
            fix = f"Write it like {key}: {{name: value}}, or {key}: '@{key}.json'."
            if cells_in(node):
                fix = f"Write it like {key}: {{name: {{{{column}}}}}}. A cell can hold keys only in JSON or YAML."
            raise self._doc.error(node, f"{key} must hold keys", fix)
        return value

    def _json_file(self, node: ScalarNode, key: str) -> Any:
        self._doc.refuse_cells(node, f"the file for {key}")
        if node.value not in self._json_files:
            try:
                self._json_files[node.value] = json_or_file(f"@{self._path(node.value[1:])}", key)
            except UsageError as error:
                raise self._placed(error, node) from None
        return self._json_files[node.value]

    def _context(self, node: Node) -> dict[str, str]:
        doc = self._doc
        if not isinstance(node, MappingNode):
            fix = "Write it like context: {customer: u-42}."
            raise doc.error(node, "context must hold a value for each description", fix)
        context = {}
        for key, value in node.value:
            description = doc.text(key, "a description")
            if description in context:
                raise doc.error(key, "this description is given twice", "Give it once.")
            context[description] = doc.text(value, "a value of the context")
        return context

    def _attachments(self, node: Node, outer: list[Attachment]) -> list[Attachment]:
        attachments = list(outer)
        for item in self._doc.items(node, "attach"):
            path = self._path(self._doc.text(item, "attach"))
            self._refuse_other_folders(item)
            try:
                if path not in self._files:
                    self._files[path] = Attachment.from_file(path)
                attachments.append(self._files[path])
                check_total_size(attachments)
            except UsageError as error:
                raise self._placed(error, item) from None
        return attachments

    def _refuse_other_folders(self, node: Node) -> None:
        """Raise UsageError if a cell leads out of the folder that the suite names. It could send any of our files."""
        if not isinstance(node, FilledText):
            return
        typed_folder = self._path(os.path.dirname(node.typed_start))
        path = self._path(node.value)
        if not Path(os.path.abspath(path)).is_relative_to(os.path.abspath(typed_folder)):
            fix = "Write the folder in the suite, as in attach: ../files/{{file}}, and the rest in the cell."
            raise self._doc.error(node, f"a cell cannot attach a file outside {typed_folder}{os.sep}", fix)

    def _path(self, typed: str) -> Path:
        return self._doc.path.parent / user_path(typed)

    def _placed(self, error: UsageError, node: Node) -> UsageError:
        placed = self._doc.error(node, error.title)
        detail = "\n".join(part for part in (error.detail, placed.detail) if part)
        return UsageError(placed.title, detail, error.fix)
