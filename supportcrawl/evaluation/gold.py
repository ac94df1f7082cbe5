"""A gold set's file to its cases, with errors that name the line and the fix."""

import io
import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import yaml
from bs4.dammit import UnicodeDammit

from supportcrawl.errors import UsageError
from supportcrawl.evaluation.cases import Case, case_of
from supportcrawl.evaluation.sheets import read_sheet
from supportcrawl.extract.formats import is_binary
from supportcrawl.policy.loading import YamlReader

MAX_GOLD_BYTES = 5_000_000
MAX_CASES = 10_000


def read_gold(path: Path) -> list[Case]:
    if not (read := _FORMATS.get(path.suffix.lower())):
        raise UsageError(f"{path}: a gold set's name ends in one of {', '.join(_FORMATS)}; save it as one of these")
    text = _text_of(path)
    cases = list(islice(read(text, path), MAX_CASES + 1)) if text.strip() else []
    if len(cases) > MAX_CASES:
        raise UsageError(f"{path}: more than {MAX_CASES:,} cases; split it")
    return cases


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            source = file.read(MAX_GOLD_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    if len(source) > MAX_GOLD_BYTES:
        raise UsageError(f"{path}: larger than {MAX_GOLD_BYTES:,} bytes; split it")
    if source in (b"", BOM_UTF8):
        return ""
    # In a fixed order, since a detector takes a few words of Chinese in UTF-8 for Windows-1252.
    decoded = UnicodeDammit(source, known_definite_encodings=["utf-8"], user_encodings=["windows-1252"])
    text = decoded.unicode_markup or ""
    if decoded.contains_replacement_characters or is_binary(text):
        raise UsageError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return io.StringIO(text.replace("\xa0", " "), newline=None).read()


def _read_jsonl(text: str, path: Path) -> Iterator[Case]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        where = f"{path}:{number}"
        try:
            # Numbers stay text, so that version 3.10 is not 3.1.
            record = json.loads(line, parse_int=str, parse_float=str, object_pairs_hook=_each_key_once)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{where}: {getattr(error, 'msg', error)}; write one JSON object on each line") from None
        yield case_of(where, ((where, name, value) for name, value in _keyed(record, where).items()))


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key in record:
            raise ValueError(f"{key} is given twice")
        record[key] = value
    return record


def _read_yaml(text: str, path: Path) -> Iterator[Case]:
    reader = YamlReader()
    try:
        records = reader.read(text.encode()) or []
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        fix = "indent with spaces, and quote text that has a colon"
        raise UsageError(f"{path}:{line}: {error.problem}; {fix}") from None
    except (yaml.YAMLError, RecursionError):
        raise UsageError(f"{path}: has control characters, or is nested too deeply") from None
    if not isinstance(records, list):
        raise UsageError(f"{path}:1: expected a list of cases; start each with `- question:`")
    for number, record in enumerate(records):
        where = f"{path}:{reader.line((number,))}"
        entries = _keyed(record, where).items()
        yield case_of(where, ((f"{path}:{reader.line((number, name))}", name, value) for name, value in entries))


def _keyed(record: object, where: str) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise UsageError(f'{where}: a case is keys and values, like {{"question": "How do I get a refund?"}}')
    return record


_FORMATS = {
    ".jsonl": _read_jsonl,
    **dict.fromkeys((".yaml", ".yml"), _read_yaml),
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_sheet),
}
