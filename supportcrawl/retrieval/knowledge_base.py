"""The way in from Python."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from os import PathLike
from pathlib import Path

from supportcrawl.errors import UsageError
from supportcrawl.index.models import load_model
from supportcrawl.ledger import pages, traces
from supportcrawl.ledger.database import batches
from supportcrawl.ledger.schema import revisions
from supportcrawl.locations import data_folder, policies_folder
from supportcrawl.policy.loading import PolicyFolder
from supportcrawl.policy.screen import redact
from supportcrawl.policy.site import Policy
from supportcrawl.policy.values import read_day
from supportcrawl.records import PUBLIC, now
from supportcrawl.retrieval.answers import Answer, Passage, Referral, Status, context_of
from supportcrawl.retrieval.candidates import Match, find
from supportcrawl.retrieval.standing import Asker, Standing, standing_of
from supportcrawl.store import Store, model_for

MAX_QUESTION_CHARS = 4000
PASSAGES = 5
_loaded_model = lru_cache(1)(load_model)


@dataclass(frozen=True, slots=True)
class Servable:
    site: str
    passage: Passage
    standing: Standing


class KnowledgeBase:
    """Keep one for the life of a process: it sees crawls, revocations and policy edits as they happen."""

    def __init__(self, data: str | PathLike[str] | None = None, policies: str | PathLike[str] | None = None) -> None:
        self._policies = PolicyFolder(Path(policies).absolute() if policies else policies_folder())
        self._policies.files()  # a wrong folder is reported before a data folder is made beside it
        self._store = Store(Path(data).absolute() if data else data_folder())

    def search(
        self,
        question: str,
        *,
        tenant: str | None = None,
        access: str | Iterable[str] = (),
        attributes: Mapping[str, str] | None = None,
        as_of: date | str | None = None,
    ) -> Answer:
        question = " ".join(question.encode(errors="replace").decode().split())
        if not 0 < len(question) <= MAX_QUESTION_CHARS:
            raise UsageError(f"A question must have between 1 and {MAX_QUESTION_CHARS:,} characters.")
        policies = self._policies.all()
        asker = Asker(
            tenant=_tenant(tenant, policies),
            access=frozenset(map(_label, (PUBLIC, *([access] if isinstance(access, str) else access)))),
            attributes=frozenset((_label(key), _label(value)) for key, value in (attributes or {}).items()),
            day=_day(as_of),
        )
        matches: list[Match] = []
        if entry := self._store.index_entry():
            vector = _loaded_model(model_for(entry)).embed_question(question)
            matches = find(self._store.ledger, self._store.table(entry), policies, asker, question, vector)
        return self._answer(question, asker, matches)

    def export(self, site: str | None = None) -> Iterator[Servable]:
        """Every chunk that some asker could be served now."""
        policies = {site: self._policies.get(site)} if site else self._policies.all()
        with self._store.ledger.reading() as db:
            for batch in batches(pages.live(db, revisions.c.site.in_(policies))):
                chunks = pages.chunks_of(db, [live.id for live in batch])
                for live in batch:
                    standing = standing_of(live, policies[live.revision.site], now())
                    if standing and not standing.withheld_for:
                        for chunk in chunks[live.id]:
                            yield Servable(live.revision.site, Passage.of(live, chunk, late=standing.late), standing)

    def _answer(self, question: str, asker: Asker, matches: list[Match]) -> Answer:
        query_id, chosen = f"q{secrets.token_hex(10)}", []
        if not matches:
            answer = Answer(Status.NO_SOURCE, query_id, explanation="No approved page matches this question.")
        elif reason := matches[0].standing.withheld_for:
            review = (Referral(matches[0].live.revision.url, reason),)
            answer = Answer(
                Status.REVIEW_REQUIRED, query_id, review=review, explanation="The best match cannot be quoted now."
            )
        else:
            chosen = [match for match in matches if not match.standing.withheld_for][:PASSAGES]
            with self._store.ledger.reading() as db:
                chunks = pages.chunks_of(db, {match.live.id for match in chosen})
            passages = tuple(Passage.of(m.live, chunks[m.live.id][m.ordinal], late=m.standing.late) for m in chosen)
            answer = Answer(Status.OK, query_id, passages, context=context_of(passages))
        cited = [(passage.chunk_id, match.live.id) for passage, match in zip(answer.passages, chosen, strict=True)]
        detail = {"access": sorted(asker.access), "as_of": asker.day.isoformat(), "candidates": len(matches)}
        with self._store.ledger.writing() as db:
            traces.record(
                db,
                query_id,
                tenant=asker.tenant,
                question=redact(question),
                status=answer.status,
                detail=detail,
                cited=cited,
            )
        return answer


def _label(text: object) -> str:
    return str(text).encode(errors="replace").decode().strip().lower()


def _tenant(named: str | None, policies: Mapping[str, Policy]) -> str:
    tenants = {policy.file.tenant for policy in policies.values()}
    if named is not None:
        return _label(named)
    if len(tenants) > 1 and "default" not in tenants:
        raise UsageError("There are several tenants and none is called default. Name the one to ask for.")
    return tenants.pop() if len(tenants) == 1 else "default"


def _day(as_of: date | str | None) -> date:
    if isinstance(as_of, str):
        try:
            return read_day(as_of)
        except ValueError as error:
            raise UsageError(str(error)) from None
    day = as_of or now()
    return day.date() if isinstance(day, datetime) else day
