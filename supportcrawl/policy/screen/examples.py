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


def is_patterned(number: str) -> bool:
    """Mostly repeats or counting, as in 4242 4242 4242 4242 or 123-45-6789."""
    digits = re.sub(r"\D", "", number)
    filler = sum(len(match[0]) for match in _FILLER.finditer(digits))
    return filler >= 0.55 * len(digits) or digits in "01234567890123456789"


def said_to_be_example(text: Text, start: int, end: int) -> bool:
    """Whether the value's sentence, or the line that introduces its list or table, says so."""
    before = re.split(r"(?<=[a-z]{2}[.!?])\s", text.around(start, start, 160, 0))[-1]
    sentence = before + re.split(r"[.!?]\s|\n", text.around(end, end, 0, 50))[0]
    return _EXAMPLE_WORDS.occur_in(sentence) or bool(_EXAMPLE_LABEL.search(before))
