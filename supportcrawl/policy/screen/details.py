"""Facts that are private once a person is tied to them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from supportcrawl.policy.screen import contacts
from supportcrawl.policy.screen.known import Known
from supportcrawl.policy.screen.names import CAPITALISED, likely_places
from supportcrawl.policy.screen.passwords import entry_codes
from supportcrawl.policy.screen.text import Phrases, Span, Text, merged


class Weight(IntEnum):
    NONE = 0  # an organisation's own
    SLIGHT = 1
    TELLING = 2
    INTIMATE = 3  # never part of a business contact


@dataclass(frozen=True, slots=True)
class Detail:
    start: int
    end: int
    kind: str
    weight: Weight
    said: bool = False  # words, not a value: they count only in the person's own sentence or record


MONEY = "balance or pay"
EMAIL = "e-mail address"
_FREE_MAIL = re.compile(
    r"@(?:gmail|googlemail|yahoo|ymail|hotmail|outlook|live|msn|icloud|me|aol|proton|protonmail|pm|gmx|web|t-online|orange"
    r"|wanadoo|free|laposte|libero|mail|yandex|qq|163|naver|fastmail|comcast|btinternet|sky|uol|wp)\."
)
_SHARED_MAILBOX = re.compile(
    r"(?:support|help|helpdesk|info|contact|sales|billing|admin|office|hello|team|press|privacy|security|no-?reply|service"
    r"|legal|dpo|hr|jobs|accounts|care|root|webmaster|postmaster|user\w*|you\w*|name|e?mail|test|someone|git|foo)[@.+-]"
)
_TOLL_FREE = re.compile(r"\W*(?:\+?1\W*)?(?:8(?:00|33|44|55|66|77|88)|080[08]|0120|1800)")
_OWN_PHONE = re.compile(
    r"(?i)\b(?:(?:his|her|my|\w+'s(?= \w* ?(?:mobile|cell))|personal|private|home) (?:\w+ )?(?:mobile"
    r"|cell|phone|number)|at home"
    r"|(?:call|ring|text|reach) me)\b"
)

_DATE = (
    r"(?:\d\d?[./-]\d\d?[./-](?:19|20)?\d\d|(?:19|20)\d\d[./年-]\d\d?[./月-]\d\d?"
    r"|(?:\d\d?(?:st|nd|rd|th|er|\.)?[ -](?:de |of )?[^\W\d]{3,10}\.?(?: de)?|[^\W\d]{3,10}\.? \d\d?"
    r"(?:st|nd|rd|th)?),?[ -](?:19|20)\d\d)"
)
_GAP = r"[^\d\n]{0,24}?\n{0,2}"
_AMOUNT = (
    r"(?:(?:[$€£¥₹]|\b[A-Z][A-Za-z]{1,2} (?=\d+,\d{3})|\b(?:USD|EUR|GBP|CHF)) ?\d[\d,.]{0,12}"
    r"|\d[\d,. ]{0,12}(?:[€£円元]|(?:eur|euros?|usd|gbp|dollars|pounds|zł|kr)\b))"
)
_VALUES = [
    ("date of birth", Weight.INTIMATE, _GAP + f"({_DATE})", """
        dob|d o b|date of birth|dateofbirth|birth date|birthdate|birthday|born|b|geboren|geb|geburtsdatum|né le|née le
        date de naissance|nacido|nacida|nacimiento|nato il|nata il|data di nascita|nascido|nascida|nascimento
        geboortedatum|urodzony|urodzona|data urodzenia|född|дата рождения|生年月日|出生日期|생년월일
    """),
    ("home address", Weight.INTIMATE, (rf"\W{{1,4}}(?:[a-z]{{2,3}} ){{0,2}}"
    rf"((?=[^\n.]{{0,30}}\d)(?=[^\n.]{{0,20}}\b{CAPITALISED})[^\n./]{{5,40}})"), """
        {lives,living,lived,i live,we live,resides,residing} {at,on}|home address|my address|wohnhaft|wohnt|habite
        domicilié|domiciliée
        demeurant|vive en|domicilio|abita|residente in|mora na|woont|mieszka|проживает
    """),
    ("unit", Weight.TELLING, r"[ .:#|]{1,4}(?:[Nn]o\.? ?|[Nn]r\.? ?)?([A-Z]?-?\d{1,4}[A-Za-z]?)\b(?![.,]\d)", """
        unit|apt|apartment|flat|condo|wohnung|whg|appartement|appt|apartamento|apto|piso|depto|appartamento|interno
        mieszkanie|lägenhet|кв|квартира
    """),
    ("address", Weight.TELLING, (r"\W{1,4}(?:is )?([A-Z]{1,2}\d[A-Z\d]? "
    r"\d[A-Z]{2}|\d{5})\b"), "postcode|zip|zip code|plz"),
    ("address", Weight.TELLING, r"(?: is|:) (\d{1,4})\b", "house number"),
    ("room", Weight.SLIGHT, r"[ .:#|]{1,4}(\d{1,4}[A-Z]?)\b", "room|bed|ward|zimmer|chambre|habitación"),
    ("age", Weight.SLIGHT, r"[ :]{1,2}(\d\d?)\b", "age|aged"),
    ("case number", Weight.SLIGHT, r"(?: (?:no|number|id|ID|ref)\.?)?[ :#]{1,3}([A-Z]{0,4}-?\d[\d-]{3,14})\b", """
        ticket|case|order|booking|reservation|account|invoice|claim|policy|{customer,member,employee,student} id
        kundennummer|bestellung|commande|dossier|pedido
    """),
    ("medical record", Weight.INTIMATE, _GAP + r"(\d[\d-]{4,12})", "mrn|medical record|patient {id,number,no}"),
    ("number plate", Weight.TELLING, (r"(?: number| is)?[ :]{1,2}((?=[A-Z -]{0,7}\d)[A-Z\d]{1,4}[ "
    r"-]?[A-Z\d -]{2,7})\b"), """
        plate|registration|reg|kennzeichen|immatriculation|matrícula|targa|kenteken
    """),
    ("debt", Weight.INTIMATE, rf"[^\d\n.]{{0,30}}?({_AMOUNT})", """
        owes|owed|owing|arrears|{outstanding,unpaid,overdue} {balance,rent,amount}|schuldet|doit|debe|deve
    """),
    (MONEY, Weight.TELLING, rf"[^\d\n.]{{0,20}}?({_AMOUNT})", """
        balance|salary|earns|wage|income|amount due|gehalt|salaire|salario|stipendio|saldo
    """),
]  # fmt: skip
_LABELLED = [(kind, weight, re.compile(value), Phrases(labels)) for kind, weight, value, labels in _VALUES]

_SAID = {
    "health": Phrases("""
        diagnosed|diagnosis|prescribed|prescription|medication|medications|suffers from|suffering from|tested positive
        allergy|allergic|allergies|diabetes|diabetic|insulin|cancer|chemotherapy|chemo|dialysis|dementia|alzheimer|asthma
        epilepsy|hiv|hepatitis|depression|anxiety|bipolar|schizophrenia|adhd|autism|ptsd|pregnant|pregnancy|miscarriage
        surgery|hospital|hospitalised|hospitalized|rehab|addiction|overdose|wheelchair|disability|hypertension|copd
        heart {condition,attack,failure}|a stroke|chest pain|blood pressure|mental health|{sick,medical,maternity} leave
        {was,were} admitted|discharged|pneumonia|infection|illness|injury|symptoms|recovering from|being treated
        treatment for|oxygen|pacemaker|seizures|migraines|arthritis|leukemia|tumour|tumor|ivf
        {lab,blood,scan} results|blood test|{hip,knee,heart,his,her} {operation,treatment}|recovers|unwell
        is {deaf,blind,sick}
        antidepressants|methadone|warfarin|inhaler|epipen|fracture|concussion|covid|hearing aid|palliative|disorder
        therapy|psychiatric|biopsy|parkinson|multiple sclerosis|mg|diagnose|leidet an|krankgeschrieben|schwanger|demenz
        souffre|diabète|diagnostiqué|diagnostiquée|enceinte|arrêt maladie|padece|diagnosticado|diagnosticada|diagnóstico
        embarazada|soffre di|diagnosi|incinta|grávida|zwanger|диагноз|診断|糖尿病|诊断|患有
    """),
    "debt": Phrases("""
        arrears|behind on|{months,weeks,month,payments} behind
        repossessed|foreclosure|overdue|past due|delinquent|to collections|debt|owes
        defaulted|{filed for,declared,personal} bankruptcy|bankrupt|late payments|{has not,hasn t} paid
        nicht {gezahlt,bezahlt}
        eviction|evicted|payment plan|unpaid|bounced|hardship|garnishment|credit score
        {late,missed} {rent,payments}|rückstand|mietrückstand|schulden|mahnung|impayé|impayés|des dettes|una deuda
        moroso|morosa
        dívida|inadimplente|achterstand|huurachterstand|zalega|задолженность|滞納|欠款
    """),
    "private life": Phrases("""
        divorce|restraining order|custody|domestic {abuse,violence}|arrested|convicted|criminal record|disciplinary
        performance improvement plan|was {fired,dismissed}|written warning|immigration status|asylum|lives alone
        drug test|{contract,employment} was terminated|laid off|lost {his,her} job|probation|misconduct|harassment
        funeral|bereavement|prison|on vacation|banned for|maiden name|salary review|spare key|key is under|away until
        on holiday until|passed away
    """),
}
_AFFAIRS_REACH = 160
# Too common to search whole pages for, so they are looked up only around a likely name.
_AFFAIRS = Phrases("""
    complained|complaint|{called,phoned,rang,wrote,emailed} {in,us,about,today,yesterday,again}|was charged|disputed
    chargeback|chargebacks|locked out|moving out|moved out|{ending,ends} in|last {four,4}|refund|refunded|parcel|invoice
    lease|rent|deposit|loan|mortgage|lien|credit|fraud|subscription|appointment|reception|boiler|landlord|insurer
    {his,her} {house,home,flat,apartment,card,order,account,payment,bill,wife,husband,children,kids,job,doctor}
    beschwerde|réclamation|queja|reclamou|rechnung|facture|factura|miete|loyer|alquiler|renda|rendas
""")

_PRIVATE_ROLES = Phrases("""
    {resident,tenant,patient,caller,debtor}{, note, notes, name}|mieter|mieterin|patientin|locataire|paciente|paziente
""")
_FULL_NAME = re.compile(rf":? {CAPITALISED} {CAPITALISED}(?:,| \(| \|| [a-z])")

_NUMBERED_STREET = Phrases("""
    street|st|road|rd|avenue|ave|lane|ln|drive|dr|court|ct|close|way|boulevard|blvd|place|pl|terrace|crescent|grove
    gardens|circle|square|row|mews|parkway|highway|trail|walk|hill|park|house|parade|green|loop|pike
""")
_HOUSE_AND_NAME = re.compile(
    rf"(?<![\w.-])\d{{1,5}}[A-Za-z]?,? (?:[NSEW]\.? )?(?:(?:{CAPITALISED}|\d+(?:st|nd|rd|th)) ){{1,3}}$"
)
_NAMED_STREET = Phrases("""
    rue|avenue|boulevard|allée|chemin|impasse|quai|calle|avenida|paseo|plaza|carrer|rua|travessa|via|viale|piazza|corso
    ul|ulica|ул|улица
""")
_NAME_AND_HOUSE = re.compile(
    rf"\.? (?:(?:d\w{{1,4}}|la|los|las) ){{0,2}}(?:{CAPITALISED},? ){{1,3}}(?:n[o.°]{{1,2}} ?|д\. ?)?\d{{1,4}}\b"
)
_FRENCH_HOUSE = re.compile(r"\b\d{1,4}(?: bis)?,? $")
_STREET_ENDINGS = (
    "straße",
    "strasse",
    "str",
    "weg",
    "platz",
    "allee",
    "gasse",
    "straat",
    "laan",
    "gracht",
    "gatan",
    "vägen",
    "vej",
)
_HOUSE = re.compile(r"\.? \d{1,4}[a-z]?\b")
_EAST_ASIAN_ADDRESS = re.compile(r"\d+号室|\d+丁目[\d-]*|[路街]\d+号|[区市町]\w{1,6}\d+-\d+-\d+|\d+동 ?\d+호")


def find(text: Text, known: Known) -> list[Detail]:
    details = [*_contacts(text, known), *(Detail(*span, "address", Weight.TELLING) for span in _streets(text))]
    details += (Detail(*span, "entry code", Weight.INTIMATE) for span in entry_codes(text))
    for kind, weight, value, labels in _LABELLED:
        details += (Detail(*match.span(1), kind, weight) for match in labels.followed_by(value, text))
    details += (Detail(*span, "role", Weight.TELLING) for span in _named_in_private_role(text))
    for kind, words in _SAID.items():
        details += (Detail(*span, kind, Weight.TELLING, said=True) for span in words.find(text))
    for start, end in merged(text.paragraph(*place, _AFFAIRS_REACH) for place in likely_places(text)):
        affairs = _AFFAIRS.find(Text(text.raw[start:end]))
        details += (Detail(start + at, start + to, "affairs", Weight.SLIGHT, said=True) for at, to in affairs)
    return sorted(details, key=lambda detail: detail.start)


def _named_in_private_role(text: Text) -> Iterator[Span]:
    """That a named person is a patient or a tenant is itself private."""
    for start, end in _PRIVATE_ROLES.find(text):
        if _FULL_NAME.match(text.raw, end):
            yield start, end


def _contacts(text: Text, known: Known) -> Iterator[Detail]:
    for start, end in contacts.emails(text):
        address = text.raw[start:end].lower()
        weight = Weight.TELLING if _FREE_MAIL.search(address) else Weight.SLIGHT
        shared = known.email(address) or _SHARED_MAILBOX.match(address)
        yield Detail(start, end, EMAIL, Weight.NONE if shared else weight)
    for start, end in contacts.phones(text):
        weight = Weight.INTIMATE if _OWN_PHONE.search(text.around(start, start, 40, 0)) else Weight.TELLING
        shared = known.number(text.raw[start:end]) or _TOLL_FREE.match(text.raw, start)
        yield Detail(start, end, "phone number", Weight.NONE if shared else weight)


def _streets(text: Text) -> Iterator[Span]:
    raw = text.raw
    for start, end in _NUMBERED_STREET.find(text):
        if raw[start].isupper() and (house := _HOUSE_AND_NAME.search(raw, max(0, start - 50), start)):
            yield house.start(), end
    for start, end in _NAMED_STREET.find(text):
        if text.flat[start:end] != "via" or raw[start] == "V":
            if street := _NAME_AND_HOUSE.match(raw, end):
                yield start, street.end()
            elif text.flat[start:end] != "via" and (house := _FRENCH_HOUSE.search(raw, max(0, start - 12), start)):
                yield house.start(), end
    for start, end in text.words_ending(_STREET_ENDINGS):
        if (house := _HOUSE.match(raw, end)) and raw[start].isupper():
            yield start, house.end()
    if text.has_unspaced:
        yield from (match.span() for match in _EAST_ASIAN_ADDRESS.finditer(raw))
