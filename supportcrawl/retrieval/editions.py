"""One edition of each article: the released version, in one translation."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from supportcrawl.ledger.pages import LiveRevision
from supportcrawl.ledger.rows import StoredChunk
from supportcrawl.ledger.traces import Fate
from supportcrawl.policy.site import Policy
from supportcrawl.retrieval.standing import Asker

UNRELEASED = "next"
# Translations keep English where they lag behind, so the English page wins when it is nearly the best match.
_ORIGINAL_LANGUAGE, _NEARLY = "en", 0.15
_PRERELEASE = re.compile(r"(?<![a-z])(?:alpha|beta|rc|dev|pre|preview|snapshot|[ab](?=\d))", re.IGNORECASE)


@dataclass(slots=True)
class Editions:
    passed_over: dict[int, Fate] = field(default_factory=dict)
    translations: dict[int, int] = field(default_factory=dict)  # the revision that matched -> the one to serve


def choose(
    lives: Sequence[LiveRevision],
    scores: Mapping[int, float],
    asker: Asker,
    policies: Mapping[str, Policy],
    has_release: Callable[[LiveRevision], bool],
) -> Editions:
    """`lives` holds each edition that is open to the asker, and `scores` the best of each that matched."""
    families = defaultdict(list)
    for live in lives:
        families[live.revision.family].append(live)
    editions = Editions()
    for family in families.values():
        wanted = _in_version(family, asker, policies, has_release)
        editions.passed_over |= dict.fromkeys({live.id for live in family} - {w.id for w in wanted}, Fate.OTHER_VERSION)
        if matched := [live for live in wanted if live.id in scores]:
            _choose_translation(wanted, max(matched, key=lambda live: _lead(live, scores)), asker, editions)
    return editions


def spellings(version: str) -> set[str]:
    bare = re.sub(r"^v(?=\d)", "", version.lower())
    return {bare, f"v{bare}"}


def counterpart(ordinal: int, source: Sequence[StoredChunk], translation: Sequence[StoredChunk]) -> StoredChunk:
    """The chunk at the same place: under the same anchor if the translation keeps it, else as far into the page."""
    anchor = source[ordinal].anchor
    if anchor and (kept := [chunk for chunk in translation if chunk.anchor == anchor]):
        source, translation = [chunk for chunk in source if chunk.anchor == anchor], kept
    place = sum(chunk.ordinal < ordinal for chunk in source) + 0.5
    return translation[int(place * len(translation) / len(source))]


def _in_version(
    family: list[LiveRevision],
    asker: Asker,
    policies: Mapping[str, Policy],
    has_release: Callable[[LiveRevision], bool],
) -> list[LiveRevision]:
    if version := asker.version or policies[family[0].revision.site].file.query.version:
        named = [live for live in family if (live.revision.version or "").lower() in spellings(version)]
        return named or [live for live in family if not live.revision.version]
    newest = max((live.revision.version for live in family), key=_release_order)
    if newest == UNRELEASED and has_release(family[0]):
        return []
    return [live for live in family if live.revision.version == newest]


def _release_order(version: str | None) -> tuple[int, list[int], str]:
    name = (version or "stable").lower()
    numbers = [int(number) for number in re.findall(r"\d{1,9}", name)]
    if name == UNRELEASED:
        tier = 0
    elif _PRERELEASE.search(name):
        tier = 1
    else:
        tier = 4 if name == "stable" else 3 if numbers else 2
    return tier, numbers, version or ""


def _lead(live: LiveRevision, scores: Mapping[int, float]) -> tuple[float, int]:
    return scores[live.id] + _NEARLY * (_language(live.revision.locale) == _ORIGINAL_LANGUAGE), -live.id


def _choose_translation(family: list[LiveRevision], lead: LiveRevision, asker: Asker, editions: Editions) -> None:
    """Every translation is searched, since people ask in one language and want to read another."""
    served = max(family, key=lambda live: (_fit(live.revision.locale, asker.locale), live is lead))
    if served is not lead:
        editions.translations[lead.id] = served.id
    for live in family:
        is_twin = live.revision.locale == lead.revision.locale and served is lead
        if live is not lead and not is_twin:
            editions.passed_over[live.id] = Fate.OTHER_TRANSLATION


def _fit(locale: str | None, wanted: str | None) -> tuple[bool, bool]:
    return bool(wanted) and locale == wanted, bool(wanted) and _language(locale) == _language(wanted)


def _language(locale: str | None) -> str:
    return (locale or "").partition("-")[0]
