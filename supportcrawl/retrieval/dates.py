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
            (?=[,.?!;)]|$|\ (?:what|how|when|wh[oiy]\w*|was|were|did|for|to|i|we|the|if|and|at|on|under)\b)
        | (?<!the\ )(?P<last_year>last\ year)
    )(?(east)|(?![a-z\d_]|[-./:]\w))""",
    re.IGNORECASE | re.VERBOSE,
)
# After these words a date names a thing, or only bounds a time that is not the one asked about.
_NOT_THE_DAY = re.compile(
    r"(?:\b(?:version|v|ver|release|build|revision|patch|update|api|error|code|id|number|no|order|invoice|ticket|ref"
    r"|since|until|till|from|after|before|by|born|expires?|expired|expiring|like|format|example)"
    r"(?: (?:on|in|is|of))?(?: the)?[:.#]? ?|[\"'`“‘])$",
    re.IGNORECASE,
)


def day_in(question: str, today: date) -> tuple[date, str] | None:
    """The day and the words that name it, if the question names just one. A month or a year means its last day."""
    found = {
        day: match[0]
        for match in _DATE.finditer(question)
        if not _NOT_THE_DAY.search(question[max(0, match.start() - 24) : match.start()])
        and (day := _day_of(match, today))
    }
    return found.popitem() if len(found) == 1 else None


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
