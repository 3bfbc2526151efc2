"""Chooses the facts in a reply that a test can expect in any wording: those that the user or a tool gave."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from gentui.credentials import Credentials
from gentui.suite.saving import names, patterns
from gentui.suite.saving.notes import Notes
from gentui.suite.saving.sources import Field, Origin, Sources, leaves
from gentui.suite.saving.values import NEW_EACH_RUN
from gentui_core import ToolCall
from gentui_core.redact import REDACTED

# The more facts a test demands, the likelier it is that a good reply lacks one.
_MOST_FROM_TOOLS = 3
_MOST_FROM_THE_USER = 2
_LONGEST_REPLY = 20_000
_LONGEST_NAME = 40
_MOST_WORDS_IN_A_NAME = 4
_MOST_WORDS_IN_A_SHORT_RESULT = 12
_LONGEST_CALCULATION = 80
_LONGEST_GREETING = 30

_UNTRACED = "in the reply, but neither you nor a tool gave it"
_LIST_MARKER = re.compile(r"^[ #*]{0,8}\d+[.)] ", re.MULTILINE)
# "One" is more often a pronoun than a number.
_NUMBER_WORD = re.compile(rf"\b({'|'.join(patterns.NUMBER_WORDS[2:])})\b", re.IGNORECASE)
_CAPITALISED = r"[A-ZÀ-ÞА-Я][^\W\d_A-Z]+"
_NAME_IN_A_SENTENCE = re.compile(rf"(?<=[\w,:] ){_CAPITALISED}(?: {_CAPITALISED}){{0,3}}\b")
# A reply may as well write a sign for one.
_CURRENCIES = ("USD", "EUR", "GBP", "JPY", "INR")
_GREETING = re.compile(
    r"\b(hi|hello|hey|dear|thanks|you|welcome|back|morning|afternoon|evening|hola|hallo|bonjour|olá|ciao),? $",
    re.IGNORECASE,
)
_SAYS_NOTHING = re.compile(r"ok|okay|success\w*|done|completed?|found|true|false|yes|none|null", re.IGNORECASE)
_HAS_NO_SPACES = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]")


@dataclass(frozen=True)
class _Fact:
    text: str
    """As the reply has it."""
    position: int
    pattern: str
    origin: Origin | None


class FactPicker:
    """Finds the facts of one turn's reply. `args` holds what the test expects of each of the turn's calls."""

    def __init__(self, sources: Sources, credentials: Credentials, notes: Notes, args: dict[ToolCall, Any]) -> None:
        self._sources = sources
        self._credentials = credentials
        self._notes = notes
        self._args = args

    def pick(self, reply: str, message: str) -> list[str]:
        """Return a pattern for each fact to expect. `message` is what the user said in this turn."""
        text = self._credentials.scrub(reply)[:_LONGEST_REPLY].replace(REDACTED, "\0")
        facts: dict[str, _Fact] = {}
        for fact in sorted(self._facts_in(text, message), key=lambda fact: fact.position):
            facts.setdefault(fact.pattern, fact)
        kept: list[_Fact] = []
        for fact in facts.values():
            if reason := self._why_not(fact, kept, reply):
                self._notes.left_out(fact.text, reason)
            else:
                kept.append(fact)
        for fact in kept:
            call = fact.origin and fact.origin.call
            if call and call.name and not names.acts(call):
                self._notes.kept(fact.text, f"from {call.name}, so the test fails if its data changes")
        return [fact.pattern for fact in kept]

    def _why_not(self, fact: _Fact, kept: list[_Fact], reply: str) -> str | None:
        if fact.origin is None:
            return _UNTRACED
        if fact.origin.is_new:
            return f"in the reply, but {NEW_EACH_RUN}"
        if not re.search(fact.pattern, reply):
            return "in the reply, but in a format that Gentui cannot match"
        from_the_user = fact.origin.call is None
        of_its_kind = [other for other in kept if other.origin and (other.origin.call is None) == from_the_user]
        most = _MOST_FROM_THE_USER if from_the_user else _MOST_FROM_TOOLS
        if len(of_its_kind) >= most or self._is_an_aside(fact):
            return "a detail that a correct reply may leave out"
        return None

    def _is_an_aside(self, fact: _Fact) -> bool:
        """Say whether a fact is beside the point of a turn that used tools.

        A turn that acts is about what was done, and any other about what its tools were asked and returned.
        """
        calls = [call for call in self._args if names.acts(call)] or list(self._args)
        if not calls or (fact.origin and fact.origin.call in calls):
            return False
        if all(call.status != "done" for call in calls):
            return True
        data = [list(self._args.values()), [[call.args, call.result_text] for call in calls]]
        return not any(re.search(fact.pattern, str(value)) for _, value in leaves(data))

    def _facts_in(self, text: str, message: str) -> Iterator[_Fact]:
        """Yield each fact. One that is found is blanked out, so that its parts are not taken for further ones."""
        yield from self._moments_in(text)
        text = patterns.without_moments(text)
        for name, origin in self._known_names(text, message):
            pattern = _pattern_for_name(name)
            matches = list(re.finditer(pattern, text))
            if said := [match for match in matches if not _addresses_someone(match)]:
                yield _Fact(said[0][0], said[0].start(), pattern, origin)
            text = patterns.blanked(text, matches)
        for match in patterns.ids_in(text):
            token = patterns.plain_id(match[0])
            yield _Fact(token, match.start(), patterns.id_pattern(token), self._sources.of_text(token))
        yield from self._numbers_in(text, message)

    def _moments_in(self, text: str) -> Iterator[_Fact]:
        """Find the dates that tools were asked about or returned, and the times that they were asked about."""
        asked = [str(value) for _, value in leaves(list(self._args.values()))]
        returned = [field.text for field in self._sources.fields if field.origin.call in self._args]
        for day in dict.fromkeys(day for value in [*asked, *returned] for day in patterns.dates_in(value)):
            pattern = patterns.date_pattern(day)
            if match := re.search(pattern, text):
                yield _Fact(day.isoformat(), match.start(), pattern, self._sources.of_date(day))
        clocks = [patterns.TIME.search(value) for value in asked]
        clocks += [patterns.TIME.fullmatch(value) for value in returned]
        for clock in filter(None, clocks):
            hour = int(clock[1])
            minute = int(clock[2])
            pattern = patterns.time_pattern(hour, minute)
            if match := re.search(pattern, text):
                yield _Fact(clock[0], match.start(), pattern, self._sources.of_time(hour, minute))

    def _known_names(self, reply: str, message: str) -> Iterator[tuple[str, Origin]]:
        """Yield the known names that the reply has, the longest first, since one may hold another."""
        found = {str(value) for _, value in leaves(list(self._args.values())) if _is_capitalised(value)}
        for field in self._sources.fields:
            is_of_earlier_calls = field.origin.call is not None and field.origin.call not in self._args
            if self._args and is_of_earlier_calls:
                continue
            # To repeat a word of the message shows nothing. To recall one from an earlier turn does.
            if field.text != message:
                found.update(self._names_in(field))
        folded_reply = reply.casefold()
        for name in sorted(found, key=lambda name: (-len(name), name)):
            if name.casefold() in folded_reply and _could_be_a_name(name):
                origin = self._sources.of_text(name)
                if origin is not None:
                    yield name, origin

    def _names_in(self, field: Field) -> list[str]:
        call = field.origin.call
        text = field.text.strip()
        # "Shipped" is the answer of a look-up. "Refunded", from the tool that did it, is only a way to say so.
        is_looked_up = call is not None and call in self._args and not names.acts(call)
        if (is_looked_up or field.key) and _could_be_a_name(text):
            is_a_name = _is_capitalised(text) and not field.key.lower().endswith(("status", "message"))
            is_a_unit = field.key.lower().endswith(("unit", "units", "currency"))
            return [text] if (is_looked_up or is_a_name) and not is_a_unit else []
        if call is None and self._args:
            return []
        found: list[str] = _NAME_IN_A_SENTENCE.findall(text)
        if call is None or len(text.split()) <= _MOST_WORDS_IN_A_SHORT_RESULT:
            return found
        # In a page of prose, one word with a capital is as often "American" as "Paris".
        return [name for name in found if " " in name]

    def _numbers_in(self, text: str, message: str) -> Iterator[_Fact]:
        text = patterns.blanked(text, list(_LIST_MARKER.finditer(text)))
        matches = patterns.numbers_in(text)
        is_a_calculation = self._is_a_calculation(text, message)
        for match in matches[-1:] if is_a_calculation else matches:
            readings = patterns.readings(match[0])
            if not readings:
                continue
            fact = self._traced_number(match, readings)
            if fact is None:
                # The answer to the user's own sum is as fixed as what the user gave.
                origin = Origin() if is_a_calculation else None
                yield _Fact(match[0], match.start(), patterns.number_pattern(readings[:1]), origin)
            elif not _is_a_small_echo(fact, readings, message):
                yield fact
        for match in _NUMBER_WORD.finditer(text):
            number = Decimal(patterns.NUMBER_WORDS.index(match[0].casefold()))
            origin = self._sources.of_number(number)
            if origin is not None and origin.call in self._args:
                yield _Fact(match[0], match.start(), patterns.number_pattern([number]), origin)

    def _traced_number(self, match: re.Match[str], readings: list[Decimal]) -> _Fact | None:
        """Trace a number that the reply gives as it is, rounded, as a percentage, or from cents."""
        for number in readings:
            if origin := self._sources.of_number(number):
                forms = [number]
                if patterns.decimals_of(number) > 2:
                    forms += patterns.roundings(number)
                return _Fact(match[0], match.start(), patterns.number_pattern(forms), origin)
        for number in readings:
            known = self._sources.rounded_to(number)
            if known is not None:
                pattern = patterns.number_pattern([known, *patterns.roundings(known)])
                return _Fact(match[0], match.start(), pattern, self._sources.of_number(known))
            origin = None
            if match.string[match.end() :].lstrip(" ").startswith("%"):
                origin = self._sources.of_number(number / 100)
            elif re.search(r"[.,]\d\d$", match[0]):
                origin = self._sources.of_number(number * 100)
            if origin is not None:
                return _Fact(match[0], match.start(), patterns.number_pattern([number]), origin)
        return None

    def _is_a_calculation(self, reply: str, message: str) -> bool:
        """Say whether a reply's last number is its answer: it is all of the reply, or ends a short one to a sum."""
        if patterns.NUMBER.fullmatch(reply.strip(" .*")):
            return True
        is_a_sum = len(patterns.numbers_in(message)) >= 2 and message.rstrip().endswith("?")
        return is_a_sum and not self._args and len(reply) <= _LONGEST_CALCULATION


def _is_capitalised(value: Any) -> bool:
    """Say whether a text starts with a capital, or is in a script that has none."""
    return isinstance(value, str) and value[:1].isalpha() and not value[0].islower()


def _could_be_a_name(text: str) -> bool:
    """Say whether a text is a few words. An id has a pattern of its own."""
    shortest = 2 if _HAS_NO_SPACES.search(text) else 3
    words = text.split()
    if not shortest <= len(text) <= _LONGEST_NAME or len(words) > _MOST_WORDS_IN_A_NAME:
        return False
    if not text[0].isalpha() or not text.isprintable() or _SAYS_NOTHING.fullmatch(text) or text in _CURRENCIES:
        return False
    return not patterns.ids_in(text) and not re.search(r"[,:;!?°]|\.$", text)


def _pattern_for_name(name: str) -> str:
    return re.escape(name) if _HAS_NO_SPACES.search(name) else patterns.name_pattern(name)


def _addresses_someone(match: re.Match[str]) -> bool:
    """Say whether a name only greets its bearer, as in "Hi Ada", "Ada, it is done" and "It is done, Ada!"."""
    before = match.string[max(match.start() - _LONGEST_GREETING, 0) : match.start()]
    after = match.string[match.end() : match.end() + 1]
    if not match[0][0].isupper():
        return False
    if _GREETING.search(before):
        return True
    return (before.endswith(", ") and after in ".!?") or (not before and after == ",")


def _is_a_small_echo(fact: _Fact, readings: list[Decimal], message: str) -> bool:
    """Say whether a fact is the 3 of "give me 3 tips", which a reply has no need to repeat."""
    is_small = readings[0] in range(len(patterns.NUMBER_WORDS))
    return is_small and fact.origin == Origin() and bool(re.search(fact.pattern, message))
