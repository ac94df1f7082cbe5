"""Gold cases as a spreadsheet saves and opens them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from pathlib import Path

from supportcrawl.errors import UsageError
from supportcrawl.evaluation.cases import NOTE, Case, case_of, key_for, known_key

HEADER_WITHIN_LINES = 30
_SEPARATORS = ",;\t|"
_BLANKS = {"", "-", "–", "—", "n/a"}
# A spreadsheet set to semicolons starts a new cell after each one, even inside our quotes.
_CELL_START, _FORMULA = r"(?:^|(?<=;))", r"(?='*\s*[=+\-@＝＋－＠])"


def read_sheet(text: str, path: Path) -> Iterator[Case]:
    lines = io.StringIO(text).readlines()
    skipped, separator = _header(lines, path)
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True, strict=True)
    where = f"{path}:{skipped + 1}"
    try:
        names = [name.strip() for name in next(reader)]
        keys = [name and known_key(name, where) for name in names]
        while True:
            where = f"{path}:{skipped + reader.line_num + 1}"
            if (row := next(reader, None)) is None:
                return
            cells = [_plain(cell) for cell in row]
            filled = [(name, cell) for name, cell in zip_longest(names, cells) if cell]
            if stray := [cell for name, cell in filled if not name]:
                raise UsageError(f"{where}: {stray[0][:80]!r} is under no heading; name its column, or quote the cell")
            is_header = [cell and key_for(cell) for cell in cells] == keys
            if not is_header and any(key_for(name) != NOTE for name, _ in filled):
                yield case_of(where, ((where, name, cell) for name, cell in filled))
    except csv.Error as error:
        raise UsageError(f'{where}: {error}; close each quoted cell, and write a quote inside one as ""') from None


def write_sheet(columns: Sequence[str], rows: Iterable[Mapping[str, str]]) -> bytes:
    """With the byte-order mark that makes Excel read UTF-8, and an apostrophe before what it would run."""
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    writer.writerows([re.sub(_CELL_START + _FORMULA, "'", row[column]) for column in columns] for row in rows)
    return sheet.getvalue().encode("utf-8-sig")


def _plain(cell: str) -> str:
    cell = cell.strip()
    return "" if cell.lower() in _BLANKS else re.sub(f"{_CELL_START}'{_FORMULA}", "", cell)


def _header(lines: list[str], path: Path) -> tuple[int, str]:
    """The lines above the header, and the separator: the reading that gives a question and the most known columns."""
    known = {}
    for number, line in enumerate(islice(lines, HEADER_WITHIN_LINES)):
        for separator in _SEPARATORS:
            keys = set(map(key_for, line.split(separator))) - {None}
            if "question" in keys:
                known[number, separator] = len(keys)
    if not known:
        raise UsageError(f"{path}:1: none of the first {HEADER_WITHIN_LINES} lines has a column named question; add it")
    return max(known, key=known.__getitem__)
