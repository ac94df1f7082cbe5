"""HTML to a document of typed blocks."""

from supportcrawl.extract.html.reader import read_fragment, read_html

__all__ = ["read_fragment", "read_html"]
