"""The way in from Python."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Unpack

from supportcrawl.ledger import pages, traces
from supportcrawl.ledger.database import batches
from supportcrawl.ledger.schema import revisions
from supportcrawl.ledger.traces import Recorder, Trace
from supportcrawl.locations import data_folder, policies_folder
from supportcrawl.policy.loading import PolicyFolder
from supportcrawl.policy.site import Policy
from supportcrawl.records import now
from supportcrawl.retrieval.answers import Answer, Passage
from supportcrawl.retrieval.asking import Asking, label, question_of
from supportcrawl.retrieval.search import Search
from supportcrawl.retrieval.standing import Standing, standing_of
from supportcrawl.retrieval.stopwatch import Stopwatch
from supportcrawl.retrieval.tenants import policies_of
from supportcrawl.store import Store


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
        self._recorder = Recorder(self._store.ledger)

    def search(self, question: str, **asking: Unpack[Asking]) -> Answer:
        """The passages that answer the question for this asker, or a refusal. `Asking` lists the keywords."""
        answer, trace = self.rehearse(question, None, **asking)
        self._recorder.record(trace)
        return answer

    def rehearse(
        self, question: str, settings: Mapping[str, object] | None = None, **asking: Unpack[Asking]
    ) -> tuple[Answer, Trace]:
        """A search that stores nothing, as if each policy's `query` section had these `settings`.

        They can raise the contract, so this is for operators and their tests, not for callers.
        """
        watch, question, named = Stopwatch(), question_of(question), asking.get("tenant")
        with watch("policies"):
            tenant, policies = policies_of(named and label(named), self._policies, self._store.ledger)
            if settings:
                policies = {site: _with_settings(policy, settings) for site, policy in policies.items()}
        return Search(self._store, question, asking, tenant, policies, watch).run()

    def trace(self, query_id: str) -> Trace | None:
        self._recorder.flush()
        with self._store.ledger.reading() as db:
            return traces.read(db, query_id)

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


def _with_settings(policy: Policy, settings: Mapping[str, object]) -> Policy:
    return replace(policy, file=policy.file.model_copy(update={"query": policy.file.query.replaced(settings)}))
