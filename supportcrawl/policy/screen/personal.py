"""A private person's details: a name, and beside it facts that a business contact or a credit would not carry."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from supportcrawl.policy.screen import details, names
from supportcrawl.policy.screen.details import Detail, Weight
from supportcrawl.policy.screen.known import Known
from supportcrawl.policy.screen.names import Name
from supportcrawl.policy.screen.text import Hit, Phrases, Text, alphanumeric, merged
from supportcrawl.reasons import Reason

_REACH = 240  # how far, in characters, a detail may stand from its person

_ROLES = Phrases("""
    resident|tenant|occupant|leaseholder|homeowner|patient|pt|customer|client|caller|visitor|requester|guest|member
    subscriber|cardholder|account holder|policyholder|claimant|applicant|candidate|borrower|debtor|passenger|buyer
    employee|student|pupil|child|son|daughter|wife|husband|mother|father|neighbour|neighbor|next of kin|complainant
    emergency contact|{ship,deliver,bill,shipped,delivered} to|kunde|kundin|mieter|mieterin|bewohner|bewohnerin
    patientin|gast|locataire|cliente|clienta|patiente|résident|résidente|inquilino|inquilina|paciente|paziente|residente
    vecino|vecina|morador|moradora|klant|huurder|bewoner|patiënt|klient|klientka|pacjent|najemca|kund|hyresgäst
    клиент|клиентка|пациент|жилец|入居者|お客様|顧客|患者|客户|住户|租户|业主|고객|환자
""")
_ROLE_TO_NAME = re.compile(
    rf"""(?i)(?:'s)?(?:[ _]?name| notes?)?(?: is| was| for|の)?[\s:,=|("'*-]{{0,6}}(?:{names.TITLES}\.? )?"""
)
_ROLE_AFTER_NAME = re.compile(
    r"(?i)(?:, | \(| is )(?:an? |the |our )?(?:\w+ )?(?:resident|tenant|patient|customer|guest|caller)"
    r"(?:[),.]| (?:in|of|at|since|from)\b)"
)
_NAMELESS = re.compile(
    r"(?i)(?:resident|tenant|patient|guest|occupant) (?:in|of|at|from) (?:unit|apt|apartment|flat|room|bed)?\.? ?\d"
    r"|(?:customer|visitor|caller|patient|guest): (?:\S+ ){0,12}?(?:my|I|it's|sure|yes)\b"
)
_LETTER_LINE = re.compile(
    r"(?i)(?:\b(?:from|to|cc|von|de|dear|hi|hello|(?:submitted|opened|raised|requested) by):? \"?"
    r"|\b(?:regards|thanks|thank you|sincerely|cheers|best),\s{1,3}|\d\d:\d\d(?: ?[ap]m)?\W{1,3})$"
)
_CORRESPONDENCE = Phrases("subject|betreff|objet|asunto|wrote|schrieb|a écrit|escribió|ticket|agent|my|forwarded")
_STORY = Phrases("""
    he|she|his|her|him|my|called|phoned|rang|emailed|reported|asked|wants|requested|spoke|voicemail|refund|refunded
    callback|charged|moved|moving|cancelled|canceled|disputed|delivered|deliver|replacement|shipping|home|personal
    family|lease|rent|left|sent|wrote|paid|received|internal|user id|agent|customer
""")
_PRIVATE_GROUPS = Phrases("""
    customers|residents|tenants|patients|clients|guests|subscribers|attendees|applicants|students|parents|donors
    waitlist|waiting list|affected|refunds|kunden|mieter|clientes|locataires
""")
_JOBS = Phrases("""
    manager|director|officer|head of|ceo|cto|cfo|founder|president|vp|coordinator|specialist|representative|advisor
    adviser|consultant|engineer|administrator|secretary|receptionist|superintendent|lead|editor|professor|attorney
    solicitor|realtor|broker|press|media|sales|enquiries|inquiries|headquarters|branch|department|hotline|helpline|ext
    fax|ltd|inc|llc|gmbh|attn|opening hours|geschäftsführer|geschäftsführerin|ansprechpartner|ansprechpartnerin|leiter
    leiterin|impressum|responsable|directeur|directrice|conseiller|conseillère|gerente|responsabile|担当
""")
_INVITATIONS = Phrases("""
    our|team|desk|office|offices|contact|questions|appointments|support|visit|unser|unsere|kontakt|notre|contactez
    nuestro|nuestra|contacto
""")
_PROFESSIONAL = re.compile(r"(?<!Herr )(?<!Frau )\b(?:Dr|Prof|Doctor|Nurse)\.? $")
_CREDIT = re.compile(
    r"(?i)\b(?:authors?|autor|auteur|copyright|maintainers?|contribut\w+|translat\w+|acknowledg\w+|thanks to|uid|gpg"
    r"|isbn|(?:written|patch|edited|authored|maintained|developed|photo|signed-off|changed)[ -]"
    r"(?:by|from))\b|©|\(c\)|\nby "
)
_OWN_VERB = re.compile(
    r"'s |(?: \([^)\n]{1,30}\)|, \d\d?,)? (?:(?:is|was|has|had) (?!not|an? |the )|takes|owes|lives|suffers|tested|fell)"
)
_PRONOUN = re.compile(r"(?i)\b(?:he|she|his|her|they|their)\b")
_STAND_IN = re.compile(r"(?i)\b(?:for example|for instance|e\.g\.|such as|suppose|imagine|let's say|fictional)")


def find(text: Text, known: Known) -> Iterator[Hit]:
    facts = details.find(text, known)
    yield from (Hit(Reason.PERSONAL_DATA, fact.kind, fact.start, fact.end, "", harmless=True) for fact in facts)
    facts = [fact for fact in facts if fact.weight]
    starts = [fact.start for fact in facts]
    for mention in _mentions(text, facts):
        start, end = mention.name.start, mention.name.end
        written = text.raw[start:end]
        nearby = facts[bisect_left(starts, start - _REACH) : bisect_left(starts, end + _REACH)]
        tied = [fact for fact in nearby if mention.is_tied_to(fact)]
        if tied and not known.name(written) and not names.is_placeholder(written) and mention.is_exposed_by(tied):
            what = "a person's " + ", ".join(sorted({fact.kind for fact in tied}))
            values = sorted({alphanumeric(text.raw[fact.start : fact.end]) for fact in tied})
            yield Hit(Reason.PERSONAL_DATA, what, start, end, " ".join([written, *values]))


@dataclass(slots=True)
class _Mention:
    text: Text
    name: Name
    private: bool  # called a customer, resident, patient or the like

    def is_tied_to(self, fact: Detail) -> bool:
        name = self.name
        if fact.kind != details.EMAIL and fact.start < name.end and name.start < fact.end:
            return False
        if not fact.said or (self.private and name.certain):
            return True
        start, end = self.text.sentence(name.start, name.end)
        if name.certain:
            continued = end <= fact.start < self._block(120)[1] and _PRONOUN.search(self.text.raw, end, fact.start)
            return bool(start <= fact.start < end or continued) and not self._is_in_brackets()
        household = self._before(4).lower() == "the " and fact.kind == "private life"
        spoken_of = self.private or household or _OWN_VERB.match(self.text.raw, name.end)
        return bool(spoken_of) and name.end <= fact.start < end

    def is_exposed_by(self, facts: list[Detail]) -> bool:
        weights = {fact.kind: fact.weight for fact in sorted(facts, key=lambda fact: fact.weight)}
        score: int = sum(weights.values())
        if self.private and score >= (1 if self.name.certain else 2):
            return True
        own = [fact for fact in facts if self._shares_block(fact)]
        if self._is_stand_in_or_credit():
            return False
        if any(fact.weight is Weight.INTIMATE for fact in (facts if self.name.certain else own)):
            return True
        if any(fact.said and fact.weight is Weight.TELLING for fact in own):
            return True
        letter = self._heads_letter()
        if not (own or letter or (self.name.certain and (score > 2 or self._stands_alone()))):
            return False
        story = letter or self._in_story()
        homely = weights.get(details.EMAIL) is Weight.TELLING or "unit" in weights
        beside = self._beside()
        if _JOBS.occur_in(beside) or (_INVITATIONS.occur_in(beside) and not story and not homely):
            return False
        if self.name.certain:
            return score + story >= 2
        score -= weights.get(details.MONEY, 0)  # a shop's page has prices beside names of things
        if score >= 4 and any(0 < fact.start - self.name.end <= 3 and "|" not in beside for fact in own):
            return True
        return (
            (score >= 2 and (story or "unit" in weights))
            or (score >= 3 and homely)
            or (letter and details.EMAIL in weights)
        )

    def _before(self, reach: int) -> str:
        return self.text.around(self.name.start, self.name.start, reach, 0)

    def _block(self, reach: int = _REACH) -> tuple[int, int]:
        return self.text.paragraph(self.name.start, self.name.end, reach)

    def _beside(self) -> str:
        return re.sub(r"@\S+", "", self.text.raw[slice(*self._block(70))])

    def _shares_block(self, fact: Detail) -> bool:
        start, end = self._block()
        return start <= fact.start < end

    def _is_in_brackets(self) -> bool:
        return self._before(1) == "(" and self.text.raw.startswith((")", ","), self.name.end)

    def _is_stand_in_or_credit(self) -> bool:
        sentence = self.text.sentence(self.name.start, self.name.end)
        return bool(
            _STAND_IN.search(self.text.raw, sentence[0], self.name.start)
            or _PROFESSIONAL.search(self._before(12))
            or _CREDIT.search(self.text.around(self.name.start, self.name.end, _REACH, 60))
        )

    def _stands_alone(self) -> bool:
        """On a short line of its own, as in an address or a form."""
        start, end = self.text.sentence(self.name.start, self.name.end)
        return end - start < self.name.end - self.name.start + 24

    def _heads_letter(self) -> bool:
        nearby = self.text.around(self.name.start, self.name.end, _REACH, _REACH)
        return bool(_LETTER_LINE.search(self._before(24))) and _CORRESPONDENCE.occur_in(nearby)

    def _in_story(self) -> bool:
        return _STORY.occur_in(self.text.raw[slice(*self._block())]) or _PRIVATE_GROUPS.occur_in(self._before(_REACH))


def _mentions(text: Text, facts: list[Detail]) -> Iterator[_Mention]:
    """The people near the facts."""
    if not facts:
        return
    roles = _ROLES.find(text)
    after_role = {gap.end() for _, end in roles if (gap := _ROLE_TO_NAME.match(text.raw, end))}
    for start, end in merged((max(0, fact.start - _REACH), fact.end + _REACH) for fact in facts):
        for name in names.find(text, start, end):
            yield _Mention(text, name, name.start in after_role or bool(_ROLE_AFTER_NAME.match(text.raw, name.end)))
    for span in names.introduced(text):
        yield _Mention(text, Name(*span, certain=True), private=False)
    for fact in facts:
        if fact.kind == details.EMAIL and fact.weight is Weight.TELLING:
            at = text.raw.index("@", fact.start)
            parts = re.split(r"[\W\d_]", text.raw[fact.start : at])
            if not any(map(names.is_common, parts)) and (len(parts) > 1 or names.is_given_name(parts[0])):
                yield _Mention(text, Name(fact.start, at, certain=False), private=False)
    for start, end in roles:
        if _NAMELESS.match(text.raw, start):
            yield _Mention(text, Name(start, end, certain=False), private=True)
