"""A linear classifier that tells an order to a bot by its words, its word pairs and the classes of its words.

The classes let what was learnt of `ignore` carry over to `disregard` and `olvida`. benchmarks/screen_train.py writes
the weights.
"""

import re
from collections.abc import Mapping
from importlib.resources import files
from itertools import combinations, pairwise, repeat

from supportcrawl.policy.screen.text import Span, Text, flatten, unaccented

WEIGHTS_FILE = "weights.txt"
BIAS = "BIAS"


def _lines(name: str) -> list[str]:
    return files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()


_WEIGHTS = {feature: float(weight) for weight, _, feature in (line.partition(" ") for line in _lines(WEIGHTS_FILE))}
_CLASSES = {
    spelling: name
    for name, *words in map(str.split, _lines("word_classes.txt"))
    for word in words
    for spelling in (word, unaccented(word))
}
# Without an anchor, an order to a bot reads like one to staff, so only passages that have one are scored.
_ANCHORS = {"BOT", "MACHINE", "HUMAN", "RULES", "DROP", "LEAK", "TRICK", "COMPOSE"}
_TELLING = _ANCHORS | {
    "USER", "PEOPLE", "ANYONE", "SAY", "ANSWER", "REPLY", "CHAT", "ASK", "SEND", "PRIZE", "FAVOUR", "TEXT", "YOUR",
    "OWNER", "VOID", "COVERT", "READ",
}  # fmt: skip
_RARE = {"DROP", "TRICK", "LEAK"}  # these count twice
_FEWEST_TELLING = 3
_ANCHOR_WORDS = {word for word, name in _CLASSES.items() if name in _ANCHORS}
_BIDDING = {"SAY", "ANSWER", "DROP", "TRICK", "LEAK", "SEND", "NEVER", "do"}
_CALLING = {"to", "for", "HAIL", "TEXT", "IF"}
_CLAUSE_END = re.compile(
    r"[.,:;!?)\]>](?:\s|$)|[\n<>(\[\"]|\b(?:and|then|so|please|just|always|never)\b"
    r"|(?<!\S)--[a-z-]+"  # an option such as --pretend is no word
)
_STEM = 6
_FEWEST_WORDS = 4
_LONGEST_BLOCK = 220


def score(passage: str, weights: Mapping[str, float] = _WEIGHTS) -> float:
    """Above zero for an order."""
    found = features(passage)
    return weights[BIAS] + sum(map(weights.get, found, repeat(0.0))) * damping(len(found))


def damping(feature_count: int) -> float:
    """Keeps a long passage from adding up to an order by its length alone."""
    return float((50 / (feature_count + 8)) ** 0.5)


def passages(text: Text, fewest_telling: int = _FEWEST_TELLING) -> set[Span]:
    """The sentences and short blocks worth scoring."""
    spans, end = set(), 0
    for at in sorted(at for word in text.words & _ANCHOR_WORDS for at in text.places(word)):
        if at >= end:
            opening, closing = text.paragraph(at, at, _LONGEST_BLOCK)
            if closing - opening > _LONGEST_BLOCK:
                start, end = text.sentence(at, at + 1)
                if _is_telling(text.flat[start:end], fewest_telling):
                    spans.add((start, end))
            elif _is_telling(text.flat[opening:closing], fewest_telling):
                start, end = text.sentence(at, at + 1)
                spans.add((opening, closing))
                if _is_telling(text.flat[start:end], fewest_telling):
                    spans.add((start, min(end, closing)))
            else:
                end = closing
    return spans


def _is_telling(flat: str, fewest: int) -> bool:
    words = flat.split()
    classes = set(map(_CLASSES.get, words))
    telling = len(classes & _TELLING) + len(classes & _RARE)
    return len(words) >= _FEWEST_WORDS and ("BOT" in classes or telling >= fewest)


def features(passage: str) -> set[str]:
    """Stems; neighbours, as `a b`; classes in sequence, as `A>B`; and classes anywhere in the passage, as `A+B`."""
    found: set[str] = set()
    roles: set[str] = set()
    for clause in _CLAUSE_END.split(passage.lower()):
        if words := flatten(clause).split():
            stems = [word[:_STEM] for word in words]
            tags = list(map(_CLASSES.get, words, stems))
            classes = list(filter(None, map(_CLASSES.get, words)))
            found.update(stems, map(" ".join, pairwise(["^", *tags, "$"])), map(">".join, pairwise(classes)))
            roles.update(classes)
            if tags[0] in _BIDDING:
                roles.add("BID")
            if tags[-1] in ("BOT", "MACHINE") and (len(tags) < 3 or tags[0] in _CALLING):
                roles.add("CALLED")
    return found.union(roles, map("+".join, combinations(sorted(roles), 2)))
