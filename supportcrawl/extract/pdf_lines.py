"""The lines of a PDF's text, with their place and size, as PDFium reads them."""

import re
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double
from dataclasses import dataclass
from math import atan2, cos, hypot, sin
from threading import Lock
from typing import Any, Self

from supportcrawl.extract.plain import printable
from supportcrawl.reasons import Reason
from supportcrawl.records import UnreadableError

MAX_PAGES = 5000
MAX_CHARS = 20_000_000

_MARGIN = 0.09  # of the page's height, at its top and its bottom
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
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
    left, bottom, right, top = page.get_bbox()
    content = text.get_text_range(errors="replace")
    surplus = 0  # PDFium counts in UTF-16 units
    for match in _LINE.finditer(content):
        start = match.start() + surplus
        surplus += len(match[0].encode("utf-16-le")) // 2 - len(match[0])
        if words := " ".join(printable(match[0]).split()):
            end = match.end() + surplus - 1
            first, middle, last = (_Glyph.at(text, position) for position in (start, (start + end) // 2, end))
            low, high = sorted((first.upright(left, bottom)[1], first.upright(right, top)[1]))
            baseline = first.upright(first.x, first.y)[1]
            line_end, last_baseline = first.upright(last.x, last.y)
            # A large bullet or initial does not make a heading, and a footnote mark does not make small print.
            size = sorted((first.size, middle.size, last.size))[1]
            in_margin = min(baseline - low, high - baseline) < _MARGIN * (high - low)
            yield Line(words, size, baseline, last_baseline, line_end, in_margin)


@dataclass(frozen=True, slots=True)
class _Glyph:
    x: float
    y: float
    size: float
    angle: float

    @classmethod
    def at(cls, text: Any, position: int) -> Self:
        from pypdfium2 import raw

        index = raw.FPDFText_GetCharIndexFromTextIndex(text, position)
        x, y, matrix = c_double(), c_double(), raw.FS_MATRIX()
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        raw.FPDFText_GetMatrix(text, index, matrix)
        size = raw.FPDFText_GetFontSize(text, index) * hypot(matrix.c, matrix.d)
        return cls(x.value, y.value, round(2 * size, 0) / 2, atan2(matrix.b, matrix.a))

    def upright(self, x: float, y: float) -> tuple[float, float]:
        """A point of the page, with the page turned so that this glyph stands upright."""
        return x * cos(self.angle) + y * sin(self.angle), y * cos(self.angle) - x * sin(self.angle)
