"""A site's stored bytes through today's parser and policy, with no request."""

from collections.abc import Callable
from dataclasses import replace

from supportcrawl.ingest.replay import reread_and_settle
from supportcrawl.ingest.run import Run
from supportcrawl.ingest.tally import Summary
from supportcrawl.ledger import decisions, pages
from supportcrawl.policy.site import Policy
from supportcrawl.records import Decision, Outcome
from supportcrawl.store import Store


def replay(
    store: Store, policy: Policy, *, dry_run: bool = False, watch: Callable[[Run], None] | None = None
) -> Summary:
    """A dry run's `decisions` are only those that would change something. `watch` is given the run as it starts."""
    stored: dict[str, str] = {}

    def work(run: Run) -> None:
        if watch:
            watch(run)
        with store.ledger.reading() as db:
            stored.update(pages.source_reasons(db, run.site))
        if not stored:
            run.warnings.append(f"No bytes of {run.site} are stored. Crawl it first.")
        reread_and_settle(run, stored)
        if lost := run.tally.counts()[Outcome.FAILED]:
            example = run.tally.examples[next(iter(lost))].url
            run.alert("not_replayed", f"{sum(lost.values())} addresses could not be read again, such as {example}.")

    summary = carry_out(Run(store, policy, "replay", dry_run=dry_run), work)
    if not dry_run:
        return summary
    with store.ledger.reading() as db:
        standing = {*stored.items(), *((each.url, each.reason) for each in decisions.latest(db, policy.site))}
    return replace(summary, decisions=[each for each in summary.decisions if _is_a_change(each, standing)])


def carry_out(run: Run, work: Callable[[Run], None]) -> Summary:
    """Whatever stops the work, what it has done is written, and the site is freed."""
    try:
        work(run)
    except KeyboardInterrupt:
        run.alert("stopped", "The run was stopped early. Run it again to finish its work.")
    except Exception as error:
        run.crashed(error)
    return run.finish()


def _is_a_change(decision: Decision, standing: set[tuple[str, str]]) -> bool:
    if decision.outcome in (Outcome.REJECTED, Outcome.QUARANTINED):
        return (decision.url, decision.reason) not in standing
    return decision.outcome is not Outcome.UNCHANGED
