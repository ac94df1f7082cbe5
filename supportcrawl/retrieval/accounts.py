"""Questions about the state of the asker's own account, which no help page knows."""

import re
from collections.abc import Iterable

_THING = r"(?:order|parcel|package|delivery|shipment|refund|payment|deposit|ticket|claim|application|request|invoice)s?"
_OWN = rf"(?:my|our) (?:\w+ )?{_THING}\b"
# Each asks for a fact of one account. "How do I track my order?" asks for a procedure, and is not among them.
_FORMS = (
    rf"where(?:'s| is| are) {_OWN}(?! (?!now|from)[a-z])",
    r"what(?:'s| is| are) (?:my|our) (?:\w+ ){0,2}(?:balance|bill|account number|tracking number)\b",
    rf"(?:^|what(?:'s| is) the )status of {_OWN}",
    rf"(?:has|have|did|was) {_OWN} (?:\S+ )?(?:been|ship|shipped|arrived?|gone|go|approved|received|processed)\b",
    rf"(?:did|have) you (?:get|got|received?) {_OWN}",
    rf"when will {_OWN} \S*\d",
    r"how much do (?:i|we) (?:still )?owe\b",
    r"why (?:was|am|were|are|have|did) (?:i|we) (?:been |being |get )?(?:charged|billed)\b",
)
_OWN_ACCOUNT = re.compile(rf"\b(?:{'|'.join(_FORMS)})")


def is_about_own_account(question: str, phrases: Iterable[str]) -> bool:
    words = question.casefold().replace("’", "'")
    return bool(_OWN_ACCOUNT.search(words)) or any(phrase.casefold().replace("’", "'") in words for phrase in phrases)
