"""A private person's details: a name, and beside it facts that a business contact or a credit would not carry."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from supportcrawl.policy.screen import details, names
from supportcrawl.policy.screen.details import Detail, Weight
from supportcrawl.policy.screen.known import Known
from supportcrawl.policy.screen.names import Name
from supportcrawl.policy.screen.text import Hit, Phrases, Span, Text, alphanumeric, merged
from supportcrawl.reasons import Reason

_REACH = 220  # how far, in characters, a detail may stand from its person

_ROLES = Phrases("""
    resident|residents|tenant|occupant|leaseholder|homeowner|patient|pt|customer|client|caller|visitor|requester|guest
    member|subscriber|cardholder|account holder|policyholder|claimant|applicant|candidate|borrower|debtor|passenger|buyer
    employee|student|pupil|child|son|daughter|wife|husband|mother|father|neighbour|neighbor|next of kin|emergency contact
    {ship,deliver,bill,shipped,delivered} to|kunde|kundin|mieter|mieterin|bewohner|bewohnerin|patientin|gast|locataire
    cliente|clienta|patiente|résident|résidente|inquilino|inquilina|paciente|paziente|residente|vecino|vecina|morador
    moradora|klant|huurder|bewoner|patiënt|klient|klientka|pacjent|najemca|kund|hyresgäst|клиент|клиентка|пациент|жилец
    入居者|お客様|顧客|患者|客户|住户|租户|业主|고객|환자
""")
_ROLE_TO_NAME = re.compile(r"""(?i)(?:'s)?(?:[ _]?name)?(?: is| was|の)?[\s:,=|("'*-]{0,6}(?:(?:mrs?|ms|miss|herr|frau|mme|m|sra?)\.? )?""")
_ROLE_AFTER_NAME = re.compile(r"(?i)(?:,| \(| is) ?(?:an? |the |our )?(?:\w+ )?(?:resident|tenant|patient|customer|guest|caller)\b(?! (?:s\w+|care|rel|exp|man))")
_LETTER = re.compile(r"(?i)(?:\b(?:from|to|cc|von|de|dear|(?:submitted|opened|raised|requested) by)\b:? ?\"?|\b(?:regards|thanks|thank you|sincerely|cheers|best),\s{1,3}|\d\d:\d\d(?: ?[ap]m)?\W{1,3})$")
_CORRESPONDENCE = Phrases("subject|betreff|objet|asunto|wrote|schrieb|a écrit|escribió|ticket|transcript|agent|my|forwarded")
_NAMELESS = re.compile(r"""(?i)(?:resident|tenant|patient|guest|occupant) (?:in|of|at|from) (?=(?:unit|apt|apartment|flat|room|bed)? ?\d)|(?:customer|visitor|caller|patient|guest): """)
_BUSINESS = Phrases("""
    manager|director|officer|head of|ceo|cto|cfo|founder|president|vp|coordinator|specialist|representative|advisor|adviser
    consultant|engineer|administrator|secretary|receptionist|superintendent|concierge|lead|editor|professor|prof|dr|nurse
    attorney|solicitor|realtor|broker|press|media|sales|enquiries|inquiries|office|offices|headquarters|branch|department
    our|team|desk|hotline|helpline|ext|extension|fax|ltd|inc|llc|gmbh|attn|contact|questions|appointments|opening hours
    geschäftsführer|geschäftsführerin|ansprechpartner|ansprechpartnerin|leiter|leiterin|impressum|unser|unsere|notre
    responsable|directeur|directrice|conseiller|conseillère|nuestro|nuestra|gerente|responsabile|担当
""")
_CREDIT = re.compile(
    r"(?i)\b(?:authors?|autor|auteur|copyright|maintainers?|contribut\w+|translat\w+|credits?:|acknowledg\w+|thanks to|uid|gpg"
    r"|(?:written|patch|edited|reviewed|maintained|created|developed|photo|signed-off|changed|posted)[ -]by)\b|©|\(c\)|^by |\nby "
)
_STORY = Phrases("""
    he|she|his|her|him|my|called|phoned|rang|emailed|complained|complaint|reported|asked|wants|requested|says|said|spoke
    voicemail|refund|refunded|callback|charged|moved|moving|cancelled|canceled|disputed|delivered|deliver|replacement
""")
_OWN_VERB = re.compile(r"(?:'s| \([^)\n]{1,30}\)|, \d\d?,)? (?:is|was|has|had|takes|owes|lives|suffers|tested|uses|needs|fell)\b")
_STAND_IN = re.compile(r"(?i)\b(?:for example|for instance|e\.g\.|such as|suppose|imagine|let's say|fictional|fictitious|sample data)")


def find(text: Text, known: Known) -> Iterator[Hit]:
    facts = details.find(text, known)
    yield from (Hit(Reason.PERSONAL_DATA, fact.kind, fact.start, fact.end, "", harmless=True) for fact in facts)
    roles = _ROLES.find(text)
    after_roles = {gap.end() for _, end in roles if (gap := _ROLE_TO_NAME.match(text.raw, end))}
    facts = [fact for fact in facts if fact.weight]
    starts = [fact.start for fact in facts]
    for name, private in _people(text, facts, roles, after_roles):
        written = text.raw[name.start : name.end]
        nearby = facts[bisect_left(starts, name.start - _REACH) : bisect_left(starts, name.end + _REACH)]
        tied = _tied(text, name, private, nearby)
        harmless = not tied or known.name(written) or names.is_placeholder(written)
        what = "a person's " + ", ".join(sorted({fact.kind for fact in tied}))
        values = sorted({alphanumeric(text.raw[fact.start : fact.end]) for fact in tied})
        if name.certain or not harmless:
            yield Hit(Reason.PERSONAL_DATA, what, name.start, name.end, " ".join([written, *values]), harmless)


def _people(text: Text, facts: list[Detail], roles: list[Span], after_roles: set[int]) -> Iterator[tuple[Name, bool]]:
    """The people near the facts, and whether each is spoken of as a private person."""
    for start, end in merged((max(0, fact.start - _REACH), fact.end + _REACH) for fact in facts):
        for name in names.find(text, start, end):
            has_role = name.start in after_roles or _ROLE_AFTER_NAME.match(text.raw, name.end)
            yield name, bool(has_role)
    if facts:
        yield from ((Name(*span, certain=True), False) for span in names.introduced(text))
        for start, end in roles:
            if _NAMELESS.match(text.raw, start):
                yield Name(start, end, certain=False), True


def _tied(text: Text, name: Name, private: bool, nearby: list[Detail]) -> list[Detail]:
    """The facts that together make this a private person's record; none if they do not."""
    start, end = text.sentence(name.start, name.end)
    first, last = text.paragraph(name.start, name.end, _REACH)
    speaks_of = name.certain or private or _OWN_VERB.match(text.raw, name.end)
    facts = [
        fact
        for fact in nearby
        if (fact.end <= name.start or fact.start >= name.end)
        and (not fact.said or (speaks_of and (private and name.certain or (first <= fact.start < last if name.certain else name.end <= fact.start < end))))
    ]
    if not facts or _STAND_IN.search(text.raw, start, name.start) and not private:
        return []
    weights = {fact.kind: fact.weight for fact in sorted(facts, key=lambda fact: fact.weight)}
    score = sum(weights.values())
    if private and score >= (1 if name.certain else 2):
        return facts
    intimate = [fact for fact in facts if fact.weight is Weight.INTIMATE and (name.certain or first <= fact.start < last)]
    if intimate:
        return facts
    beside = text.raw[max(first, name.start - 60) : min(last, name.end + 70)]
    beside = re.sub(r"\S+@\S+", "", beside)
    if _BUSINESS.occur_in(beside) and not any(fact.said for fact in facts) or _CREDIT.search(text.around(name.start, name.end, 120, 30)):
        return []
    if re.search(r"\b(?:Dr|Prof|Doctor|Nurse)\.? $", text.around(name.start, name.start, 8, 0)):
        return []
    story = _STORY.occur_in(text.raw[first:last])
    letter = _LETTER.search(text.around(name.start, name.start, 24, 0)) and _CORRESPONDENCE.occur_in(text.around(name.start, name.end, _REACH, _REACH))
    own = [fact for fact in facts if first <= fact.start < last]
    if name.certain:
        return facts if score + (story and bool(own)) + bool(letter) >= 2 and (own or letter or score >= 3 or _is_form(text, name, facts)) else []
    free_mail = weights.get("e-mail address") is Weight.TELLING
    return facts if own and (any(fact.said for fact in own) or (score >= 2 and (story or letter or free_mail)) or (letter and "e-mail address" in weights)) else []


def _is_form(text: Text, name: Name, facts: list[Detail]) -> bool:
    """Whether the name stands on a short line of its own, as in an address or a form."""
    start, end = text.sentence(name.start, name.end)
    return end - start < name.end - name.start + 24
