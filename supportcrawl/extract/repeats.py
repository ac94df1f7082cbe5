"""Which blocks may be left out when much of a site repeats them."""

import hashlib
from collections.abc import Collection, Iterator

from supportcrawl.extract.procedures import OPENERS, is_prerequisite, is_warning, leads_in, step_number
from supportcrawl.records import Block, BlockType, Document

MIN_REPEATED_BYTES = 40  # "Yes." and "Example:" recur without being boilerplate

_ASIDES = (BlockType.CALLOUT, BlockType.QUOTE)
_PROSE = (BlockType.PARAGRAPH, BlockType.LIST, BlockType.IMAGE, *_ASIDES)


def repeatable(document: Document) -> frozenset[str]:
    """Hashes of the blocks that the page can do without, should they turn out to be boilerplate."""
    spare: set[str] = set()
    needed: set[str] = set()
    for block, is_needed in zip(document.blocks, _needed(document.blocks), strict=True):
        if block.type in _PROSE and len(block.text.encode()) >= MIN_REPEATED_BYTES:
            (needed if is_needed else spare).add(_hash(block))
    return frozenset(spare - needed)


def left_out(document: Document, without: Collection[str]) -> frozenset[int]:
    """The positions of the repeatable blocks that `without` names; none, if the page would have no text left."""
    if not without:
        return frozenset()
    hashes = repeatable(document).intersection(without)
    body = {at: block for at, block in enumerate(document.blocks) if block.type is not BlockType.HEADING}
    positions = frozenset(at for at, block in body.items() if block.type in _PROSE and _hash(block) in hashes)
    return positions if len(positions) < len(body) else frozenset()


def _hash(block: Block) -> str:
    return hashlib.blake2b(" ".join(block.text.split()).encode(), digest_size=6).hexdigest()


def _needed(blocks: tuple[Block, ...]) -> Iterator[bool]:
    # Prerequisites and warnings often have sections of their own, so the whole page counts as the procedure.
    steps = [step_number(block) for block in blocks]
    has_steps = any(number is not None for number in steps)
    in_needed_section = follows_needed = False
    for at, block in enumerate(blocks):
        safeguard = is_warning(block) or (has_steps and (block.type in _ASIDES or is_prerequisite(block)))
        if block.type is BlockType.HEADING:
            in_needed_section = safeguard or steps[at] is not None
        after = blocks[at + 1] if at + 1 < len(blocks) else None
        introduces = after is not None and leads_in(block) and after.type not in _PROSE
        among_steps = steps[at] is not None or (after is not None and (steps[at + 1] or 0) > 1)
        needed = safeguard or in_needed_section or follows_needed or introduces or among_steps
        yield needed
        follows_needed = block.type in OPENERS or (needed and leads_in(block))
