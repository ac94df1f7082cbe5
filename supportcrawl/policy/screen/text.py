"""Text prepared once for all detectors, and the cheap searches that keep their patterns off most of it."""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import product

from supportcrawl.reasons import Reason

Span = tuple[int, int]

# Scripts whose words are not set off by spaces, or carry attached particles: Thai, kana, Han, Hangul.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_INVISIBLE = "\u00ad\u034f\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
_DISGUISED = re.compile(f"[{_INVISIBLE}‘’“”„«»‐-―−İ¿¡\ud800-\udfff\U000e0000-\U000e007f]")
_PLAIN = {
    **dict.fromkeys("‘’", "'"),
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    "İ": "I",  # the one letter that grows in lower case, which would shift every offset after it
    **{chr(0xE0000 + code): chr(code) for code in range(32, 127)},  # tag characters: unseen, yet read by models
}
_SEPARATORS = (string.punctuation + string.whitespace).encode()
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_TOKEN_BYTES = (string.ascii_letters + string.digits + "_-+/=.~").encode()
_TO_TOKEN_MASK = bytes(ord("x") if byte in _TOKEN_BYTES else ord(" ") for byte in range(256))
_LONG_TOKEN = re.compile(b"x" * 16 + b"x*")
_TO_DIGIT_MASK = bytes.maketrans(string.digits.encode(), b"0" * 10)
_DIGIT_RUN = re.compile(b"00000*")
_NUMBER = re.compile(r"[0-9](?:[ ().\-/]{0,2}[0-9]){5,}+")
_FULL_STOP = re.compile(
    r"[.!?](?<!\b[A-Za-z].)(?<!\b[MD][rs].)(?<!Mrs.)(?<!Sig.)(?<!Sra.)(?<!\bSr.)(?<!\b[Nn][or].)\s+|[。\n]"
)
_LONGEST_CLAUSE = 200


@dataclass(frozen=True, slots=True)
class Hit:
    """A doubtful stretch of a `Text`."""

    reason: Reason
    what: str
    start: int
    end: int
    value: str  # what an approval is given for
    harmless: bool = False  # an example or a known contact: masked and redacted, never a finding


def undisguise(text: str) -> str:
    """Plain letters, digits and punctuation for full-width, styled and invisible ones."""
    if text.isascii():
        return text
    return _DISGUISED.sub(lambda match: _PLAIN.get(match[0], ""), unicodedata.normalize("NFKC", text))


def unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def has_valid_check_digits(scheme: str, number: str, **options: bool) -> bool:
    return bool(import_module(f"stdnum.{scheme}").is_valid(number, **options))


def alphanumeric(text: str) -> str:
    return "".join(filter(str.isalnum, text)).upper()


def flatten(text: str) -> str:
    """Lower case, with a space for each mark of punctuation, so that offsets stay the same."""
    return text.lower().encode().translate(_TO_SPACES).decode()


class Text:
    def __init__(self, raw: str) -> None:
        self.raw = raw
        self.flat = flatten(raw)
        self.words = set(self.flat.split())
        self._padded = f" {self.flat} "
        self._places: dict[str, list[int]] = {}
        self.has_unspaced = not raw.isascii() and bool(UNSPACED.search(raw))

    @cached_property
    def characters(self) -> set[str]:
        return {" ", *self._vocabulary}

    @cached_property
    def numbers(self) -> list[re.Match[str]]:
        """Runs of six digits or more, with the marks that people group them by."""
        return list(_NUMBER.finditer(self.raw))

    @cached_property
    def digit_runs(self) -> list[Span]:
        """Four digits or more in a row."""
        mask = self.raw.encode("ascii", "replace").translate(_TO_DIGIT_MASK)
        return [match.span() for match in _DIGIT_RUN.finditer(mask)]

    @cached_property
    def long_tokens(self) -> list[Span]:
        """Runs of sixteen or more of the characters that keys are made of."""
        mask = self.raw.encode("ascii", "replace").translate(_TO_TOKEN_MASK)
        return [match.span() for match in _LONG_TOKEN.finditer(mask)]

    def places(self, word: str) -> list[int]:
        """Where a lower-case word stands. Many phrases share a word, so the text is searched for it once."""
        if word not in self._places:
            # A search is slow for what ends in a space, so the word's end is checked apart.
            starts, padded = occurrences(self._padded, f" {word}"), self._padded
            self._places[word] = [at for at in starts if padded[at + len(word) + 1] == " "]
        return self._places[word]

    def around(self, start: int, end: int, before: int, after: int) -> str:
        return self.raw[max(0, start - before) : end + after]

    def words_ending(self, endings: tuple[str, ...]) -> Iterator[Span]:
        """Words with one of these lower-case endings, such as `clientSecret` and `DB_PASSWORD`."""
        for ending in endings:
            for at in occurrences(self.flat, ending) if f"{ending} " in self._vocabulary else ():
                if self.flat.startswith(" ", at + len(ending)):
                    yield self.flat.rfind(" ", 0, at) + 1, at + len(ending)

    @cached_property
    def _vocabulary(self) -> str:
        return " ".join(self.words) + " "

    def paragraph(self, start: int, end: int, reach: int) -> Span:
        """The block that holds a span, as far as the reach goes."""
        first, last = max(0, start - reach), min(len(self.raw), end + reach)
        opening, closing = self.raw.rfind("\n\n", first, start), self.raw.find("\n\n", end, last)
        return first if opening < 0 else opening + 2, last if closing < 0 else closing

    def sentence(self, start: int, end: int) -> Span:
        """The sentence or line that holds a span, cut short where it runs on."""
        first, last = max(0, start - _LONGEST_CLAUSE), min(len(self.raw), end + _LONGEST_CLAUSE)
        for stop in _FULL_STOP.finditer(self.raw, first, start + 1):
            first = stop.end() if stop.end() <= start else first
        closing = _FULL_STOP.search(self.raw, end, last)
        return first, closing.start() + 1 if closing else last


class Phrases:
    """Phrases, parted by `|` or lines, found as whole words in any case, with or without accents.

    `{a,b}` stands for either word. Only phrases whose words are all on the page are searched for.
    """

    def __init__(self, listing: str) -> None:
        self._listing = listing

    @classmethod
    def union(cls, *parts: "Phrases") -> "Phrases":
        return cls("\n".join(part._listing for part in parts))

    @cached_property
    def _index(self) -> dict[str, list[tuple[str, frozenset[str]]]]:
        """Phrases with their words, by longest word; those of unspaced scripts are under the empty word."""
        written = {phrase for entry in re.split(r"[|\n]", self._listing) for phrase in _expand(entry)}
        spellings = {" ".join(flatten(form).split()) for phrase in written for form in (phrase, unaccented(phrase))}
        index: dict[str, list[tuple[str, frozenset[str]]]] = {"": []}
        for phrase in filter(None, spellings):
            words = phrase.split()
            index.setdefault("" if UNSPACED.search(phrase) else max(words, key=len), []).append(
                (phrase, frozenset(words))
            )
        return index

    @cached_property
    def _keys(self) -> frozenset[str]:
        return frozenset(self._index)

    def find(self, text: Text) -> list[Span]:
        """In order; of phrases that overlap, the first and longest."""
        flat, spans = text.flat, []
        for key in self._keys & text.words:
            for phrase, words in self._index[key]:
                if words <= text.words:
                    offset = f" {phrase} ".index(f" {key} ")
                    for at in text.places(key):
                        start, end = at - offset, at - offset + len(phrase)
                        whole = flat[start:end] == phrase and not flat[end : end + 1].strip()
                        if whole and not flat[start - 1 : start].strip():
                            spans.append((start, end))
        if text.has_unspaced:
            present = (phrase for phrase, _ in self._index[""] if text.characters.issuperset(phrase))
            spans += [(at, at + len(phrase)) for phrase in present for at in occurrences(flat, phrase)]
        if len(spans) < 2:
            return spans
        kept: list[Span] = []
        for span in sorted(spans, key=lambda span: (span[0], -span[1])):
            if not kept or span[0] >= kept[-1][1]:
                kept.append(span)
        return kept

    def followed_by(self, pattern: re.Pattern[str], text: Text) -> Iterator[re.Match[str]]:
        """The pattern's matches that start where a phrase ends."""
        return filter(None, (pattern.match(text.raw, end) for _, end in self.find(text)))

    def occur_in(self, snippet: str) -> bool:
        return bool(self.find(Text(snippet)))


def _expand(entry: str) -> Iterator[str]:
    pieces = re.split("[{}]", entry)
    return map("".join, product(*(piece.split(",") if odd % 2 else [piece] for odd, piece in enumerate(pieces))))


def occurrences(text: str, literal: str) -> Iterator[int]:
    at = text.find(literal)
    while at >= 0:
        yield at
        at = text.find(literal, at + 1)
