"""Finds and reads the rows that a test's `cases` names."""

from __future__ import annotations

import io
from pathlib import Path

from yaml import MappingNode, Node, SequenceNode

from gentui.paths import user_path
from gentui.suite.datasets.dataset import Dataset
from gentui.suite.datasets.objects import read_json, read_yaml
from gentui.suite.datasets.tables import read_table
from gentui.suite.nodes import MAX_FILE_MEGABYTES, Document
from gentui_core.errors import UsageError
from gentui_core.text import one_line

MAX_DATASET_MEGABYTES = 20

_TABLE_ENDINGS = (".csv", ".tsv", ".txt")
_JSON_ENDINGS = (".jsonl", ".ndjson", ".json")
_YAML_ENDINGS = (".yaml", ".yml")


class DatasetReader:
    """A path is relative to the suite. A file that many tests name is read once."""

    def __init__(self, doc: Document) -> None:
        self._doc = doc
        self._files: dict[Path, Dataset] = {}

    def read(self, node: Node) -> Dataset:
        """Return the rows for the value of `cases`. There is at least one."""
        doc = self._doc
        if isinstance(node, SequenceNode | MappingNode):
            dataset = read_yaml(doc, node, "cases")
        else:
            path = doc.path.parent / user_path(doc.text(node, "cases").strip())
            if path not in self._files:
                self._files[path] = self._read_file(path, node)
            dataset = self._files[path]
        if not dataset.records:
            detail = ""
            if dataset.columns:
                detail = f"Its first row names the columns: {one_line(', '.join(dataset.columns.values()))}."
            placed = doc.error(node, f"{dataset.source} has no rows")
            raise UsageError(placed.title, detail, "Add a row. With none, the test would check nothing.")
        return dataset

    def _read_file(self, path: Path, node: Node) -> Dataset:
        ending = path.suffix.lower()
        if ending in _TABLE_ENDINGS:
            return read_table(self._read_text(path, node, MAX_DATASET_MEGABYTES), str(path))
        if ending in _JSON_ENDINGS:
            return read_json(self._read_text(path, node, MAX_DATASET_MEGABYTES), str(path))
        if ending in _YAML_ENDINGS:
            rows = Document(self._read_text(path, node, MAX_FILE_MEGABYTES), path)
            return read_yaml(rows, rows.root, str(path))
        fix = "Name a .csv, .tsv, .jsonl, .json or .yaml file, or give a list. In a spreadsheet, save as CSV UTF-8."
        raise self._doc.error(node, f"cannot read rows from {one_line(path.name)}", fix)

    def _read_text(self, path: Path, node: Node, megabytes: int) -> str:
        """Return a file's text with no BOM, and with \\n for every line end."""
        doc = self._doc
        limit = megabytes * 2**20
        try:
            with path.open("rb") as file:
                data = file.read(limit + 1)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise doc.error(node, f"cannot read {path}: {reason}", "The path is relative to the suite.") from None
        if len(data) > limit:
            raise doc.error(node, f"{path} is larger than {megabytes} MB", "Split it into several files.")
        fix = "Save it again as UTF-8. In Excel, choose CSV UTF-8."
        try:
            text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
        except UnicodeDecodeError:
            raise doc.error(node, f"{path} is not UTF-8", fix) from None
        if "\0" in text:
            raise doc.error(node, f"{path} has NUL characters, so it is not UTF-8 text", fix)
        return text
