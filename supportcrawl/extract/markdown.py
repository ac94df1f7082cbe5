"""Markdown to a document."""

from supportcrawl.extract.plain import read_plain
from supportcrawl.records import Document


def read_markdown(text: str, url: str | None) -> Document:
    return read_plain(text)
