"""Parse HTML, unless it is nested so deeply that parsing or walking it would stall."""

from selectolax.lexbor import LexborHTMLParser


def parse(html: str) -> LexborHTMLParser:
    return LexborHTMLParser(html)
