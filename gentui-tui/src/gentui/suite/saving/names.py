"""What the name of a tool or of a field suggests about it. Most of the words are English."""

from __future__ import annotations

import re

from gentui.names import snake_case, words_of
from gentui_core import ToolCall


def _one_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_READS = _one_of("get find search look lookup list read query fetch check describe show view retrieve count calculate")
_ABOUT = _one_of("status info details history policy search lookup")
_ACTS = _one_of(
    "create add insert make open start submit send post publish write save store upload update set edit change "
    "modify move rename delete remove drop cancel close refund pay charge transfer book reserve schedule place "
    "buy purchase issue register assign deploy generate "
    "crear reservar enviar cancelar erstellen buchen senden stornieren creer reserver envoyer annuler"
)
_UPDATES = _one_of("update set change edit add delete save")
_ON_WHAT_EXISTS = _one_of("update edit change modify delete remove drop cancel close refund")
_DICE = _one_of("random roll uuid")
_CLOCKS = _one_of("time datetime date now today clock")
_AROUND_A_CLOCK = _one_of("get current local utc system and in tool")
_PROSE = _one_of(
    "reason reasoning rationale justification explanation thought thoughts note notes comment message description "
    "summary title subject body text content prompt question answer instruction instructions task request input "
    "query q search keywords tags caption memo details motivo grund raison"
)
_CODE = _one_of("command cmd code script sql")
_IDS = _one_of("id ids uuid guid key ref reference confirmation nonce")
_MADE_UP = _one_of("name filename slug label")
_SETTINGS = _one_of("limit k timeout seed confidence score lat latitude lon lng longitude")
_SETTING_NAMES = re.compile(r"(max|num|n|top)_(results|rows|items|tokens|n)|page_size|per_page")
_NEW_EACH_RUN = re.compile(
    r"(request|trace|span|run|session|correlation)_id|(.+_)?(timestamp|elapsed|latency|took|ms|cursor|nonce)|now"
)
_CHANGED_BY_ACTING = _IDS | _one_of("number no code url link balance remaining version")


def reads(call: ToolCall) -> bool:
    """Say whether a call only looks something up. A tool's name may tell neither this nor that it `acts`."""
    return _verb(call.name) in _READS or _is_about_an_action(call.name)


def acts(call: ToolCall) -> bool:
    """Say whether a call changes something, as a refund does and a look-up does not."""
    if reads(call):
        return False
    return _verb(call.name) in _ACTS or call.question is not None


def names_what_exists(call: ToolCall, key: str) -> bool:
    """Say whether an id under this key must exist already, like the order of a refund, and so is not made up."""
    verb = _verb(call.name)
    if not reads(call) and verb not in _ON_WHAT_EXISTS:
        return False
    labels_the_call = verb in words_of(key) or _last_word(key) in ("key", "ref", "reference")
    return not labels_the_call and not is_new_each_run(key, after_acting=False)


def gives_new_values(call: ToolCall) -> bool:
    """Say whether a call reads a clock or rolls a die."""
    words = set(words_of(call.name))
    return bool(words & _DICE) or (bool(words & _CLOCKS) and words <= _CLOCKS | _AROUND_A_CLOCK)


def is_prose(key: str) -> bool:
    return _last_word(key) in _PROSE


def is_code(key: str) -> bool:
    return _last_word(key) in _CODE


def is_id(key: str) -> bool:
    return _last_word(key) in _IDS


def is_name(key: str) -> bool:
    return _last_word(key) in _MADE_UP


def labels_a_call(key: str) -> bool:
    """Say whether a model is meant to make this value up, as it is with a file's name or an idempotency key."""
    return is_name(key) or _last_word(key) in ("key", "nonce") or is_new_each_run(key, after_acting=False)


def is_setting(key: str) -> bool:
    """Say whether a model would pick this number freely, or from its memory, if no one gave it one."""
    return _last_word(key) in _SETTINGS or bool(_SETTING_NAMES.fullmatch(snake_case(key)))


def is_new_each_run(key: str, *, after_acting: bool) -> bool:
    """Say whether a field of a tool's result will have another value in the next run."""
    if after_acting and _last_word(key) in _CHANGED_BY_ACTING:
        return True
    return bool(_NEW_EACH_RUN.fullmatch(snake_case(key)))


def _verb(name: str) -> str | None:
    return next((word for word in words_of(name) if word in _READS or word in _ACTS), None)


def _is_about_an_action(name: str) -> bool:
    """Say whether a tool is like refund_status or book_details, and not like update_status."""
    return _last_word(name) in _ABOUT and _verb(name) not in _UPDATES


def _last_word(name: str) -> str:
    words = words_of(name)
    return words[-1] if words else ""
