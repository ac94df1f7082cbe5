"""Card and bank numbers, by their check digits and the words beside them."""

import re
from collections.abc import Iterator
from importlib import import_module

from supportcrawl.policy.screen.examples import is_patterned, said_to_be_example
from supportcrawl.policy.screen.known import Known
from supportcrawl.policy.screen.text import Hit, Phrases, Text, alphanumeric
from supportcrawl.reasons import Reason

_CARD = re.compile(
    r"(?<![\w.+/-])(?:\d{4}([ .-]{1,2})(?:\d{4}\1\d{4}\1\d{4}(?:\1\d{3}(?![\d/]))?|\d{6}\1\d{4,5}|\d{4}\1\d{4}\1\d{3})"
    r"|\d{13,19})(?![\w-]|\.\d)",
    re.ASCII,
)
_ISSUER = re.compile(r"4(?:\d{12}|\d{15}|\d{18})|(?:5[0-8]|2[2-7]|35|6\d)\d{14}(?:\d{3})?|3[47]\d{13}|3[0689]\d{12}")
_CARD_WORDS = Phrases("""
    card|cards|cardnumber|cardholder|cc|ccn|pan|visa|mastercard|amex|american express|discover|diners|jcb|maestro
    unionpay|debit|credit|cvv|cvc|cvv2|exp|expiry|expires|expiration|charge|charged|paid|payment|refund|refunded|billed
    karte|kreditkarte|kartennummer|kreditkartennummer|carte|cb|tarjeta|carta|cartão|kaart|creditcard|kaartnummer
    karta|karty|kort|kortnummer|карта|карты|карту|カード|卡|카드
""")
_SECURITY_CODE = re.compile(r"(?i)\b(?:cv[vc]2?|cid|security code)\W{1,4}\d{3,4}\b")
# Gateways publish these so that anyone can try a payment. Most of the others are patterned.
_TEST_CARDS = re.compile(
    r"378282246310005|371449635398431|378734493671000|30569309025904|38520000023237|36227206271667|3566002020360505"
    r"|3530111333300000|6011000990139424|6011981111111113|3056930009020004|4012888888881881|5105105105105100"
    r"|2223003122003222|5200828282828210|4000056655665556|4917610000000000|5610591081018250|4532015112830366"
    r"|40000\d{11}|4005519200000004|4012000033330026|4012000077777777|2223000048400011|5425233430109903|4263982640269299"
)

_IBAN = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]{2}\d\d(?:[ -]?[A-Za-z0-9]){11,30}")
_IBAN_LEAD = 18  # the most letters and spaces that stand before an IBAN's first long run of digits
# The specimens that banks and the IBAN registry print.
_SPECIMEN_IBANS = re.compile(
    r"DE89370400440532013000|GB29NWBK60161331926819|GB82WEST12345698765432|GB33BUKB20201555555555|NL91ABNA0417164300"
    r"|FR1420041010050500013M02606|FR7630006000011234567890189|ES9121000418450200051332|IT60X0542811101000000123456"
    r"|BE68539007547034|CH9300762011623852957|AT611904300234573201|IE29AIBK93115212345678|PT50000201231234567890154"
    r"|PL61109010140000071219812874|SE4550000000058398257466|NO9386011117947|DK5000400440116243|FI2112345600000785"
)
_BANK_CODE_WORDS = Phrases("""
    routing|aba|rtn|sort code|sortcode|bsb|transit|ifsc|blz|bankleitzahl|bank code|branch code|agência|code banque
    支店|clearing number
""")
_BANK_CODE = re.compile(r"[^\d\n]{0,24}?\n{0,2}((?:[A-Z]{4})?\d(?:[ -]?\d){2,10})(?!\d)")
_ACCOUNT_WORDS = Phrases("""
    account|acct|acc|a c|checking|savings|konto|kontonummer|kto|compte|cuenta|conta|conto|rekening|口座番号
""")
_BANK_ACCOUNT_WORDS = Phrases("""
    {bank,checking,savings,chequing} {account,acct}|clabe|bankkonto|kontonummer|compte bancaire|rib|cuenta bancaria
    conta corrente|conto corrente|rekeningnummer|口座番号|银行账号|계좌번호
""")
_ACCOUNT = re.compile(r"[^\d\n]{0,20}?\n{0,2}(?<![A-Za-z])(\d(?:[ -]?\d){5,22})(?![\dA-Za-z])")
_PAIRED_WITHIN = 160


def find(text: Text, known: Known) -> Iterator[Hit]:
    if not text.numbers and "account" not in text.words:
        return
    ibans = list(_ibans(text))
    for what, spans in (("IBAN", ibans), ("card number", _cards(text)), ("bank account number", _accounts(text))):
        for start, end in spans:
            value = alphanumeric(text.raw[start:end])
            published = _TEST_CARDS.fullmatch(value) or _SPECIMEN_IBANS.fullmatch(value) or is_patterned(value)
            harmless = bool(published) or known.number(value) or said_to_be_example(text, start, end)
            yield Hit(Reason.FINANCIAL_DATA, what, start, end, value, harmless)


def _cards(text: Text) -> Iterator[tuple[int, int]]:
    for number in text.numbers:
        for match in _CARD.finditer(text.raw, number.start(), number.end() + 2):
            digits = alphanumeric(match[0])
            if len(digits) == 19 and match[1] and not _valid("luhn", digits):
                digits = digits[:16]  # the last group is the security code
            if not _ISSUER.fullmatch(digits) or re.search(r"\d[ -]$", text.around(match.start(), match.start(), 2, 0)):
                continue
            nearby = text.around(*match.span(), 100, 60)
            named = _CARD_WORDS.occur_in(nearby)
            # A mistyped card that stands with its security code is still somebody's card.
            if (named or match[1]) and (_valid("luhn", digits) or _SECURITY_CODE.search(nearby)):
                yield match.span()


def _ibans(text: Text) -> Iterator[tuple[int, int]]:
    covered = 0
    for number in text.numbers:
        match = _IBAN.search(text.raw, max(covered, number.start() - _IBAN_LEAD), number.start() + 45)
        if not match or match.start() > number.start():
            continue
        # The pattern also takes in the words that follow, so try each place where a group ends.
        ends = [group.end() for group in re.finditer(r"\w+", match[0]) if group.end() >= 15]
        length = next((end for end in ends if _valid("iban", match[0][:end], check_country=False)), 0)
        if length:
            covered = match.start() + length
            yield match.start(), covered


def _accounts(text: Text) -> Iterator[tuple[int, int]]:
    """Accounts named as a bank's, or beside a bank's code. A code alone is public."""
    spans = {match.span(1) for match in _BANK_ACCOUNT_WORDS.followed_by(_ACCOUNT, text)}
    for code in _BANK_CODE_WORDS.followed_by(_BANK_CODE, text):
        offset = max(0, code.start() - _PAIRED_WITHIN)
        nearby = Text(text.raw[offset : code.end() + _PAIRED_WITHIN])
        for account in _ACCOUNT_WORDS.followed_by(_ACCOUNT, nearby):
            spans.add((offset + account.start(1), offset + account.end(1)))
        spans.discard(code.span(1))
    yield from sorted(spans)


def _valid(scheme: str, number: str, **options: bool) -> bool:
    return bool(import_module(f"stdnum.{scheme}").is_valid(number, **options))
