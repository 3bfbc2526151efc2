"""The demo's A2UI surfaces, as the arguments of `render_a2ui`."""

from __future__ import annotations

from typing import Any

SCHEDULE_ID = "schedule"


def _component(id: str, kind: str, **properties: Any) -> dict[str, Any]:
    return {"id": id, "component": kind, **properties}


def _text(id: str, text: Any, variant: str = "body") -> dict[str, Any]:
    return _component(id, "Text", text=text, variant=variant)


def _options(*labels: str) -> list[dict[str, str]]:
    return [{"label": label, "value": label} for label in labels]


def _formatted(template: str) -> dict[str, Any]:
    return {"call": "formatString", "args": {"value": template}}


_HAS_EMAIL = {"condition": {"call": "email", "args": {"value": {"path": "/email"}}}, "message": "Give an address."}
_SETTINGS = {"folders": ["build"], "often": ["weekly"], "days": 7, "email": "dev@example.com"}

DISK = {
    "surfaceId": "disk",
    "components": [
        _component("root", "Row", children={"componentId": "figure", "path": "/figures"}, justify="spaceAround"),
        _component("figure", "Column", children=["value", "name"], align="center"),
        _text("value", {"path": "value"}, "h2"),
        _text("name", {"path": "name"}, "caption"),
    ],
    "data": {
        "figures": [
            {"name": "full", "value": "94%"},
            {"name": "free", "value": "0.5 GB"},
            {"name": "more each day", "value": "0.3 GB"},
        ]
    },
}

SCHEDULE = {
    "surfaceId": SCHEDULE_ID,
    "data": _SETTINGS,
    "components": [
        _component("root", "Column", children=["title", "pickers", "days", "email", "end"]),
        _text("title", "Keep it tidy", "h2"),
        _component("pickers", "Row", children=["folders", "often"], justify="spaceBetween"),
        _component(
            "folders",
            "ChoicePicker",
            label="Folders",
            options=_options("build", ".cache", "logs"),
            value={"path": "/folders"},
            variant="multipleSelection",
        ),
        _component(
            "often",
            "ChoicePicker",
            label="How often",
            options=_options("daily", "weekly"),
            value={"path": "/often"},
            displayStyle="chips",
        ),
        _component("days", "Slider", label="Days to keep", value={"path": "/days"}, min=1, max=30),
        _component("email", "TextField", label="Report to", value={"path": "/email"}, checks=[_HAS_EMAIL]),
        _component("end", "Row", children=["summary", "save"], justify="spaceBetween"),
        _text("summary", _formatted("Deletes what is over ${/days} days old."), "caption"),
        _component(
            "save",
            "Button",
            child="save_text",
            variant="primary",
            checks=[_HAS_EMAIL],
            action={"event": {"name": "schedule", "context": {key: {"path": f"/{key}"} for key in _SETTINGS}}},
        ),
        _text("save_text", "Schedule"),
    ],
}


def scheduled(settings: Any) -> dict[str, Any]:
    """Return what takes the place of the form once it has been sent."""
    return {
        "surfaceId": SCHEDULE_ID,
        "components": [
            _component("root", "Column", children=["heading", "detail"]),
            _component("heading", "Row", children=["icon", "title"]),
            _component("icon", "Icon", name="check"),
            _text("title", "Scheduled", "h2"),
            _text("detail", _formatted("The ${/often/0} report goes to ${/email}.")),
        ],
        "data": settings,
    }
