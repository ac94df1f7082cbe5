"""What marks a value as made up for the documentation."""

import re

from supportcrawl.policy.screen.text import Phrases, Text

_EXAMPLE_WORDS = Phrases("""
    for {example,instance}|{an,this,following} example|example {card,number,iban,value,key,token,account,id}|e g
    sample {card,number,iban,value,data,key,token,account,record}|specimen|dummy|fictitious|fictional|fake|made up
    placeholder|test {card,cards,number,numbers,mode,iban,account number,data,value,values,credit card}|sandbox
    looks like|in the format|formatted {as,like}|zum beispiel|z b|testkarte|par exemple|carte de test|por ejemplo
    tarjeta de prueba|ad esempio|por exemplo|cartão de teste|bijvoorbeeld|например|例えば|例如|テスト用
""")
_EXAMPLE_LABEL = re.compile(r"(?i)\b(?:example|beispiel|exemple|ejemplo|esempio|exemplo|format|test)s? ?:")
_FILLER = re.compile(r"(\d{1,4})\1{3,}|1234567|2345678|9876543")
_MARKED = re.compile(
    r"(?i)xample|sample|placeholder|redacted|dummy|your[_-]?[a-z]{3}|[_-]here\b|replace|change[_-]?(?:me|this|it)"
    r"|x{5}|\*{3}|\.{3}|0{8}|^<|>$|\{\w.*\}|^\{\{|^\$[A-Z_]+$|^%\(|^\[.*\]$|^(?:\w{2,8}[_-]){0,2}(?:abcdefg"
    r"|0?12345678|abc123|abcde123)"
)
_STOCK_WORDS = re.compile(
    r"(?:my|the|a|new|old|some|top|very|db|user|admin|root|test|demo|strong|secure|private|secret|sekrit|password"
    r"|passwort|wachtwoord|contrasena|senha|passwd|pass"
    r"|word|pwd|pw|key|token|api|value|foo|bar|baz|abc|xyz|qwerty|hunter|name|goes|john|default|postgres|mysql){1,6}"
)
_LOOK_ALIKES = str.maketrans("@4301$5", "aaeoiss")
_CAPTION = re.compile(
    r"(?im)(?<![.@/-])\b(?:examples?|samples?|beispiel|exemples?|ejemplos?|esempio|exemplos?|voorbeeld"
    r"|looks? like)\b(?!\.\w)"
    r"|^\W{0,4}\w+(?: \w+)?\s\d+\.\d+\.?\s"  # a book's numbered listing, in any language
)
_SAID_TO_BE_REAL = re.compile(r"(?i)\b(?:real|actual|production|prod|live|working)\b")
_ILLUSTRATIVE = re.compile(r"(?m)^[ >\t]{0,40}(?:\[?\.\.\.\]?$|>>> )|EXAMPLE")


def is_example_listing(code: str, introduction: str) -> bool:
    return bool(_ILLUSTRATIVE.search(code) or _CAPTION.search(introduction)) and not _SAID_TO_BE_REAL.search(
        introduction
    )


def is_patterned(number: str) -> bool:
    """Mostly repeats or counting, as in 4242 4242 4242 4242 or 123-45-6789."""
    digits = re.sub(r"\D", "", number)
    filler = sum(len(match[0]) for match in _FILLER.finditer(digits))
    return filler >= 0.55 * len(digits) or digits in "01234567890123456789"


def said_to_be_example(text: Text, start: int, end: int) -> bool:
    """Whether the value's sentence, or the line that introduces its list or table, says so."""
    before = re.split(r"(?<=[a-z]{2}[.!?])\s", text.around(start, start, 160, 0))[-1]
    before = re.sub(r"\S+(?:\.\w|@)\S*", "", before)  # an address at example.com says nothing of the value
    sentence = before + " " + re.split(r"[.!?]\s|\n", text.around(end, end, 0, 30))[0]
    return _EXAMPLE_WORDS.occur_in(sentence) or bool(_EXAMPLE_LABEL.search(before))


def is_placeholder(secret: str) -> bool:
    """Whether a key or password says that it is none: `<your-token>`, `AKIA...EXAMPLE`, `mypassword123`."""
    if secret.isdigit():
        return is_patterned(secret)
    letters = re.sub(r"(?:0?12?3?4?5?6?|2)[!?]*$", "", secret.lower()).translate(_LOOK_ALIKES)
    return bool(_MARKED.search(secret) or _STOCK_WORDS.fullmatch(re.sub("[^a-z0-9]", "", letters)))
