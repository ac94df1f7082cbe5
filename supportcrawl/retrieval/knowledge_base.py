"""The way in from Python."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Unpack

from supportcrawl.errors import NotFoundError
from supportcrawl.in_force import policies_in_force
from supportcrawl.ledger import pages, traces
from supportcrawl.ledger.database import batches
from supportcrawl.ledger.schema import revisions
from supportcrawl.ledger.traces import Recorder, Trace
from supportcrawl.locations import data_folder
from supportcrawl.policy.site import Policy
from supportcrawl.records import now
from supportcrawl.retrieval.answers import Answer, Passage
from supportcrawl.retrieval.asking import Asking, label, question_of
from supportcrawl.retrieval.citing import Checked, hand_in
from supportcrawl.retrieval.search import Search
from supportcrawl.retrieval.similarity import meaning_by
from supportcrawl.retrieval.standing import Standing, standing_of
from supportcrawl.retrieval.stopwatch import Stopwatch
from supportcrawl.retrieval.tenants import policies_of
from supportcrawl.store import Store, model_for


@dataclass(frozen=True, slots=True)
class Servable:
    site: str
    passage: Passage
    standing: Standing


class KnowledgeBase:
    """Keep one for the life of a process: it sees crawls, revocations and policy edits as they happen."""

    def __init__(
        self,
        data: str | PathLike[str] | None = None,
        policies: str | PathLike[str] | None = None,
        *,
        on_search: Callable[[Trace], None] = lambda trace: None,
    ) -> None:
        self._on_search = on_search
        self.policies = policies_in_force(Path(policies).absolute() if policies else None)
        self.policies.files()  # a wrong folder is reported before a data folder is made beside it
        self.store = Store(Path(data).absolute() if data else data_folder())
        self._recorder = Recorder(self.store.ledger)

    def search(self, question: str, **asking: Unpack[Asking]) -> Answer:
        """The passages that answer the question for this asker, or a refusal. `Asking` lists the keywords."""
        answer, trace = self.rehearse(question, None, **asking)
        self._recorder.record(trace)
        self._on_search(trace)
        return answer

    def rehearse(
        self, question: str, settings: Mapping[str, object] | None = None, **asking: Unpack[Asking]
    ) -> tuple[Answer, Trace]:
        """A search that stores nothing, as if each policy's `query` section had these `settings`.

        They can raise the contract, so this is for operators and their tests, not for callers.
        """
        watch, question, named = Stopwatch(), question_of(question), asking.get("tenant")
        with watch("policies"):
            tenant, policies = policies_of(label(named or "") or None, self.policies, self.store.ledger)
            if settings:
                policies = {site: _with_settings(policy, settings) for site, policy in policies.items()}
        return Search(self.store, question, asking, tenant, policies, watch).run()

    def trace(self, query_id: str) -> Trace | None:
        self._recorder.flush()
        with self.store.ledger.reading() as db:
            return traces.read(db, query_id)

    def check_answer(self, query_id: str, text: str, chunk_ids: Iterable[str] = (), *, by: str = "") -> Checked:
        """Store what a bot answered to a query, and check its citations against what is served now."""
        if not (trace := self.trace(query_id)):
            raise NotFoundError(f"No query has the id {query_id}.")
        _, policies = policies_of(trace.tenant, self.policies, self.store.ledger)
        return hand_in(self.store.ledger, policies, trace, text, chunk_ids, by)

    def warm_up(self) -> None:
        """Load the model and open the index now, and not in the first search."""
        if entry := self.store.index_entry():
            meaning_by(model_for(entry))
            self.store.table(entry)

    def export(self, site: str | None = None) -> Iterator[Servable]:
        """Every chunk that some asker could be served now."""
        policies = {site: self.policies.get(site)} if site else self.policies.all()
        with self.store.ledger.reading() as db:
            for batch in batches(pages.live(db, revisions.c.site.in_(policies))):
                chunks = pages.chunks_of(db, [live.id for live in batch])
                for live in batch:
                    standing = standing_of(live, policies[live.revision.site], now())
                    if standing and not standing.withheld_for:
                        for chunk in chunks[live.id]:
                            yield Servable(live.revision.site, Passage.of(live, chunk, late=standing.late), standing)


def _with_settings(policy: Policy, settings: Mapping[str, object]) -> Policy:
    return replace(policy, file=policy.file.model_copy(update={"query": policy.file.query.replaced(settings)}))
