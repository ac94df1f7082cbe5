"""Both legs of a search, fused by score and verified in the ledger."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean, pstdev
from typing import Any

from supportcrawl.index.table import ChunkTable, Filter, Hit, attributes_text
from supportcrawl.ledger import pages
from supportcrawl.ledger.database import Ledger
from supportcrawl.ledger.pages import LiveRevision
from supportcrawl.ledger.schema import revisions
from supportcrawl.policy.site import Policy
from supportcrawl.records import now
from supportcrawl.retrieval.standing import Asker, Standing, standing_of

CANDIDATES = 24
VECTOR_WEIGHT = 0.6
_MAX_ROUNDS = 6


@dataclass(frozen=True, slots=True)
class Match:
    live: LiveRevision
    ordinal: int
    standing: Standing
    score: float


def find(
    ledger: Ledger, table: ChunkTable, policies: Mapping[str, Policy], asker: Asker, question: str, vector: Any
) -> list[Match]:
    """Best first. Rows that the ledger turns down are excluded and the search repeated, so they crowd nothing out."""
    rules = (rule for policy in policies.values() if policy.file.tenant == asker.tenant for rule in policy.file.allow)
    met = {attributes_text(rule.attributes) for rule in rules if asker.meets(rule.attributes)}
    where = Filter(asker.tenant, asker.access, met | {""}, asker.day)
    for _ in range(_MAX_ROUNDS):
        scores = _fuse(table.nearest(vector, where, CANDIDATES), table.matching(question, where, CANDIDATES))
        proposed = {revision_id for revision_id, _ in scores}
        with ledger.reading() as db:
            lives = {live.id: live for live in pages.live(db, revisions.c.id.in_(proposed))}
        at, verified = now(), {}
        for live in lives.values():
            standing = standing_of(live, policies.get(live.revision.site), at)
            if standing and standing.is_open_to(asker):
                verified[live.id] = standing
        if verified.keys() == proposed:
            break
        where = replace(where, without_revisions={*where.without_revisions, *(proposed - verified.keys())})
    matches = (
        Match(lives[key], ordinal, verified[key], score) for (key, ordinal), score in scores.items() if key in verified
    )
    return sorted(matches, key=lambda match: -match.score)


def _fuse(nearest: list[Hit], matching: list[Hit]) -> dict[tuple[int, int], float]:
    """The weighted sum of standardised scores. A chunk that one leg missed gets that leg's lowest."""
    fused = dict.fromkeys(((hit.revision_id, hit.ordinal) for hit in (*nearest, *matching)), 0.0)
    for hits, weight in ((nearest, VECTOR_WEIGHT), (matching, 1 - VECTOR_WEIGHT)):
        if scores := {(hit.revision_id, hit.ordinal): hit.score for hit in hits}:
            mean, spread, lowest = fmean(scores.values()), pstdev(scores.values()) or 1, min(scores.values())
            for key in fused:
                fused[key] += weight * (scores.get(key, lowest) - mean) / spread
    return fused
