"""The ways to write a day, a month or a year, and the days that each can mean."""

import re
from datetime import date

from dateutil.relativedelta import relativedelta

from supportcrawl.policy.values import read_day

YEAR = r"(?:19|20)\d\d"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_PARTS = {  # of a year, by their first and last months
    **dict.fromkeys(("start", "beginning"), (1, 1)),
    **dict.fromkeys(("mid", "middle"), (5, 7)),
    **dict.fromkeys(("end", "christmas"), (12, 12)),
    **dict.fromkeys(("autumn", "fall"), (9, 11)),
    **{"early": (1, 3), "late": (10, 12), "winter": (1, 2), "spring": (3, 5), "summer": (6, 8)},
    **{"first half": (1, 6), "second half": (7, 12)},
    **{
        name: (3 * number - 2, 3 * number)
        for number, ordinal in enumerate(("first", "second", "third", "fourth"), 1)
        for name in (f"q{number}", f"{ordinal} quarter")
    },
}
_PART = "|".join(map(re.escape, _PARTS))
_COUNTS = ("a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_YEARS_ON = {"next year": 1, "last year": -1, "the year before last": -2}

# "Yesterday" and "last week" are left out: today's rule is far likelier to be theirs than one in the archive.
DATE = re.compile(
    rf"""(?<![a-z\d_./#=:-])(?:
        (?P<day>{YEAR}(?P<a>[-/])\d\d?(?P=a)\d\d? | {_DAY}[ -](?:of\ )?{_MONTH},?[ -]{YEAR}
            | {_MONTH}\ (?:the\ )?{_DAY},?\ {YEAR})
        | (?P<either>\d\d?(?P<b>[-/.])\d\d?(?P=b){YEAR} | (?<=on\ )\d\d?/\d\d?/\d\d)
        | (?P<east>{YEAR}\ ?[年년](?:\ ?\d\d?\ ?[月월](?:\ ?\d\d?\ ?[日일])?)?)
        | (?<=in\ )(?P<figures>\d\d?/{YEAR} | {YEAR}-(?:0\d|1[0-2]))
        | (?:(?<!the\ )(?:mid-)?(?P<month>{_MONTH}),?\ (?:of\ )? | (?P<part>{_PART})(?:\ of)?[ -]
            | (?:the|calendar)\ year\ )?
          (?:(?P<year>{YEAR}|['’]\d\d(?!['’])) | (?<!the\ )(?P<relative>{"|".join(map(re.escape, _YEARS_ON))}))
        | (?P<back>(?<!the\ )last\ (?:(?P<named>{_MONTH}|{_PART})|month)
            | (?P<count>\d\d?|{"|".join(_COUNTS)})\ (?:month|year)s?\ (?:ago|back))
    )(?(east)|(?![a-z\d_]|[-./:]\w))""",
    re.IGNORECASE | re.VERBOSE,
)


def period_of(match: re.Match[str], today: date) -> tuple[date, date]:
    """The first and the last day that a match of `DATE` can mean. A day that no calendar has is a ValueError."""
    if match["day"]:
        return (day := read_day(match["day"].lower().replace(" the ", " "))), day
    if match["back"]:
        return _counted_back(match, today)
    numbers = list(map(int, re.findall(r"\d+", match["year"] or match[0])))
    if match["either"]:
        (low, high), year = sorted(numbers[:2]), _in_full(numbers[2], today)
        if match["b"] == "." and numbers[1] <= 12:  # with dots, the day comes first
            return (day := date(*reversed(numbers))), day
        return (day := date(year, low, high)), date(year, high, low) if high <= 12 else day
    if match["figures"]:
        return _months(max(numbers), min(numbers), min(numbers))
    if match["east"] and len(numbers) > 1:
        return (date(*numbers), date(*numbers)) if len(numbers) == 3 else _months(numbers[0], numbers[1], numbers[1])
    year = today.year + _YEARS_ON[match["relative"].casefold()] if match["relative"] else _in_full(numbers[0], today)
    return _part_of(year, match["month"] or match["part"])


def _counted_back(match: re.Match[str], today: date) -> tuple[date, date]:
    if match["named"]:  # the latest that is over
        first, last = _part_of(today.year, match["named"])
        return (first, last) if last < today else _part_of(today.year - 1, match["named"])
    count = (match["count"] or "one").lower()
    number = int(count) if count.isdigit() else max(1, _COUNTS.index(count))
    day = today - relativedelta(months=number * (12 if "year" in match[0].lower() else 1))
    return (day, day) if match["count"] else _months(day.year, day.month, day.month)


def _part_of(year: int, name: str | None) -> tuple[date, date]:
    if name and name.lower() not in _PARTS:
        return _months(year, month := read_day(f"1 {name} {year}").month, month)
    return _months(year, *_PARTS.get((name or "").lower(), (1, 12)))


def _months(year: int, first: int, last: int) -> tuple[date, date]:
    return date(year, first, 1), date(year, last, 1) + relativedelta(day=31)


def _in_full(year: int, today: date) -> int:
    """Two digits mean the nearest such year."""
    return year if year > 99 else min(1900 + year, 2000 + year, key=lambda each: abs(each - today.year))
