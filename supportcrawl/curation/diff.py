"""How one revision's text differs from another's."""

from difflib import unified_diff
from itertools import islice
from os.path import commonprefix

from sqlalchemy import Connection

from supportcrawl.ledger.pages import chunks_of


def revision_text(db: Connection, revision_id: int) -> str:
    """The text that was served, as Markdown under its headings. Empty if the revision is no longer kept."""
    parts: list[str] = []
    above: list[str] = []
    for chunk in chunks_of(db, [revision_id])[revision_id]:
        section = list(chunk.section)
        shared = len(commonprefix([above, section]))
        parts += [f"{'#' * level} {heading}" for level, heading in enumerate(section[shared:], shared + 2)]
        parts.append(chunk.text)
        above = section
    return "\n\n".join(parts)


def text_difference(old: str, new: str) -> str:
    """A unified diff without its two lines of file names. Empty if the texts are the same."""
    return "\n".join(islice(unified_diff(old.splitlines(), new.splitlines(), lineterm=""), 2, None))
