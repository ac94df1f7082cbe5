"""The lines of a PDF's text, with their place and size, as PDFium reads them."""

import re
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double
from dataclasses import dataclass
from math import hypot
from threading import Lock
from typing import Any

from supportcrawl.reasons import Reason
from supportcrawl.records import UnreadableError

MAX_PAGES = 5000
MAX_CHARS = 20_000_000

_MARGIN = 0.1  # of the page's height, at its top and its bottom
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_UNPRINTED = re.compile(r"[\x00-\x08\x0e-\x1f\xad\ufffe\uffff]")  # PDFium marks a hyphen at a line's end with these
_PDFIUM = Lock()  # it is not thread-safe, even between documents


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    size: float  # of its type, in points
    baseline: float
    last_baseline: float  # lower, where a hyphenated word joins two lines
    right: float
    in_margin: bool


def read_lines(body: bytes) -> tuple[list[list[Line]], str]:
    """The lines of each page, and the title in the file's properties."""
    import pypdfium2

    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(body)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise UnreadableError(Reason.TOO_LARGE, f"more than {MAX_PAGES:,} pages in one PDF")
            pages, chars = [], 0
            for page in pdf:
                with closing(page), closing(page.get_textpage()) as text:
                    chars += text.count_chars()
                    if chars > MAX_CHARS:
                        raise UnreadableError(Reason.TOO_LARGE, f"more than {MAX_CHARS:,} characters in one PDF")
                    pages.append(list(_lines(page, text)))
            return pages, " ".join(pdf.get_metadata_value("Title").split())
    except (pypdfium2.PdfiumError, UnicodeDecodeError) as error:
        raise UnreadableError(Reason.UNREADABLE, f"the PDF is damaged or encrypted: {error}") from error


def _lines(page: Any, text: Any) -> Iterator[Line]:
    from pypdfium2 import raw

    def place(position: int) -> tuple[float, float, float]:
        index = raw.FPDFText_GetCharIndexFromTextIndex(text, position)
        x, y, matrix = c_double(), c_double(), raw.FS_MATRIX()
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        raw.FPDFText_GetMatrix(text, index, matrix)
        return x.value, y.value, round(2 * raw.FPDFText_GetFontSize(text, index) * hypot(matrix.c, matrix.d)) / 2

    _, bottom, _, top = page.get_bbox()
    margin = _MARGIN * (top - bottom)
    content = text.get_text_range(errors="replace")
    surplus = 0  # PDFium counts in UTF-16 units
    for match in _LINE.finditer(content):
        start = match.start() + surplus
        surplus += len(match[0].encode("utf-16-le")) // 2 - len(match[0])
        if words := " ".join(_UNPRINTED.sub("", match[0]).split()):
            (_, baseline, first_size), (right, last_baseline, last_size) = (
                place(start),
                place(match.end() + surplus - 1),
            )
            # A large bullet or initial does not make a heading, and a footnote mark does not make small print.
            size = sorted((first_size, last_size, place(start + len(match[0]) // 2)[2]))[1]
            yield Line(words, size, baseline, last_baseline, right, not bottom + margin < baseline < top - margin)
