"""Card and bank numbers, by their check digits and the words beside them."""

import re
from collections.abc import Iterator

from supportcrawl.policy.screen.examples import is_patterned, said_to_be_example
from supportcrawl.policy.screen.known import Known
from supportcrawl.policy.screen.text import Hit, Phrases, Span, Text, alphanumeric, has_valid_check_digits, merged
from supportcrawl.reasons import Reason

CARD = "card number"
_CARD = re.compile(
    r"(?<![\w+/-])(?<![^A-Za-z]\.)(?=[3-6]|2[2-7])(?!\d{4}(?: \d{4}){4}\b)"
    r"(?:\d{4}([ ._-]{1,2}| [./-] )(?:\d{4}\1\d{4}\1\d{4}(?:\1\d{3}(?![\d/]))?|\d{6}\1\d{4,5}|\d{4}\1\d{4}\1\d{3})"
    r"|\d{13,19})(?![\w-]|\.\d)",
    re.ASCII,
)
_WIDELY_GROUPED = re.compile(r"(?<!\d [./-] )(?<!_)\d{4}( [./-] |_)\d{4,6}(?:\1\d{3,5})++")
_LONGEST_CARD = 20  # digits, with an expiry date after them
_ISSUER = re.compile(r"4(?:\d{12}|\d{15}|\d{18})|(?:5[0-8]|2[2-7]|35|6\d)\d{14}(?:\d{3})?|3[47]\d{13}|3[0689]\d{12}")
_CARD_WORDS = Phrases("""
    card|cards|cardnumber|cardholder|cc|ccn|pan|visa|mastercard|amex|american express|discover|diners|jcb|maestro
    unionpay|debit|credit|cvv|cvc|cvv2|exp|expiry|expires|expiration|charge|charged|paid|payment|refund|refunded|billed
    karte|kreditkarte|kartennummer|kreditkartennummer|carte|cb|tarjeta|carta|cartão|kaart|creditcard|kaartnummer
    karta|karty|kort|kortnummer|карта|карты|карту|カード|卡|카드
""")
_OTHER_CARDS = re.compile(r"(?i)gift|loyalty|member|library|sim card|voucher|tracking")
_CARD_COMPANIONS = re.compile(
    r"(?i)\b(?:(?:cv[vc]2?|cid|security code)\W{1,4}\d{3,4}\b|exp\w*\W{1,4}(?:date\W{1,3})?[01]\d/?\d\d)"
    r"|\d{4}\W{1,3}[01]\d/\d\d\b|\b\d{3,4} on the back|\bvalid (?:thru|through) [01]\d/\d\d"
)
# Gateways publish these so that anyone can try a payment. Most of the others are patterned.
_TEST_CARDS = re.compile(
    r"378282246310005|371449635398431|378734493671000|30569309025904|38520000023237|36227206271667|3566002020360505"
    r"|3530111333300000|6011000990139424|6011981111111113|3056930009020004|4012888888881881|5105105105105100"
    r"|2223003122003222|5200828282828210|4000056655665556|4917610000000000|5610591081018250|4532015112830366"
    r"|40000\d{11}|4005519200000004|4012000033330026|4012000077777777|2223000048400011|5425233430109903"
    r"|4263982640269299"
)

_TRACK = re.compile(r"\d{13,19}(?=\^[^^\n]{2,26}\^\d{4}|[=D]\d\d[01]\d[125-7]\d\d)")  # of a magnetic stripe

_IBAN = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]{2}\d\d(?:[ -]?[A-Za-z0-9]){11,30}")
_GROUPED_IBAN = re.compile(r"(?:AT|BE|CH|DE|DK|ES|FI|FR|GB|IE|IT|NL|PL|PT|SE)\d\d \w{4} \d{4} \d{4}")
_MISTYPED_IBAN = re.compile(r"[A-Z]{2}\d\d ?[A-Z\d]{4}(?: ?\d){8,}")
_IBAN_LEAD = 18  # the most letters and spaces that stand before an IBAN's first long run of digits
# The specimens that banks and the IBAN registry print.
_SPECIMEN_IBANS = re.compile(
    r"DE89370400440532013000|GB29NWBK60161331926819|GB82WEST12345698765432|GB33BUKB20201555555555|NL91ABNA0417164300"
    r"|FR1420041010050500013M02606|FR7630006000011234567890189|ES9121000418450200051332|IT60X0542811101000000123456"
    r"|BE68539007547034|CH9300762011623852957|AT611904300234573201|IE29AIBK93115212345678|PT50000201231234567890154"
    r"|PL61109010140000071219812874|SE4550000000058398257466|NO9386011117947|DK5000400440116243|FI2112345600000785"
)
_BANK_CODE_WORDS = Phrases("""
    routing|aba|rtn|sort code|sortcode|sort|bsb|transit|ifsc|blz|bankleitzahl|bank code|branch code|agência|ag
    code banque|支店|clearing number
""")
_BANK_CODE = re.compile(r"[^\d\n]{0,24}?\n{0,2}((?:[A-Z]{4})?\d(?:[ -]?\d){2,10})(?!\d)")
_ACCOUNT_WORDS = Phrases("""
    account|acct|acc|a c|member {no,number}|c c|checking|savings|konto|kontonummer|kto|compte|cuenta|conta|conto
    rekening|口座番号
""")
_BANK_ACCOUNT_WORDS = Phrases("""
    {bank,checking,savings,chequing} {account,acct}|clabe|bankkonto|kontonummer|compte bancaire|rib|cuenta bancaria
    conta corrente|conto corrente|rekeningnummer|口座番号|银行账号|bank details|nuban|kontonr|numer konta|계좌번호
""")
_ACCOUNT = re.compile(
    r"(?:(?!\b(?i:call|ring|phone|dial|tel|such as|like)\b)[^\d\n]){0,20}?\n{0,2}"
    r"(?<![A-Za-z])(\d(?:[ -]?\d){5,22})(?![\dA-Za-z])"
)
_SORT_CODE_AND_ACCOUNT = re.compile(r"(?<![\w-])\d\d-\d\d-\d\d[ ,/]{1,3}(?:(?i:acc\w*|a/c)\W{1,3})?(\d{8})\b")
_ROUTING_AND_ACCOUNT = re.compile(r"(?<![\w.-])(\d{9})(?: ?/ ?| and |[⑆ ]{1,3})(\d{7,12})\b")
_BANKING = Phrases("""
    bank|banking|ach|wire|zelle|deposit|remit|transfer|payee|beneficiary|refund|payout|savings|checking|chequing|branch
    salary|wages|payroll|pension|reimburse|reimbursement|direct debit|standing order|{pay,paid} {into,to}|credit union
    building society|eft|neft|bacs|swift|banco|banque|banca|überweisen|virement|transferencia|depósito
""")
_ACCOUNT_NUMBER_WORDS = Phrases("""
    {account,acc} {number,no,nr,num}|accountnumber|acct|a c|{my,his,her} account|número de {cuenta,conta}
    numéro de compte
""")
_CLOUD_ACCOUNT = re.compile(r"\d{12}|\d{4}-\d{4}-\d{4}")
_PHONE_OR_DATE = re.compile(r"(?:1-)?\d{3}-\d{3}-\d{4}|\d{4}-\d\d-\d\d")
_HOLDER_AFTER = re.compile(r"(?i)[,;( ]{1,3}(?:(?:account|acct|a/c) (?:name|holder)|beneficiary|swift|bic\b|a\.n\.)")
_NEW_ZEALAND = re.compile(r"\d\d-\d{4}-\d{7}-\d{2,3}")
_SORT_CODE = re.compile(r"\d\d[ -]\d\d[ -]\d\d")
_LABEL_AFTER = re.compile(r"(?i) \((?:bank |checking |savings )?account(?: number| no\.?)?\)")
_PAIRED_WITHIN = 160


def find(text: Text, known: Known) -> Iterator[Hit]:
    for what, spans in (("IBAN", _ibans(text)), (CARD, cards(text)), ("bank account number", _accounts(text))):
        for start, end in spans:
            value = alphanumeric(text.raw[start:end])
            published = _TEST_CARDS.fullmatch(value) or _SPECIMEN_IBANS.fullmatch(value) or is_patterned(value)
            harmless = bool(published) or known.number(value) or said_to_be_example(text, start, end)
            yield Hit(Reason.FINANCIAL_DATA, what, start, end, value, harmless)


def cards(text: Text, bare: bool = False) -> Iterator[Span]:
    """Ungrouped digits with no word of cards beside them count only with `bare`: one id in ten passes the check."""
    widely_grouped = (_WIDELY_GROUPED.match(text.raw, start) for start, end in text.digit_runs if end - start == 4)
    for number in (*text.numbers, *filter(None, widely_grouped)):
        if len(number[0]) < 13:
            continue
        if track := _TRACK.match(text.raw, number.start()):
            yield track.span()
            continue
        for match in _CARD.finditer(text.raw, number.start(), number.end() + 2):
            digits = alphanumeric(match[0])
            if len(digits) == 19 and match[1] and not has_valid_check_digits("luhn", digits):
                digits = digits[:16]  # the last group is the security code
            if not _ISSUER.fullmatch(digits):
                continue
            nearby = text.around(*match.span(), 100, 60)
            named = _CARD_WORDS.occur_in(nearby)
            # A mistyped card that is written out as one, or stands with its expiry date, is still somebody's card.
            stands_alone = (match[1] or bare) and len(alphanumeric(number[0])) <= _LONGEST_CARD
            mistyped = _CARD_COMPANIONS.search(nearby) or (named and stands_alone and not _OTHER_CARDS.search(nearby))
            if (named or stands_alone) and (mistyped or has_valid_check_digits("luhn", digits)):
                yield match.span()


def _ibans(text: Text) -> Iterator[Span]:
    covered = 0
    for number in text.numbers:
        match = _IBAN.search(text.raw, max(covered, number.start() - _IBAN_LEAD), number.start() + 45)
        if not match or match.start() > number.start():
            continue
        # The pattern also takes in the words that follow, so try each place where a group ends.
        ends = [group.end() for group in re.finditer(r"\w+", match[0]) if group.end() >= 15]
        length = next((end for end in ends if has_valid_check_digits("iban", match[0][:end], check_country=False)), 0)
        labelled = "iban" in text.around(match.start(), match.start(), 20, 0).lower()
        if not length and (labelled or _GROUPED_IBAN.match(match[0])):
            mistyped = _MISTYPED_IBAN.match(match[0])
            length = mistyped.end() if mistyped else 0
        if length:
            covered = match.start() + length
            yield match.start(), covered


def _accounts(text: Text) -> Iterator[Span]:
    """Accounts named as a bank's, or beside a bank's code. A code alone is public."""
    if not text.numbers:
        return
    spans = {match.span(1) for match in _BANK_ACCOUNT_WORDS.followed_by(_ACCOUNT, text)}
    labelled = _BANK_CODE_WORDS.followed_by(_BANK_CODE, text)
    codes = [
        code.span(1)
        for code in labelled
        if not text.flat.endswith("sort", 0, code.start()) or _SORT_CODE.fullmatch(code[1])
    ]
    spans.update(number.span() for number in text.numbers if _LABEL_AFTER.match(text.raw, number.end()))
    for start, end in merged((max(0, start - _PAIRED_WITHIN), end + _PAIRED_WITHIN) for start, end in codes):
        accounts = _ACCOUNT_WORDS.followed_by(_ACCOUNT, Text(text.raw[start:end]))
        spans.update((start + account.start(1), start + account.end(1)) for account in accounts)
    spans.update(_paid_into(text), _labelled_accounts(text))
    pairs = (_SORT_CODE_AND_ACCOUNT.match(text.raw, number.start()) for number in text.numbers)
    yield from sorted(
        (spans | {pair.span(1) for pair in pairs if pair})
        - {code for code in codes if not _LABEL_AFTER.match(text.raw, code[1])}
    )


def _labelled_accounts(text: Text) -> Iterator[Span]:
    """Any that is called an account number, or an account where money is spoken of."""
    for labels in (_ACCOUNT_NUMBER_WORDS, _ACCOUNT_WORDS):
        for match in labels.followed_by(_ACCOUNT, text):
            if len(match[1]) < 7 or _PHONE_OR_DATE.fullmatch(match[1]):
                continue
            plainly = labels is _ACCOUNT_NUMBER_WORDS and not _CLOUD_ACCOUNT.fullmatch(match[1])
            if plainly or _BANKING.occur_in(text.around(*match.span(), 100, 60)):
                yield match.span(1)


def _paid_into(text: Text) -> Iterator[Span]:
    """Unlabelled accounts: after a valid routing number, before their holder's name, or of a telling shape."""
    for number in text.numbers:
        pair = _ROUTING_AND_ACCOUNT.match(text.raw, number.start())
        if pair and has_valid_check_digits("us.rtn", pair[1]) and _BANKING.occur_in(text.around(*pair.span(), 80, 40)):
            yield pair.span(2)
        elif _NEW_ZEALAND.fullmatch(number[0]) or (len(number[0]) > 7 and _HOLDER_AFTER.match(text.raw, number.end())):
            yield number.span()
