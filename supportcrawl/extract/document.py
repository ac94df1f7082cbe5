"""Bytes of any format that we read, to a document."""

from supportcrawl.extract.formats import MAX_BYTES, Format, decode, identify
from supportcrawl.extract.html import read_html
from supportcrawl.extract.markdown import read_markdown
from supportcrawl.extract.pdf import read_pdf
from supportcrawl.extract.plain import read_plain
from supportcrawl.records import Document, Selectors

MAX_BODY_BYTES = max(MAX_BYTES.values())
_NO_SELECTORS = Selectors()


def read(body: bytes, url: str | None, content_type: str = "", selectors: Selectors = _NO_SELECTORS) -> Document:
    """Raises `UnreadableError` for other formats, damaged files, and files past a limit."""
    match identify(body, url, content_type):
        case Format.HTML:
            return read_html(decode(body, content_type), url, selectors)
        case Format.PDF:
            return read_pdf(body)
        case Format.MARKDOWN:
            return read_markdown(decode(body, content_type), url)
        case Format.PLAIN:
            return read_plain(decode(body, content_type))
