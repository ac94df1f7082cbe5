"""Commands that add and check a site."""

from pathlib import Path
from typing import Annotated

import typer

from supportcrawl.cli.options import Json
from supportcrawl.cli.output import emit, say
from supportcrawl.records import Chunk, Document, Kind, Selectors

commands = typer.Typer()


@commands.command()
def extract(
    file: Annotated[Path, typer.Argument(help="A saved HTML, PDF, Markdown or text file.", show_default=False)],
    url: Annotated[str | None, typer.Option(help="The address that it was saved from.")] = None,
    content: Annotated[str | None, typer.Option(help="A selector of the article, to try.", metavar="CSS")] = None,
    drop: Annotated[list[str] | None, typer.Option(help="A selector to leave out, to try.", metavar="CSS")] = None,
    as_json: Json = False,
) -> None:
    """Show what a crawl would read in one saved page. Needs no policy or model."""
    from supportcrawl.extract.chunks import chunk
    from supportcrawl.onboarding.saved_page import read_saved

    document = read_saved(file, url, Selectors(content, tuple(drop or ())))
    chunks = chunk(document) if document.kind is Kind.ARTICLE else []
    facts = {name: getattr(document, name) for name in ("kind", "platform", "locale", "version", "modified_at")}
    if as_json:
        emit(
            facts,
            title=document.title,
            text=document.text,
            chunks=chunks,
            unmatched_selectors=document.unmatched_selectors,
        )
    else:
        say(document.title or "(no title)", bold=True)
        say(", ".join(f"{name}: {value}" for name, value in facts.items() if value), dim=True)
        _show_chunks(document, chunks)
    for selector in document.unmatched_selectors:
        say(f"Note: the selector {selector} matches nothing in this page.", err=True, fg="yellow")


def _show_chunks(document: Document, chunks: list[Chunk]) -> None:
    if not chunks:
        say("\nA crawl would index nothing of this page.")
    for number, each in enumerate(chunks, 1):
        anchor = f"  #{each.anchor}" if each.anchor else ""
        say(f"\n[{number}] {' > '.join(each.section) or document.title}{anchor}", fg="cyan")
        say(each.text)
