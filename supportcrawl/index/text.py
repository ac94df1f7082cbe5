"""The words of a chunk as the model and the full-text index read them."""

import re
from collections.abc import Sequence

# Link targets, table rules and fences cost tokens and carry no meaning.
_MARKUP = re.compile(r"\]\([^)\s]*\)|^[ |:>-]{3,}$|^[ >]*`{3,}\w*$|\*\*|[`\[]", re.MULTILINE)


def indexed_text(title: str, section: Sequence[str], text: str) -> str:
    heading = " > ".join(filter(None, (title, *section)))
    return f"{heading}\n{' '.join(_MARKUP.sub(' ', text).split())}"
