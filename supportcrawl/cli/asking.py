"""Commands that read the knowledge base."""

import sys
from itertools import groupby
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from supportcrawl.cli.options import Json
from supportcrawl.cli.output import emit, say
from supportcrawl.errors import UsageError
from supportcrawl.records import PUBLIC

if TYPE_CHECKING:
    from supportcrawl.retrieval.answers import Answer

commands = typer.Typer()


@commands.command()
def ask(
    question: Annotated[str, typer.Argument(help="The question, or - to read one question a line.")],
    tenant: Annotated[str | None, typer.Option(help="Default: `default`, or the only tenant.")] = None,
    access: Annotated[list[str] | None, typer.Option(metavar="LABEL", help="A label that the asker holds.")] = None,
    attr: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="An attribute of the asker.")] = None,
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="Use the rules in effect on this day.")] = None,
    locale: Annotated[str | None, typer.Option(help="The translation to serve, where there is one.")] = None,
    version: Annotated[str | None, typer.Option(help="Default: the released version.")] = None,
    classes: Annotated[list[str] | None, typer.Option("--class", help="Search only this class.")] = None,
    collection: Annotated[list[str] | None, typer.Option(help="Search only `current`, or only `archive`.")] = None,
    passages: Annotated[int | None, typer.Option(min=1, help="Fewer passages than the policy gives.")] = None,
    passage_chars: Annotated[int | None, typer.Option(help="Shorter passages than the policy gives.")] = None,
    as_json: Json = False,
) -> None:
    """Find the passages that answer a question, with their citations."""
    from supportcrawl import KnowledgeBase

    attributes, knowledge = _attributes(attr or []), KnowledgeBase()
    given = {"passages": passages, "passage_chars": passage_chars}
    limits = {key: value for key, value in given.items() if value is not None}
    lines = (line.decode("utf-8-sig", errors="replace") for line in sys.stdin.buffer)
    for asked in filter(str.strip, lines) if question == "-" else [question]:
        answer = knowledge.search(
            asked,
            tenant=tenant,
            access=access or (),
            attributes=attributes,
            as_of=as_of,
            locale=locale,
            version=version,
            classes=classes or (),
            collections=collection or (),
            limits=limits,
        )
        (emit if as_json else _tell)(answer)
        sys.stdout.flush()


@commands.command()
def export(site: Annotated[str | None, typer.Option(help="Only this site.")] = None, as_json: Json = False) -> None:
    """Print every chunk that some asker could be served now."""
    from supportcrawl import KnowledgeBase

    for url, chunks in groupby(KnowledgeBase().export(site), lambda servable: servable.passage.url):
        if not as_json:
            say(url, bold=True)
        for each in chunks:
            access = ",".join(sorted(each.standing.access - {PUBLIC})) or PUBLIC
            if as_json:
                attributes = dict(each.standing.attributes)
                emit(each.passage, site=each.site, tenant=each.standing.tenant, access=access, attributes=attributes)
            else:
                say(f"  {each.passage.heading} ({each.standing.tenant}, {access})", fg="cyan")
                say(indent(each.passage.text, "    ") + "\n")


def _attributes(pairs: list[str]) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = (part.strip().lower() for part in pair.partition("="))
        if not (key and equals):
            raise UsageError(f"--attr takes KEY=VALUE, like building=north, not {pair!r}")
        if attributes.setdefault(key, value) != value:
            raise UsageError(f"--attr gives {key!r} two values, and an asker has one. Ask once for each.")
    return attributes


def _tell(answer: "Answer") -> None:
    for number, passage in enumerate(answer.passages, 1):
        say(f"[{number}] {passage.heading}", bold=True)
        say(f"    {passage.link}", fg="cyan")
        say(indent(passage.text, "    "))
        say(f"    {passage.provenance}\n", dim=True)
    if answer.explanation:
        say(answer.explanation, fg="yellow")
    for referral in answer.review:
        say(f"    {referral.url} ({referral.reason})")
    if answer.escalation:
        say(" ".join(filter(None, (answer.escalation.message, answer.escalation.contact))))
    say(f"{answer.status}, query {answer.query_id}", dim=True)
