"""Passes a surface's messages through `a2ui-core`. One that is wrong is noted, and the others still count."""

from __future__ import annotations

from collections import Counter
from copy import deepcopy
from typing import Any, NamedTuple

from a2ui.core import A2uiError, MessageProcessor

from gentui.a2ui import limits
from gentui.a2ui.library import VERSIONS, catalog_for
from gentui.a2ui.problems import Problem
from gentui.a2ui.validation import component_problems, name_of, structure_problems
from gentui_core.a2ui.sources import surface_id_of
from gentui_core.contract import as_text
from gentui_core.text import one_line, quoted

_OLD_OPERATIONS = ("surfaceUpdate", "dataModelUpdate", "beginRendering")
_REMOTE_CALLS = ("callRendererFunction", "agentFunctionResponse")
_LONGEST_REASON = 200


class Definition(NamedTuple):
    """A surface as the agent has left it. Later messages do not change it."""

    id: str
    catalog: Any
    components: dict[str, dict[str, Any]]
    data: Any
    sends_data: bool
    problems: list[Problem]
    invalid_ids: frozenset[str] = frozenset()
    """The components that one of `problems` calls invalid."""


class Processor:
    """Keeps up with one surface, so that an update costs only what is new."""

    def __init__(self) -> None:
        self._messages: list[Any] = []
        self._reset()

    def read(self, messages: list[Any], length: int) -> Definition:
        """Return what the first `length` messages make. `messages` is a Surface's list, which only ever grows."""
        if messages is not self._messages:
            self._messages = messages
            self._reset()
        for message in messages[self._processed : length]:
            self._processed += 1
            try:
                self._process(message)
            except (A2uiError, ValueError, TypeError, RecursionError) as error:
                self._note(f"A2UI message {self._processed} was skipped: {one_line(str(error), _LONGEST_REASON)}")
        return self._definition()

    def _reset(self) -> None:
        self._processed = 0
        self._version = "0.9"
        self._library: Any = None
        self._model: Any = None
        self._problems: dict[Problem, None] = {}
        self._component_problems: dict[str, list[Problem]] = {}

    def _definition(self) -> Definition:
        problems = list(self._problems)
        if self._model is None:
            return Definition("", catalog_for(self._version), {}, {}, False, problems)
        model = self._model
        problems += [problem for found in self._component_problems.values() for problem in found]
        problems += structure_problems(model.components_model)
        components = {id: component.component_tree for id, component in model.components_model.entries}
        data = deepcopy(model.data_model.get("/"))
        kinds = {id: [problem.kind for problem in found] for id, found in self._component_problems.items()}
        invalid = frozenset(id for id in kinds if "invalid" in kinds[id])
        return Definition(model.id, model.default_catalog, components, data, model.send_data_model, problems, invalid)

    def _note(self, text: str) -> None:
        self._problems[Problem("invalid", text)] = None

    def _process(self, message: Any) -> None:
        if not isinstance(message, dict):
            raise ValueError("it is not a JSON object.")
        if any(key in message for key in _OLD_OPERATIONS):
            self._note("This is A2UI v0.8, which is not drawn. Send v0.9 or 1.0.")
            return
        if any(key in message for key in _REMOTE_CALLS):
            text = "A remote function call was skipped, since AG-UI has no way to answer it."
            self._problems[Problem("limit", text)] = None
            return
        if surface_id_of(message) is None:
            raise ValueError("it needs an operation, such as updateComponents, with a surfaceId.")
        self._check_version(message)
        if self._model is None:
            self._create(message)
        if isinstance(message.get("updateComponents"), dict):
            self._update_components(message["updateComponents"].get("components"))
        elif isinstance(message.get("updateDataModel"), dict):
            self._update_data(message["updateDataModel"].get("path") or "/", message["updateDataModel"].get("value"))
        elif "createSurface" not in message:
            self._library.process_messages([message])

    def _check_version(self, message: dict[str, Any]) -> None:
        """Take the first message's version as the surface's, and note one that is unknown or differs."""
        given = as_text(message.get("version"))
        version = VERSIONS.get(given.removeprefix("v"))
        if version is None:
            fault = f"the unknown version {quoted(given)}" if given else "no version"
            self._note(f'A message has {fault}. Set its "version" to "v0.9" or "v1.0".')
        elif self._model is None:
            self._version = version
        elif version != self._version:
            self._note(f"A message has the version {quoted(given)}, but the surface was created in {self._version}.")

    def _create(self, message: dict[str, Any]) -> None:
        """Create the surface with our catalog, whichever it names: a component that we lack is drawn as a box."""
        catalog = catalog_for(self._version)
        id = surface_id_of(message)
        given = message.get("createSurface")
        if not isinstance(given, dict):
            self._note("The surface was updated, but never created. Send createSurface first.")
            given = {}
        self._library = MessageProcessor([catalog])
        body = {"surfaceId": id, "catalogId": catalog.catalog_id, "sendDataModel": given.get("sendDataModel") is True}
        self._library.process_messages([{"version": f"v{self._version}", "createSurface": body}])
        self._model = self._library.model.get_surface(id)
        if "dataModel" in given:
            self._update_data("/", given["dataModel"])
        if "components" in given:
            self._update_components(given["components"])

    def _update_data(self, path: Any, value: Any) -> None:
        """Set data directly. In a message, the library takes any `path` key for a pointer, and refuses `~/a`."""
        if not isinstance(path, str) or len(path) > limits.MAX_PATH_CHARACTERS:
            raise ValueError(f"its path must be a string of at most {limits.MAX_PATH_CHARACTERS} characters.")
        self._model.data_model.set(path, deepcopy(value))

    def _update_components(self, components: Any) -> None:
        if not isinstance(components, list):
            raise ValueError('its "components" must be a list.')
        named = [each for each in components if isinstance(each, dict) and isinstance(each.get("id"), str)]
        if len(named) < len(components):
            self._note('A component was skipped. Each must be an object with a string as its "id".')
        for id, times in Counter(component["id"] for component in named).items():
            if times > 1:
                self._note(f"The id {quoted(id)} is given to {times} components in one message.")
        for component in named:
            known = self._model.components_model
            if len(known) >= limits.MAX_COMPONENTS and component["id"] not in known:
                text = f"The surface has more than {limits.MAX_COMPONENTS:,} components."
                self._problems[Problem("limit", text)] = None
                return
            self._component_problems[component["id"]] = self._update_component(component)

    def _update_component(self, given: dict[str, Any]) -> list[Problem]:
        """Add or replace one component, and return what is wrong with it."""
        component = {key: value for key, value in given.items() if key != "catalogId"}
        if known := self._model.components_model.get(component["id"]):
            component.setdefault("component", known.type)
        if not isinstance(component.get("component"), str):
            fix = 'Give it one, such as "component": "Text".'
            return [Problem("invalid", f"The component {quoted(component['id'])} has no type. {fix}")]
        body = {"surfaceId": self._model.id, "components": [component]}
        try:
            self._library.process_messages([{"version": f"v{self._version}", "updateComponents": body}])
        except A2uiError as error:
            return [Problem("invalid", f"{name_of(component)}: {one_line(str(error), _LONGEST_REASON)}.")]
        return component_problems(component, self._model.default_catalog)
