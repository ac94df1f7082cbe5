"""The day that a question asks about."""

import re
from calendar import monthrange
from datetime import date
from typing import NamedTuple

from supportcrawl.policy.values import read_day
from supportcrawl.retrieval.clauses import RULE, asks_about

_MAX_DATES = 8  # a text with more is a pasted log or statement
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?)\.?"
)
_YEAR = r"(?:19|20)\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_PARTS = {  # of a year, by their first and last months
    "start": (1, 1),
    "beginning": (1, 1),
    "early": (1, 3),
    "mid": (5, 7),
    "middle": (5, 7),
    "late": (10, 12),
    "end": (12, 12),
    **{f"q{quarter}": (3 * quarter - 2, 3 * quarter) for quarter in range(1, 5)},
}
# A bare number is a year only where no unit or other noun follows it: not "in 2000 ms".
_ENDS_PHRASE = (
    r"(?=[,.?!;)]|$|\ (?:what|how|when|wh[oiy]\w*|was|were|did|will|for|to|i|we|the|if|and|at|on|in|under|per|could"
    r"|again|please|exactly|onwards?)\b)"
)
_DATE = re.compile(
    rf"""(?<![a-z\d_./#=:-])(?:
        (?P<day>{_YEAR}(?P<a>[-/])\d\d?(?P=a)\d\d? | {_DAY}\ (?:of\ )?{_MONTH},?\ {_YEAR} | {_MONTH}\ {_DAY},?\ {_YEAR})
        | (?P<either>\d\d?(?P<b>[-/.])\d\d?(?P=b){_YEAR})
        | (?<!the\ )(?P<month>{_MONTH},?\ (?:of\ )?{_YEAR})
        | (?P<east>{_YEAR}\ ?[年년](?:\ ?\d\d?\ ?[月월](?:\ ?\d\d?\ ?[日일])?)?)
        | (?:(?P<part>{"|".join(_PARTS)})(?:\ of)?[ -] | the\ year\ )?(?P<year>{_YEAR})
        | (?<!the\ )(?P<relative>last|next)\ year
    )(?(east)|(?![a-z\d_]|[-./:]\w))""",
    re.IGNORECASE | re.VERBOSE,
)
_YEAR_IN_PLACE = re.compile(
    rf"""\b(?:in|during|as\ of|from|starting|at\ the|{RULE}\ (?:be\ )?for)\ \0{_ENDS_PHRASE}
    | \bthe\ \0\ (?!(?:char|word|byte|[kmg]b|bit|item|row|user|mile|point|dollar|euro)\w*\ )(?:\w+\ ){{0,2}}{RULE}""",
    re.IGNORECASE | re.VERBOSE,
)
# After these words a date names a thing, or only bounds a time that is not the one asked about.
_NOT_THE_DAY = re.compile(
    r"(?:\b(?:version|v|ver|release|build|revision|patch|update|api|error|code|id|number|no|order|invoice|ticket|ref"
    r"|since|until|till|after|before|by|born|birth|birthday|dob|expires?|expired|expiring|ends|ending|due|like|format"
    r"|example|upgrad\w+|migrat\w+)(?: (?:on|in|is|of|from))?(?: the)?[:.#]? ?|[\"'`“‘])$",
    re.IGNORECASE,
)
# Before these it is a log's timestamp, a product's name, or a bound again.
_NOR_BEFORE = re.compile(
    rf" \d\d?:\d\d:\d\d| (?:update|release|version|edition|model|build|patch|api|error|(?:and|or|to) {_YEAR})\b"
    r"| ?(?:から|まで|以[降来前后後]|版|부터|까지)",
    re.IGNORECASE,
)
_FROM = re.compile(r"\b(?:from|starting)(?: (?:on|in))?(?: the)? $", re.IGNORECASE)


class NamedDay(NamedTuple):
    day: date
    words: str
    other_reading: date | None = None  # of a date like 06/01/2024


def day_in(question: str, today: date) -> NamedDay | None:
    """The day that the question asks about, if there is just one. A month or a year means its last day."""
    if len(matches := list(_DATE.finditer(question))) > _MAX_DATES:
        return None
    found = {named.day: named for match in matches if (named := _asked_about(match, today))}
    return found.popitem()[1] if len(found) == 1 else None


def without_day(question: str, today: date) -> str | None:
    """The rest of a question that names a day, unless no word is left."""
    if not (named := day_in(question, today)):
        return None
    lead = r"(?i: ?\b(?:on|in|at|during|as of|for|from) (?:the )?)?"
    rest = " ".join(re.sub(lead + re.escape(named.words), "", question).split()).strip(" ,")
    return rest if any(map(str.isalpha, rest)) else None


def _asked_about(match: re.Match[str], today: date) -> NamedDay | None:
    before, after = match.string[: match.start()], match.string[match.end() :]
    near = before[-40:]
    if _NOT_THE_DAY.search(near) or _NOR_BEFORE.match(after):
        return None
    if match["year"] and not _YEAR_IN_PLACE.search(f"{near}\0{after[:80]}"):
        return None
    try:
        first, last = _period(match, today)
    except ValueError:
        return None
    if (starts := _FROM.search(near)) and first <= today:
        return None  # it has lasted until today, or it dates a thing: "my receipt from May 2024"
    day = today if first <= today <= last else first if starts and not match["either"] else last
    is_english = bool(re.search("[a-z]", match[0], re.IGNORECASE) or match["year"])
    if not asks_about(before, after, is_past=first <= today, is_english=is_english):
        return None
    return NamedDay(day, match[0], first if match["either"] and first != last else None)


def _period(match: re.Match[str], today: date) -> tuple[date, date]:
    """The first and the last day that the words can mean."""
    if match["day"]:
        return (day := read_day(match["day"])), day
    numbers = list(map(int, re.findall(r"\d+", match["year"] or match[0])))
    if match["either"]:
        low, high = sorted(numbers[:2])
        day = date(numbers[2], low, high)
        if match["b"] == "." and numbers[1] <= 12:  # with dots, the day comes first
            return (day := date(*reversed(numbers))), day
        return day, date(day.year, high, low) if high <= 12 else day
    if match["month"]:
        numbers.append(read_day(f"1 {match['month']}").month)
    year, *rest = numbers or [today.year + (1 if match["relative"].lower() == "next" else -1)]
    if len(rest) == 2:
        return (day := date(year, *rest)), day
    first, last = (rest[0], rest[0]) if rest else _PARTS.get((match["part"] or "").lower(), (1, 12))
    return date(year, first, 1), date(year, last, monthrange(year, last)[1])
