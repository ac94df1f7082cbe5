"""`why`, for people: the verdict first, then how it came about."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from textwrap import indent

from supportcrawl.cli.output import say
from supportcrawl.curation.stories import (
    ChunkStory,
    Event,
    KeptRevision,
    PageStory,
    QueryStory,
    Service,
    Story,
    UnmetStory,
)
from supportcrawl.reasons import Reason

SHOWN = 5  # lines of each list; --json has more


def tell_story(story: Story) -> None:
    match story:
        case PageStory():
            _tell_page(story)
        case ChunkStory():
            _tell_chunk(story)
        case QueryStory():
            _tell_query(story)
        case UnmetStory():
            _tell_unmet(story)


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def _tell_page(story: PageStory, cited: str = "it") -> None:
    for hop in story.led_here:
        way = " then ".join(hop.redirects)
        say(f"{hop.url} " + (f"redirects to {way}." if way else "is another address of this page."), dim=True)
    say(f"{story.title} ({story.site})" if story.title else f"An address met by {story.site}", bold=True)
    say(story.url, fg="cyan")
    _tell_service(story.service)
    if story.verified_at:
        clock = "rolled back" if story.decision.reason is Reason.ROLLED_BACK else "last confirmed"
        say(f"Its owner is {story.owner}. It was {clock} on {when(story.verified_at)}.")
    say()
    if story.trail:
        start, *others = story.trail
        say(
            f"It was found on {story.trail[-1]}"
            + (f", by way of {' > '.join([start, *others[:-1]])}." if others else ".")
        )
    decision = story.decision
    rule = f"by the rule {decision.rule}" if decision.rule else "with no rule matching"
    made = f"Run {decision.run} last judged it" if decision.run else "An operator last ruled on it"
    under = f", {rule} in policy {decision.policy}" if decision.policy else ""
    say(f"{made} on {when(decision.at)}{under}: {_verdict(decision)}.")
    if decision.redirects:
        say(f"It redirects to {' then '.join(decision.redirects)}.")
    for finding in decision.findings:
        say(f"  Doubt: {finding.what}, in {finding.where}. {finding.excerpt}".rstrip())
    _section("History", [_happening(event, story.url) for event in story.history])
    _section(
        "Operators",
        [
            f"{when(each.at)}  {each.by} {each.action} {'it' if each.subject == story.url else each.subject}"
            + (f": {each.why}" if each.why else "")
            for each in story.rulings
        ],
    )
    _section("Revisions", [_revision(each) for each in story.revisions])
    _section(
        f"Answers that cited {cited}",
        [f'{when(each.at)}  "{each.question}" ({each.query_id}, revision {each.revision})' for each in story.cited_by],
        story.cited,
    )
    say()


def _tell_chunk(story: ChunkStory) -> None:
    revision = story.revision
    say(f"Chunk {story.chunk_id}: {' > '.join((revision.title, *story.section))}", bold=True)
    say(indent(story.text, "    "))
    state = "It is served" if story.served else "It is not served"
    ended = f", which ended on {when(revision.live_until)}" if revision.live_until else ""
    say(f"{state}. It is part of revision {revision.revision}{ended}, of this page:\n")
    _tell_page(story.page, "this chunk")


def _tell_query(story: QueryStory) -> None:
    say(f'"{story.question}"', bold=True)
    say(f"Asked in tenant {story.tenant} on {when(story.at)}. The answer's status was {story.status}.\n")
    for cited in story.citations:
        say(f"[{cited.rank}] {cited.heading or 'A page that is no longer kept'}", bold=True)
        if cited.url:
            say(f"    {cited.url}", fg="cyan")
            say(f"    Revision {cited.revision}, chunk {cited.chunk_id}", dim=True)
        now = "Still served." if cited.service.served else f"No longer served: {cited.service.because}."
        say(f"    {now}", fg="green" if cited.service.served else "yellow")
    if story.citations:
        say("`supportcrawl why` with an address or a chunk id tells that page's story.\n", dim=True)
    say("How the search went", bold=True)
    for name, value in story.detail.items():
        _tell_detail(name.replace("_", " "), value)


def _tell_detail(name: str, value: object) -> None:
    """A trace's detail is open-ended, so this shows whatever it holds."""
    if isinstance(value, list) and any(isinstance(item, Mapping) for item in value):
        say(f"  {name}:")
        _list([_inline(item) for item in value], len(value), "    ")
    elif value not in (None, [], {}):
        say(f"  {name}: {_inline(value)}")


def _inline(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key.replace('_', ' ')} {_inline(item)}" for key, item in value.items() if item is not None)
    if isinstance(value, list):
        return ", ".join(map(_inline, value))
    return value if isinstance(value, str) else json.dumps(round(value, 3) if isinstance(value, float) else value)


def _tell_unmet(story: UnmetStory) -> None:
    say(story.url, fg="cyan")
    say("No crawl has met this address.")
    _tell_service(story.service)
    if story.site:
        rule = f"the rule {story.rule}" if story.rule else "no rule"
        say(f"It matches {rule} in the policy of {story.site} (version {story.policy}).")


def _tell_service(service: Service) -> None:
    if service.served:
        say(f"Served now, {service.because}.", fg="green", bold=True)
    else:
        say(f"Not served: {service.because}.", fg="yellow", bold=True)
    if service.remedy:
        say(f"What to do: {service.remedy}")


def _verdict(event: Event) -> str:
    return f"{event.outcome}, {event.reason.meaning}" + (f" ({event.detail})" if event.detail else "")


def _happening(event: Event, url: str) -> str:
    by = f"run {event.run}" if event.run else "operator"
    return f"{when(event.at)}  {by}: {_verdict(event)}" + ("" if event.url == url else f", at {event.url}")


def _revision(kept: KeptRevision) -> str:
    span = f"to {when(kept.live_until)}" if kept.live_until else "on"
    stored = "" if kept.bytes_stored else ", now lost"
    name = f"{kept.revision} (number {kept.number})"
    return f"{name}  from {when(kept.live_from)} {span}; bytes {kept.raw_hash[:16]}{stored}"


def _section(title: str, lines: Sequence[str], total: int = 0) -> None:
    if lines:
        say(f"\n{title}", bold=True)
        _list(lines, max(total, len(lines)), "  ")


def _list(lines: Sequence[str], total: int, margin: str) -> None:
    for line in lines[:SHOWN]:
        say(margin + line)
    if total > SHOWN:
        say(f"{margin}and {total - SHOWN:,} more", dim=True)
