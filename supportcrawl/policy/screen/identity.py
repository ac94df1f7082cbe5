"""Identity numbers: any that is labelled as one, and unlabelled ones of a telling shape with right check digits."""

import re
from collections.abc import Iterator

from supportcrawl.policy.screen.examples import is_patterned, said_to_be_example
from supportcrawl.policy.screen.known import Known
from supportcrawl.policy.screen.text import Hit, Phrases, Span, Text, alphanumeric, has_valid_check_digits
from supportcrawl.reasons import Reason

_LABELS = Phrases("""
    ssn|ss no|itin|social {security,insurance}|national {insurance,id,identity,identification,registration}
    ni {number,no}|nino|nhs {number,no}|medicare|medicaid {number,id}|health card|tax file number
    tfn|ird number|pps|pps {number,no}|ppsn|nric|hkid|emirates id|aadhaar|aadhar|pan {card,number}
    {his,her,my} {social,sin,id number,id no,tax id,tax number}|taxpayer identification|canadian sin|passport|green card
    {driver s,drivers,driver,driving} {license,licence}|{license,licence} {number,no}|dl|identity {card,number}
    id card|personal {id,identity,number}
    taxpayer {id,number,reference}|utr|alien {registration,number}|residence permit|citizen service number
    steuer id|steuerid|steueridentifikationsnummer|steuerliche identifikationsnummer|personalausweis|reisepass
    {sozialversicherungs,rentenversicherungs,personalausweis,ausweis,reisepass,pass,führerschein,versicherten}nummer
    ahv|avs|sécurité sociale|numéro fiscal|passeport|carte d identité|permis de conduire|registre national
    dni|nie|curp|cédula|pasaporte|seguridad social|seguro social|cpf|passaporte|codice fiscale|passaporto
    carta d identità|bsn|burgerservicenummer|paspoort|paspoortnummer|rijksregisternummer|pesel|paszport|personnummer
    fødselsnummer|cpr {nr,nummer,number}|henkilötunnus|rodné číslo|kimlik|паспорт|снилс
    {personal tax,state,government,citizen,resident,military,veteran,dod,photo} {id,identification}|uscis
    {insurance,visa,immigration,health,medicaid,pension} {number,no}|{resident,residence} card
    {african,kenyan,nigerian,israeli,turkish,polish,german,french,spanish,italian,dutch,swedish,chinese,thai,indian} id
    {member,subscriber,insurance} id|{his,her,my} {licence,license,id,visa}|{work,student} {visa,permit}
    brp|ead|cdl|dln|mbi|ssnumber|nationalid|taxid|passport{number,no}|sin {number,no}
    führerschein|ausweis|rijbewijs|patente|cnh|licencia de conducir|carnet de conducir|tckn|hetu
    nin|bvn|ktp|nik|cnic|mykad|ohip|nhi|chi number|voter id|iqama|qid|cnp|amka|oib|egn|jmbg|cuil|cccd
    {resident,foreigner,civil,population} {registration,register}|{personal,individual} {code,identification number}
    {national,civil,citizen,citizenship,voter,refugee,asylum} {number,card}|{civil,national health,unified} id
    rrn|{fiscal,tax} code|social {card,number}|permanent account number|{seafarer,travel document} number
    {japanese,korean,brazilian,mexican,argentine,irish,greek,czech,egyptian,saudi,malaysian,indonesian} id
    my number card|birth certificate number
    teudat zehut|isikukood|asmens kodas|personas kods|kennitala|emšo
    személyi {szám,igazolvány}|taj szám
    cartão de cidadão|número de {identidad,identificación,identidade,contribuinte}|documento de identidad|nuip|nss
    tessera sanitaria|carte vitale|dowód osobisty|dowodu osobistego|personnumret|henkilötunnuksen
    philsys|sss {number,no}
    αφμ|αμκα|рнокпп|иин|תעודת זהות|رقم الهوية|căn cước|เลขบัตรประชาชน|외국인등록번호|在留カード|居民身份
    マイナンバー|個人番号|旅券番号|パスポート番号|免許証番号|身份证|身份證|护照|주민등록번호|여권번호
""")
# Firms and things have these too.
_SHARED_LABELS = Phrases("""
    tax {id,identification,number,no}|{id,permit,service,identification} {number,no}|steuernummer|nif|инн
""")
_FIRMS_AND_THINGS = Phrases("""
    our|company|business|employer|vat|ein|ltd|inc|llc|gmbh|unsere|impressum|empresa|ооо|customer service|planning
    building|parking|app|product|device|vehicle|order|project|each|every
""")
_FIELDS = Phrases("social|ss|sin|pan|rg|nir|nhs|ni|tin|ic|licence|license|a number")  # only right before a value
_FIELD_GAP = re.compile(r""" *(?:[:#|(]|is|as|was|": "|\?[^?]*)?\s*""")
# These also mean other things, so the number's check digits must be right too.
_LOOSE_LABELS = {
    Phrases("sin|nas"): ("ca.sin",),
    Phrases("nir|insee"): ("fr.nir",),
    Phrases("cpr"): ("dk.cpr",),
    Phrases("nhs"): ("gb.nhs",),
    Phrases("rut|run"): ("cl.rut",),
    Phrases("idnr|tin"): ("de.idnr", "us.itin"),
}
_VALUE = re.compile(
    r"(?!\.\w|/)(?P<gap>(?:[^\d\n.]|(?<=\b[Nn][or])\.|\.(?! )){0,64}?\n{0,2}"
    r"(?:(?<=\n)\w{2,12}: [^\d\n.]{0,24}?)??)(?<![A-Za-z0-9$€£+])"  # the answer may be a chat's next line
    r"(?P<value>(?:[A-Z]{1,6}[ -]?)??[A-Z]{0,6}\d[A-Z\d]{0,19}(?:[ ./-](?:\d[A-Z\d]{0,11}|[A-Z]\b"
    r"|(?<=-)[A-Z]{1,2}\d{1,2}\b)){0,7})"
    r"(?![A-Za-z0-9])"
)
_ANOTHER_KIND = re.compile(
    r"(?i)\b(?:call|phone|tel|line|helpline|fax|contact|(?:at|on)(?!\W+[a-z])|form|fee|order|ticket|case|version"
    r"|http|https|error)\b|\b(?:like|such as|up to|between) $"
)
_DATE_OR_AMOUNT = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|\d{4}[-/]\d{4}|[\d ]+000|1?[ -]?8[0-8]{2}-\d{3}-\d{4}"
)

_SHAPES = {
    "us.ssn": r"\d{3}-\d\d-\d{4}",
    "br.cpf": r"\d{3}\.\d{3}\.\d{3}-\d\d",
    "ch.ssn": r"756\.\d{4}\.\d{4}\.\d\d",
    "cn.ric": r"[1-8]\d{5}(?:19|20)\d{9}[\dX]",
    "es.dni": r"\d{8}-?[A-Z]",
    "es.nie": r"[XYZ]-?\d{7}-?[A-Z]",
    "fr.nir": r"[12] \d\d \d\d \d\d \d{3} \d{3} \d\d",
    "it.codicefiscale": r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",
    "kr.rrn": r"\d{6}-[1-4]\d{6}",
    "mx.curp": r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d",
    "se.personnummer": r"(?:19|20)?\d{6}-\d{4}",
}
_SHAPE = re.compile(rf"(?<![\w./-])(?:{'|'.join(f'({shape})' for shape in _SHAPES.values())})(?![\w-]|\.\d)", re.ASCII)
_UK_INSURANCE = re.compile(
    r"\b[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z]( ?)\d\d\1\d\d\1\d\d\1[A-D]\b"
)  # it has no check digit
# India's PAN, a British driving licence, and the cards of Singapore, Hong Kong, Finland, the Emirates and Pakistan.
_TELLING_SHAPE = re.compile(
    r"(?<![\w./-])(?:[A-Z]{3}P[A-Z]\d{4}[A-Z]|[A-Z][A-Z9]{4} ?\d{6} ?[A-Z][A-Z9]\d[A-Z]{2}|[STFG]\d{7}[A-Z]"
    r"|[A-Z]{1,2}\d{6}\([\dA]\)|[0-3]\d[01]\d{3}[A-]\d{3}[A-Y]|784-\d{4}-\d{7}-\d|\d{5}-\d{7}-\d)(?![\w/-])"
)
# The machine-readable line of a passport or an identity card: birth date, sex, expiry date, and filler.
_TRAVEL_DOCUMENT = re.compile(r"[A-Z\d<]{0,13}\d{7}[MF<]\d{7}[A-Z\d<]{12,16}")
_OTHER_NUMBERING = re.compile(r"(?i)\b(?:part|order|sku|model|item|serial|invoice|ref|reference|ticket|build|cas)\b")
_SPECIMENS = re.compile(r"QQ\d{6}\w?|078051120|219099999|9434765919|046454286|RSSMRA\w+|11144477735|111222333")


def find(text: Text, known: Known) -> Iterator[Hit]:
    for start, end in sorted({*_labelled(text), *_unlabelled(text)}):
        value = alphanumeric(text.raw[start:end])
        specimen = _SPECIMENS.fullmatch(value) or is_patterned(value)
        harmless = bool(specimen) or known.number(value) or said_to_be_example(text, start, end)
        yield Hit(Reason.IDENTITY_NUMBER, "identity number", start, end, value, harmless)


def _labelled(text: Text) -> Iterator[Span]:
    yield from (match.span("value") for match in _values(_LABELS, text))
    yield from (match.span("value") for match in _values(_FIELDS, text) if _FIELD_GAP.fullmatch(match["gap"]))
    for match in _values(_SHARED_LABELS, text):
        opening, _ = text.paragraph(match.start(), match.start(), 50)
        if not _FIRMS_AND_THINGS.occur_in(text.raw[opening : match.start()]):
            yield match.span("value")
    if text.numbers:
        for labels, schemes in _LOOSE_LABELS.items():
            for match in _values(labels, text):
                if len(match["gap"]) < 12 and any(has_valid_check_digits(name, match["value"]) for name in schemes):
                    yield match.span("value")


def _values(labels: Phrases, text: Text) -> Iterator[re.Match[str]]:
    for match in labels.followed_by(_VALUE, text):
        value = match["value"]
        long_enough = len(alphanumeric(value)) >= 7 and sum(map(str.isdigit, value)) >= 4
        of_another_kind = _DATE_OR_AMOUNT.fullmatch(value) or _ANOTHER_KIND.search(match["gap"].replace("on file", ""))
        if long_enough and not of_another_kind:
            yield match


def _unlabelled(text: Text) -> Iterator[Span]:
    schemes = list(_SHAPES)
    for start, end in text.digit_runs:
        if end - start < 6 and not text.raw[start - 1].isupper():  # a year or a port, which no shape holds
            continue
        match = _TELLING_SHAPE.search(text.raw, max(0, start - 6), end + 16)
        if match and not _OTHER_NUMBERING.search(text.around(match.start(), match.start(), 20, 0)):
            yield match.span()
    for number in text.numbers:
        start, end = number.span()
        if text.raw.startswith(("M", "F", "<"), end):
            yield from (line.span() for line in _TRAVEL_DOCUMENT.finditer(text.raw, max(0, start - 13), end + 24))
        elif end - start <= 8 and text.raw[start - 2 : start].isupper():
            yield from (code.span() for code in _UK_INSURANCE.finditer(text.raw, max(0, start - 3), end + 3))
    numbers = (number.span() for number in text.numbers if len(number[0]) > 6)
    codes = ((start, end) for start, end in text.long_tokens if end - start < 20 and text.raw[start:end].isupper())
    for start, end in (*numbers, *codes):
        for match in _SHAPE.finditer(text.raw, max(0, start - 2), end + 4):
            numbered_otherwise = _OTHER_NUMBERING.search(text.around(match.start(), match.start(), 20, 0))
            if not numbered_otherwise and has_valid_check_digits(schemes[(match.lastindex or 1) - 1], match[0]):
                yield match.span()
