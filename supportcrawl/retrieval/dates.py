"""The day that a question asks about."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from supportcrawl.retrieval.clauses import RULE, asks_about, asks_what_a_rule_was
from supportcrawl.retrieval.periods import DATE, YEAR, period_of

_MAX_DATES = 8  # a text with more is a pasted log or statement
_RECENT_YEARS = 15
_UNIT = r"(?:(?:char|word|byte|[kmg]b|bit|item|row|user|mile|point|dollar|euro|step|sec|px|pixel)\w*|ms)\b"
# A bare number is a year only where no unit or other noun follows it: not "in 2000 ms".
_ENDS_PHRASE = (
    r"(?=[,.?!;)]|$|\ (?:what|how|when|wh[oiy]\w*|was|were|did|will|for|to|i|we|the|if|and|at|on|in|under|per|could"
    r"|again|please|exactly|onwards?)\b)"
)
_LEADS_TO_YEAR = rf"\b(?:in|during|throughout|as\ of|from|starting|(?:at|in|during|to)\ the|{RULE}\ (?:be\ )?for)\ \0"
_YEAR_IN_PLACE = re.compile(
    rf"{_LEADS_TO_YEAR}{_ENDS_PHRASE} | \bthe\ \0\ (?!{_UNIT})(?:\w+\ ){{0,2}}{RULE}", re.IGNORECASE | re.VERBOSE
)
# One of the last few years is seldom an amount, so it needs less around it.
_RECENT_YEAR_IN_PLACE = re.compile(
    rf"""(?:{_LEADS_TO_YEAR} | \b(?:around|before|until|till|prior\ to|up\ to|on|{RULE})\ \(?\0 | \0(?=['’]s\b)
    | ^for\ \0, | ^\0(?=\ (?-i:[a-z]+\ ){{0,2}}{RULE}))(?!\ {_UNIT})""",
    re.IGNORECASE | re.VERBOSE,
)
# After these words a date names a thing, or only bounds a time that is not the one asked about.
_NOT_THE_DAY = re.compile(
    r"(?:\b(?:version|v|ver|release|build|revision|patch|update|api|error|code|id|number|no|order|invoice|ticket|ref"
    r"|since|after|by|born|birth|birthday|dob|expires?|expired|expiring|ends|ending|due|like(?! in)|format"
    r"|example|upgrad\w+|migrat\w+)(?: (?:on|in|is|of|from))?(?: the)?[:.#]? ?|[\"'`“‘])$",
    re.IGNORECASE,
)
# Before these it is a log's timestamp, a product's name, or a bound again.
_NOR_BEFORE = re.compile(
    rf" \d\d?:\d\d:\d\d| (?:update|release|version|edition|model|build|patch|api|error|(?:and|or|to) {YEAR})\b"
    r"| ?(?:から|まで|以[降来前后後]|版|부터|까지)",
    re.IGNORECASE,
)
_FROM = re.compile(r"\b(?:from|starting)(?: (?:on|in))?(?: the)? $", re.IGNORECASE)
_RULE_FROM = re.compile(rf"{RULE} from(?: the)? $", re.IGNORECASE)
_UNTIL = re.compile(r"\b(?:before|until|till|prior to|up to)(?: the)? $", re.IGNORECASE)


class NamedDay(NamedTuple):
    day: date
    words: str
    other_reading: date | None = None  # of a date like 06/01/2024


def day_in(question: str, today: date) -> NamedDay | None:
    """The day that the question asks about, if there is just one. A month or a year means its last day."""
    if len(matches := list(DATE.finditer(question))) > _MAX_DATES:
        return None
    found = {named.day: named for match in matches if (named := _asked_about(match, today))}
    return found.popitem()[1] if len(found) == 1 else None


def without_day(question: str, today: date) -> str | None:
    """The rest of a question that names a day, unless no word is left."""
    if not (named := day_in(question, today)):
        return None
    lead = r"(?i: ?\b(?:on|in|at|during|as of|for|from|around|before|until|prior to) (?:the )?)?"
    rest = " ".join(re.sub(f"{lead} ?{re.escape(named.words)}(?:['’]s)?", "", question).split()).strip(" ,")
    return rest if any(map(str.isalpha, rest)) else None


def _asked_about(match: re.Match[str], today: date) -> NamedDay | None:
    before, after = match.string[: match.start()], match.string[match.end() :]
    near = before[-40:]
    if _NOT_THE_DAY.search(near) or _NOR_BEFORE.match(after):
        return None
    try:
        first, last = period_of(match, today)
    except ValueError:
        return None
    if match["year"] and not match["month"] and not _is_a_year(f"{near}\0{after[:80]}", today.year - first.year):
        return None
    starts, is_past = _FROM.search(near), first <= today
    if starts and is_past and not _RULE_FROM.search(near):
        return None  # it has lasted until today, or it dates a thing: "my receipt from May 2024"
    day = today if first <= today <= last else first if starts and not is_past and not match["either"] else last
    # These mostly pass by in a question about today: "I paid last week", "leases signed before 2025".
    if (until := _UNTIL.search(near)) or match["back"] or (starts and is_past):
        is_whole_year = bool(match["year"]) and not match["month"]
        if not (is_past and asks_what_a_rule_was(before, after, or_names_it=is_whole_year)):
            return None
        day = first - timedelta(days=1) if until else day
    is_english = bool(re.search("[a-z]", match[0], re.IGNORECASE) or match["year"])
    if not asks_about(before, after, is_past=is_past, is_english=is_english):
        return None
    return NamedDay(day, match[0], first if match["either"] and first != last and not until else None)


def _is_a_year(around: str, years_ago: int) -> bool:
    is_recent = 0 <= years_ago <= _RECENT_YEARS
    return bool(_YEAR_IN_PLACE.search(around) or (is_recent and _RECENT_YEAR_IN_PLACE.search(around)))
