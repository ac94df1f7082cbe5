"""Commands that crawl, and show what a crawl decided."""

from typing import Annotated

import typer

from supportcrawl.cli.options import DryRun, Json, Site
from supportcrawl.cli.summary import conclude, show_decisions
from supportcrawl.locations import data_folder, policies_folder
from supportcrawl.reasons import Reason
from supportcrawl.records import Outcome

commands = typer.Typer()


@commands.command()
def crawl(
    site: Site,
    dry_run: DryRun = False,
    withdraw_unlisted: Annotated[
        bool, typer.Option("--withdraw-unlisted", help="Withdraw pages that are no longer linked, however many.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Crawl a site under its policy, as `scrapy crawl SITE` does."""
    from supportcrawl.launch import new_process, run_spider

    conclude(run_spider(new_process(), site, dry_run=dry_run, withdraw_unlisted=withdraw_unlisted), as_json)


@commands.command()
def decisions(
    site: Site,
    outcome: Annotated[Outcome | None, typer.Option(help="Only this outcome.")] = None,
    reason: Annotated[Reason | None, typer.Option(help="Only this reason code.", metavar="CODE")] = None,
    as_json: Json = False,
) -> None:
    """Show the latest decision on each address that a site's crawls have met."""
    from supportcrawl.ledger import decisions, schema
    from supportcrawl.policy.loading import PolicyFolder
    from supportcrawl.store import Store

    PolicyFolder(policies_folder()).path_of(site)
    wanted = {schema.decisions.c.outcome: outcome, schema.decisions.c.reason: reason}
    with Store(data_folder()).ledger.reading() as db:
        show_decisions(
            decisions.latest(db, site, *(column == value for column, value in wanted.items() if value)), as_json
        )


@commands.command()
def demo() -> None:
    """Crawl a small help centre on this machine, ask it, edit it, and ask again."""
    from supportcrawl.demo.tour import run_tour

    run_tour()
