"""The day that a question asks about."""

import re
from calendar import monthrange
from datetime import date

from supportcrawl.policy.values import read_day

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?)\.?"
)
_YEAR = r"(?:19|20)\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"""(?<![a-z\d_./#=:-])(?:
        (?P<day>{_YEAR}(?P<a>[-/])\d\d?(?P=a)\d\d? | \d\d?(?P<b>[-/.])\d\d?(?P=b){_YEAR}
            | {_DAY}\ (?:of\ )?{_MONTH},?\ {_YEAR} | {_MONTH}\ {_DAY},?\ {_YEAR})
        | (?<!the\ )(?P<month>{_MONTH},?\ (?:of\ )?{_YEAR})
        | (?P<east>{_YEAR}\ ?[年년](?:\ ?\d\d?\ ?[月월](?:\ ?\d\d?\ ?[日일])?)?)
        | (?:in|during|as\ of)\ (?:the\ year\ )?(?P<year>{_YEAR})
            (?=[,.?!;)]|$|\ (?:what|how|when|wh[oiy]\w*|was|were|did|for|to|i|we|the|if|and|at|on|under|per|could)\b)
        | (?<!the\ )(?P<last_year>last\ year)
    )(?(east)|(?![a-z\d_]|[-./:]\w))""",
    re.IGNORECASE | re.VERBOSE,
)
# After these words a date names a thing, or only bounds a time that is not the one asked about.
_NOT_THE_DAY = re.compile(
    r"(?:\b(?:version|v|ver|release|build|revision|patch|update|api|error|code|id|number|no|order|invoice|ticket|ref"
    r"|since|until|till|from|after|before|by|born|birth|birthday|dob|expires?|expired|expiring|like|format|example)"
    r"(?: (?:on|in|is|of))?(?: the)?[:.#]? ?|[\"'`“‘])$",
    re.IGNORECASE,
)
# Before these it is a log's timestamp, a product's name, or a bound again.
_NOR_BEFORE = re.compile(
    r" \d\d?:\d\d:\d\d| (?:update|release|version|edition|build|patch|api)\b"
    r"| ?(?:から|まで|以[降来前后後]|版|부터|까지)",
    re.IGNORECASE,
)
_TODAY_TOO = re.compile(r"\b(?:now|nowadays|today|currently|these days|this year)\b", re.IGNORECASE)
# "I moved in on 1 June 2024. What is the fee?" dates an event, and asks for the rule of today.
_OWN_EVENT = re.compile(
    r"\b(?:i|we|(?:my|our)(?: \w+){1,2})(?:'ve| have)?(?: first| last| only| already)? "
    r"(?:moved|signed|joined|bought|purchased|ordered|paid|booked|registered|subscribed|opened|created|installed"
    r"|upgraded|received|got|started|began|ended|ends|renewed|renews)\b[^.?!;,]*$",
    re.IGNORECASE,
)
# "How do I download my invoice for March 2025?" dates a thing, and asks for today's way to get it.
_WHAT_TO_DO = re.compile(
    r"\b(?:(?:how|where) (?:(?:do|can|should) (?:i|we|you)|to)|what (?:do|can|should) (?:i|we) do"
    r"|where(?:'s| is| are) (?:my|our)|wh(?:o|om) (?:do|can|should) (?:i|we)"
    r"|(?:can|could) (?:i|we|you) (?:download|print|export|send|resend))\b",
    re.IGNORECASE,
)
_RULES_OF_THEN = re.compile(
    r"\b(?:as of|back then|at the time|under the|appl(?:ies|ied)|in (?:effect|force)|(?:what|how much) w(?:as|ere))\b",
    re.IGNORECASE,
)
_ABOUT_THEN = re.compile(
    r"\b(?:was|were|did|will|would|then|that (?:time|day|date|year)|the time|appl(?:y|ies|ied)|in (?:effect|force))\b",
    re.IGNORECASE,
)


def day_in(question: str, today: date) -> tuple[date, str] | None:
    """The day and the words that name it, if the question names just one. A month or a year means its last day."""
    found = {
        day: match[0] for match in _DATE.finditer(question) if _is_asked_about(match) and (day := _day_of(match, today))
    }
    if len(found) != 1:
        return None
    day, words = found.popitem()
    asks_what_to_do = _WHAT_TO_DO.search(question.replace("’", "'")) and not _RULES_OF_THEN.search(question)
    return None if day < today and asks_what_to_do else (day, words)


def without_day(question: str, today: date) -> str | None:
    """The rest of a question that names a day, unless no word is left."""
    if not (named := day_in(question, today)):
        return None
    rest = re.sub(rf"(?i: ?\b(?:on|in|during|as of) (?:the )?)?{re.escape(named[1])}", "", question).strip(" ,")
    return rest if any(map(str.isalpha, rest)) else None


def _is_asked_about(match: re.Match[str]) -> bool:
    question, (start, end) = match.string, match.span()
    before = question[max(0, start - 80) : start].replace("’", "'")
    return not (
        _NOT_THE_DAY.search(before)
        or _NOR_BEFORE.match(question, end)
        or _TODAY_TOO.search(question, end)
        or (_OWN_EVENT.search(before) and not _ABOUT_THEN.search(question))
    )


def _day_of(match: re.Match[str], today: date) -> date | None:
    try:
        if match["day"]:
            return read_day(match["day"])
        if match["month"]:
            first = read_day(f"1 {match['month']}")
            year, *rest = first.year, first.month
        else:
            year, *rest = map(int, re.findall(r"\d+", match["east"] or match["year"] or str(today.year - 1)))
        if len(rest) == 2:
            return date(year, *rest)
        first = date(year, rest[0] if rest else 1, 1)
        last = first.replace(day=monthrange(year, first.month)[1]) if rest else date(year, 12, 31)
    except ValueError:
        return None
    return today if first <= today <= last else last
