"""People's names, told by given names, titles and the words that introduce them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from supportcrawl.policy.screen.text import Phrases, Span, Text, flatten, unaccented

_CAPITALS = "A-ZÀ-ÖØ-ÞĆČĎĐŁŃŘŚŞŠŹŻŽΑ-ΩЁА-Я"
CAPITALISED = rf"[{_CAPITALS}](?:'[A-Z])?[^\W\d_{_CAPITALS}]{{1,20}}+(?:-?[{_CAPITALS}][^\W\d_{_CAPITALS}]{{1,20}}+)?"
_PARTICLE = r"(?:van|von|der|den|de|del|da|dos|di|la|le|al|el|bin|ter)"
_WORD = rf"(?:{CAPITALISED}|[A-Z]\.|[{_CAPITALS}]{{3,20}})(?!\w)"
_CAPITALISED_RUN = re.compile(rf"(?<![\w/@.-]){_WORD}(?: (?:{_PARTICLE} ){{0,2}}{_WORD}){{0,5}}")
_TITLE = re.compile(r"(?i)\b(?:mrs?|ms|miss|mx|herrn?|frau|mme|mlle|madame|monsieur|sra?|señora?|doña|signora?|sig|senhora?|dhr|mevrouw|meneer|pani?)\.? $")
_NAME_FIELD = re.compile(r"(?i)(?:^|[\n|{,\"'] ?|- |(?:full|first|last|given|family)[ _]?)(?:name|surname|nom|nombre|nome|naam|vorname|nachname)[\"']? ?[:=|] ?[\"']?$")
_EAST_ASIAN = re.compile(
    r"(?<![\u4e00-\u9fff])(?![客皆各仕同多模]|[^様]{0,3}[客者]様)[\u4e00-\u9fff]{1,3} ?[\u4e00-\u9fff]{1,3}(?=様|さん)"
    r"|(?<=客户|患者|住户|租户|姓名|氏名|我叫|业主)[: ]{0,2}[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐佐鈴高田山伊渡中小][\u4e00-\u9fff]{1,3}"
    r"|[王李张刘陈杨黄赵吴周][\u4e00-\u9fff]{0,2}(?=先生|女士)|(?<![가-힣])[김이박최정강조윤장임한][가-힣]{2}(?= ?[님씨])"
)
_INTRODUCTIONS = Phrases("""
    my name {is,s}|my full name is|mein name ist|ich heiße|ich heisse|je m appelle|mon nom est|me llamo|mi nombre es
    mi chiamo|il mio nome è|meu nome é|me chamo|mijn naam is|ik heet|nazywam się|jag heter|меня зовут
""")
_LOOSE_INTRODUCTIONS = Phrases("i am|i m|im|this is|it s|ich bin|je suis|soy|sono|sou|ik ben")
_SIGN_OFFS = Phrases("regards|thanks|thank you|sincerely|cheers|best wishes|grüße|cordialement|saludos")
_ANY_WORDS = re.compile(r"[,: ]\s{0,2}([^\W\d_][\w'-]{0,24}\.?(?<![\w'-]{2}\.)(?: [^\W\d_][\w'-]{0,24}){0,3})")
_PLACEHOLDER = re.compile(
    r"\b(?:doe|bloggs|muster(?:mann|frau)|(?:john|jane|joe) (?:q )?(?:smith|public|citizen|roe)|richard roe|jean dupont"
    r"|mario rossi|fulan[oa]|jan kowalski|example|lorem|foo|firstname|lastname)\b|^(?:alice|bob|john|jane)$|山田 ?太郎|张三"
)
_NOT_NAME_ENDINGS = ("tion", "tions", "sion", "ment", "ments", "ity", "ness", "ings", "ware", "base", "able", "ics", "ices")


@dataclass(frozen=True, slots=True)
class Name:
    start: int
    end: int
    certain: bool  # as against capitalised words that could be a product or a place


@cache
def _word_list(name: str) -> frozenset[str]:
    return frozenset(files(__package__).joinpath(f"{name}.txt").read_text(encoding="utf-8").split())


def is_common(word: str) -> bool:
    word = word.lower().rstrip(".")
    common = _word_list("common_words")
    return word in common or (len(word) > 4 and word.removesuffix("s") in common)


def is_given_name(word: str) -> bool:
    return unaccented(word.lower()).partition("-")[0] in _word_list("given_names")


def find(text: Text, start: int, end: int) -> Iterator[Name]:
    for run in _CAPITALISED_RUN.finditer(text.raw, start, end):
        words: list[re.Match[str]] = []
        for word in re.compile(r"\S+").finditer(text.raw, *run.span()):
            if _may_be_name(word[0], words):
                words.append(word)
            else:
                yield from _name(text, words)
                words = []
        yield from _name(text, words)
    if text.has_unspaced:
        yield from (Name(*match.span(), certain=True) for match in _EAST_ASIAN.finditer(text.raw, start, end))


def introduced(text: Text) -> Iterator[Span]:
    """Names that writers give as their own, in any letter case."""
    for phrases in (_INTRODUCTIONS, _LOOSE_INTRODUCTIONS, _SIGN_OFFS):
        for match in phrases.followed_by(_ANY_WORDS, text):
            words = match[1].split()
            if phrases is _INTRODUCTIONS or is_given_name(words[0]):
                kept = words[:1]
                for word in words[1:]:
                    particle = re.fullmatch(_PARTICLE, word)
                    if not particle and (is_common(word) or (word.islower() and (len(kept) > 1 or kept[0].istitle()))):
                        break
                    kept.append(word)
                if not is_common(kept[0]) or kept[0].istitle():
                    yield match.start(1), match.start(1) + len(" ".join(kept))


def is_placeholder(name: str) -> bool:
    return bool(_PLACEHOLDER.search(" ".join(flatten(name).split())))


def _may_be_name(word: str, earlier: list[re.Match[str]]) -> bool:
    if word.islower():
        return bool(earlier)
    if len(word) == 2 and word[1] == ".":
        return True
    if word.isupper():
        return is_given_name(word) or (len(earlier) == 1 and is_given_name(earlier[0][0]) and not is_common(word))
    return is_given_name(word) or not (is_common(word) or word.endswith(_NOT_NAME_ENDINGS))


def _name(text: Text, words: list[re.Match[str]]) -> Iterator[Name]:
    while words and words[-1][0].islower():
        words = words[:-1]
    if not words or all(word[0].endswith(".") for word in words):
        return
    start, end = words[0].start(), words[-1].end()
    before = text.around(start, start, 16, 0)
    several = len(words) > 1
    given = any(is_given_name(word[0]) for word in words[: -1 if several else None])
    field = _NAME_FIELD.search(before)
    if _TITLE.search(before) or (several and (given or words[0][0].endswith("."))) or (field and given):
        yield Name(start, end, certain=True)
    elif several or given or field:
        yield Name(start, end, certain=False)
