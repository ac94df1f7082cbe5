"""A matching chunk and the chunks beside it, as one passage within the contract's length."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, bindparam, select

from supportcrawl.ledger.pages import LiveRevision
from supportcrawl.ledger.rows import StoredChunk, from_row
from supportcrawl.ledger.schema import chunks
from supportcrawl.retrieval.answers import Passage
from supportcrawl.retrieval.ranking import Match

_REACH = 5  # chunks on each side
_AROUND = select(chunks).where(
    chunks.c.revision_id == bindparam("revision"), chunks.c.ordinal.between(bindparam("first"), bindparam("last"))
)
Place = tuple[int, int]  # a revision's id and a chunk's ordinal


@dataclass(frozen=True, slots=True)
class Excerpt:
    match: Match
    chunk: StoredChunk
    run: Sequence[StoredChunk]  # in the page's order, `chunk` among them

    def passage(self, live: LiveRevision, chars: int, *, late: bool) -> Passage:
        others = tuple(chunk.chunk_id for chunk in self.run if chunk is not self.chunk)
        text = _cut(_joined(self.run, self.chunk), chars)
        return replace(Passage.of(live, self.chunk, late=late), text=text, neighbours=others)


def excerpt(
    db: Connection, match: Match, scores: Mapping[Place, float], taken: set[Place], chars: int
) -> Excerpt | None:
    """Adds its chunks to `taken`. None if the revision was erased meanwhile."""
    page, at = match.revision_id, match.ordinal
    rows = db.execute(_AROUND, {"revision": page, "first": at - _REACH, "last": at + _REACH})
    free = {row.ordinal: from_row(StoredChunk, row) for row in rows if (page, row.ordinal) not in taken}
    if not (core := free.get(at)):
        return None
    run = [core]
    while True:
        after, before = free.get(run[-1].ordinal + 1), free.get(run[0].ordinal - 1)
        longer = [(after, [*run, after])] if after else []
        longer += [(before, [before, *run])] if before else []
        # A neighbour that matched comes first, then one of the same section, then the one that follows.
        longer.sort(key=lambda pair: (-scores.get((page, pair[0].ordinal), -100), pair[0].section != core.section))
        if not (grown := next((each for _, each in longer if len(_joined(each, core)) <= chars), None)):
            break
        run = grown
    taken.update((page, chunk.ordinal) for chunk in run)
    return Excerpt(match, core, run)


def _joined(run: Sequence[StoredChunk], core: StoredChunk) -> str:
    """Text of another section than the cited one stands under its own heading."""
    parts, section = [], core.section
    for chunk in run:
        if chunk.section != section:
            section = chunk.section
            parts.append(f"## {section[-1]}" if section else "---")
        parts.append(chunk.text)
    return "\n\n".join(parts).removeprefix("---\n\n")


def _cut(text: str, chars: int) -> str:
    if len(text) <= chars:
        return text
    head = text[: chars - 1]
    ends = (head.rfind(end) + len(end.strip()) for end in ("\n", ". ", "。", " "))
    return head[: next((end for end in ends if end > chars / 2), None)] + "…"
