"""Finds ids, numbers, dates and times in a text, and writes patterns that find each again in other wording."""

from __future__ import annotations

import re
from datetime import date
from decimal import Decimal

NUMBER_WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
# In English first, and then in Spanish, German and French.
_MONTHS = [
    "january|jan|enero|januar|janvier",
    "february|feb|febrero|februar|février",
    "march|mar|marzo|märz|mars",
    "april|apr|abril|avril",
    "may|mayo|mai",
    "june|jun|junio|juni|juin",
    "july|jul|julio|juli|juillet",
    "august|aug|agosto|août",
    "september|sept|sep|septiembre|septembre",
    "october|oct|octubre|oktober|octobre",
    "november|nov|noviembre|novembre",
    "december|dec|diciembre|dezember|décembre",
]
_MONTH = "|".join(_MONTHS)
_NO_BREAK_HYPHEN = "\u2011"
_MOST_ROUNDED_DECIMALS = 2
_LONGEST_NUMBER = 24

ISO_DATE = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
TIME = re.compile(r"(?<![\d:+])([01]?\d|2[0-3]):([0-5]\d)(?!\d)")
# A date or a time in any of its usual forms. Its digits are not numbers in their own right.
MOMENT = re.compile(
    r"(?<!\d)(?:\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|\d{1,4}[/.]\d\d?[/.]\d{2,4}(?!\d)|\d\d?:\d\d(?::\d\d)?|\d\d? ?[ap]m\b)"
    rf"|\b(?:{_MONTH})\.? \d\d?(?:st|nd|rd|th)?\b(?![.,]\d)(?:, \d{{4}})?"
    rf"|\b\d\d?(?:st|nd|rd|th|\.)? (?:of |de )?(?:{_MONTH})\b(?: \d{{4}})?",
    re.IGNORECASE,
)
NUMBER = re.compile(r"(?:(?<!\w)[-−][$€£]?)?(?:\d{1,3}(?:[ \u00a0\u202f']\d{3})+(?!\d)|\d+)(?:[.,]\d+)*", re.ASCII)
# Letters and digits, with the marks that ids, addresses and paths have between them.
_TOKEN = re.compile(rf"[A-Za-z0-9]+(?:(?:://|[-_./@+{_NO_BREAK_HYPHEN}])[A-Za-z0-9]+)*")
_QUANTITY = re.compile(rf"[\d./-]*\d(?:[-{_NO_BREAK_HYPHEN}/]?[A-Za-z]+(?:[-/][A-Za-z]+)*)?")
_DIGIT_GROUPS = re.compile(r"\d+(?:-\d+){2,}")
_CAN_BE_A_COMMENT = re.compile(r"[\w@.-]{1,40}")
_ADDRESS = re.compile(r"@|://|\w\.[a-z]{2,4}$")
_RANDOM = re.compile(r"(?<![A-Za-z0-9])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8}|[0-9a-f]{8}-[0-9a-f]{4}-", re.IGNORECASE)
_LONG_MIXED = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{14}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}")
_SPECIAL = re.compile(r"[][\\.^$*+?{}()|]")


def ids_in(text: str) -> list[re.Match[str]]:
    """Find what is written the same in any wording: A-1001, ada@example.com, notes.txt. Not 21C or 3-day."""
    return [match for match in _TOKEN.finditer(text) if _is_id(match[0])]


def plain_id(token: str) -> str:
    """Return an id with ordinary hyphens. Some models write ones that do not break."""
    return token.replace(_NO_BREAK_HYPHEN, "-")


def looks_random(text: str) -> bool:
    """Say whether a text holds a UUID, a hash or the like."""
    return bool(_RANDOM.search(text) or _LONG_MIXED.search(text))


def blanked(text: str, matches: list[re.Match[str]]) -> str:
    """Return the text with a filler in the place of each match, so that all else stays where it is."""
    parts = []
    end = 0
    for match in matches:
        parts.append(text[end : match.start()])
        parts.append("\0" * len(match[0]))
        end = match.end()
    return "".join(parts) + text[end:]


def without_moments(text: str) -> str:
    return blanked(text, list(MOMENT.finditer(text)))


def numbers_in(text: str) -> list[re.Match[str]]:
    """Find the numbers that are no part of an id, a date or a time."""
    text = without_moments(text)
    return list(NUMBER.finditer(blanked(text, ids_in(text))))


def readings(written: str) -> list[Decimal]:
    """Return what a number may mean, the likeliest first. 1,200 is twelve hundred, and in German it is 1.2."""
    digits = re.sub(r"[^\d.,]", "", written)
    if len(digits) > _LONGEST_NUMBER:
        return []
    found = []
    for decimal_mark, group_mark in (".,", ",."):
        whole, _, fraction = digits.partition(decimal_mark)
        whole_is_valid = whole.isdigit() or _THOUSANDS.fullmatch(whole)
        if whole_is_valid and (not fraction or fraction.isdigit()):
            found.append(Decimal(f"{whole.replace(group_mark, '')}.{fraction}"))
    is_negative = written.startswith(("-", "−"))
    return [-number if is_negative else number for number in found]


def dates_in(text: str) -> list[date]:
    found = []
    for written in ISO_DATE.findall(text):
        try:
            found.append(date.fromisoformat(written))
        except ValueError:
            continue
    return found


def decimals_of(number: Decimal) -> int:
    return len(_written(number).partition(".")[2])


def roundings(number: Decimal) -> list[Decimal]:
    """Return the shorter forms that a reply may give for a number. Each has at least two digits that count."""
    most_decimals = min(decimals_of(number) - 1, _MOST_ROUNDED_DECIMALS)
    found = []
    for decimals in range(most_decimals, -1, -1):
        rounded = Decimal(f"{number:.{decimals}f}")
        if len(rounded.as_tuple().digits) >= 2 and rounded not in found:
            found.append(rounded)
    return found


def number_pattern(numbers: list[Decimal]) -> str:
    """Match any of these numbers, which have one sign, in any usual format, and not as a part of another number.

    The pattern starts with a comment, which tells the reader of a suite or a report what it stands for.
    """
    first = numbers[0]
    forms = [_digits_pattern(abs(number)) for number in numbers]
    if first == first.to_integral() and 0 <= first < len(NUMBER_WORDS):
        forms.append(rf"(?i:\b{NUMBER_WORDS[int(first)]}\b)")
    body = forms[0] if len(forms) == 1 else f"({'|'.join(forms)})"
    before = r"[-−]\W?" if first < 0 else r"(?<![\d.,−])(?<!\W-)"
    return rf"(?#{_written(first)}){before}{body}(?![.,]?\d)"


def id_pattern(token: str) -> str:
    """Match an id, and not a longer one. It is ASCII alone that continues one, since Japanese has no spaces."""
    body = _escaped(token).replace("-", r"[-\u2011]")
    label = f"(?#{token})" if _CAN_BE_A_COMMENT.fullmatch(token) else ""
    return rf"{label}(?ai)(?<![\w-]){body}(?![-.]?\w)"


def name_pattern(name: str) -> str:
    """Match words as whole ones, so that Canada does not pass for Ada."""
    body = _escaped(name).replace("_", "[_ ]")
    start = r"\b" if name[0].isalnum() else ""
    end = r"\b" if name[-1].isalnum() else ""
    return f"(?i){start}{body}{end}"


def date_pattern(day: date) -> str:
    """Match a day and its month in the usual forms. The year is left out, as it often is in a reply."""
    starts = list(dict.fromkeys(name[:3] for name in _MONTHS[day.month - 1].split("|")))
    number = f"0?{day.day}"
    month = f"0?{day.month}"
    forms = [
        rf"{starts[0]}\w*\.? {number}",
        rf"{number}(st|nd|rd|th|\.)? (of |de )?({'|'.join(starts)})",
        rf"{month}[-/月]{number}",
        rf"{number}[./]{month}",
    ]
    return rf"(?#{day.isoformat()})(?i)(?<!\d)({'|'.join(forms)})(?!\d)"


def time_pattern(hour: int, minute: int) -> str:
    """Match a time on a clock of 12 or 24 hours."""
    on_the_dial = hour % 12 or 12
    half = "a" if hour < 12 else "p"
    minutes = f"[:.]{minute:02}" if minute else "([:.]00)?"
    forms = [rf"0?{hour}[:.h]{minute:02}(?!\d|\s?[ap]\.?m\b)", rf"0?{on_the_dial}{minutes}\s?{half}\.?m"]
    return rf"(?#{hour:02}:{minute:02})(?i)(?<![\d:])({'|'.join(forms)})"


def _is_id(token: str) -> bool:
    if _ADDRESS.search(token) or _DIGIT_GROUPS.fullmatch(token) or looks_random(token):
        return True
    has_digit = any(character.isdigit() for character in token)
    return has_digit and not _QUANTITY.fullmatch(token)


def _written(number: Decimal) -> str:
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _digits_pattern(number: Decimal) -> str:
    whole, _, fraction = _written(number).partition(".")
    grouped = f"{int(whole):,}".replace(",", r"[,.\s]?")
    if not fraction:
        return f"{grouped}([.,]00?)?"
    # One more zero could make a group of three digits, and 1.25 must not be met by 1,250.
    padding = "0?" if len(fraction) == 1 else ""
    return f"{grouped}[.,]{fraction}{padding}"


def _escaped(text: str) -> str:
    """Escape what has a meaning in a pattern. `re.escape` also escapes spaces and hyphens, which is hard to read."""
    return _SPECIAL.sub(r"\\\g<0>", text)
