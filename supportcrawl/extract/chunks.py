"""A document to the chunks that are embedded and cited."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from supportcrawl.extract.packing import Part, pack, render
from supportcrawl.extract.procedures import OPENERS, leads_in, procedures, step_number
from supportcrawl.extract.repeats import left_out
from supportcrawl.extract.splitting import Bond, split
from supportcrawl.extract.tokens import estimate_tokens
from supportcrawl.records import MAX_PASSAGE_CHARS, Block, BlockType, Chunk, Document

TARGET_TOKENS = 230  # with title and section; the rest of a 256-token window allows for the estimate's error
MIN_BUDGET_TOKENS = 120  # however long the title and section are
MAX_NAME_CHARS = 200  # of one entry in `Chunk.section`


@dataclass(slots=True)
class _Section:
    path: tuple[str, ...]
    anchor: str
    blocks: list[Block] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)

    def add(self, block: Block, offset: int) -> None:
        self.blocks.append(block)
        self.offsets.append(offset)


def chunk(document: Document, without: Collection[str] = ()) -> list[Chunk]:
    """The document's chunks in order, less the blocks whose hashes, from `repeats.repeatable`, are in `without`."""
    chunks = []
    title_tokens = estimate_tokens(document.title)
    for section in _sections(document, left_out(document, without)):
        budget = max(MIN_BUDGET_TOKENS, TARGET_TOKENS - title_tokens - estimate_tokens(" > ".join(section.path)))
        for run in pack(list(_parts(section, budget)), budget):
            first = run[0]
            path = (*section.path, first.continues) if first.continues else section.path
            chunks.append(Chunk(render(run), path, first.anchor, first.offset))
    return chunks


def _sections(document: Document, skipped: Collection[int]) -> Iterator[_Section]:
    """The blocks under each heading, and in a PDF on each page."""
    blocks = document.blocks
    above: list[Block] = []
    section, offset = _Section((), ""), 0
    for at, block in enumerate(blocks):
        if block.type is BlockType.HEADING:
            yield section
            above = [*(heading for heading in above if heading.level < block.level), block]
            anchor = next((heading.anchor for heading in reversed(above) if heading.anchor), "")
            section = _Section(tuple(_name(heading.text) for heading in above), anchor)
            after = blocks[at + 1] if at + 1 < len(blocks) else block
            is_bare = after.type is BlockType.HEADING and after.level <= block.level
            if is_bare or len(block.text) > MAX_NAME_CHARS:  # no path would carry its words, so they become text
                section.path = section.path[:-1] if is_bare else section.path
                section.add(Block(BlockType.PARAGRAPH, block.text), offset + block.level + 1)
        elif at not in skipped and block.text.strip():
            if block.anchor.startswith("page=") and block.anchor != section.anchor:
                yield section
                section = _Section(section.path, block.anchor)
            section.add(block, offset)
        offset += len(block.markdown) + 2
    yield section


def _parts(section: _Section, budget: float) -> Iterator[Part]:
    entry, anchor = "", section.anchor
    for block, offset, bond in zip(section.blocks, section.offsets, _bonds(section.blocks), strict=False):
        if block.type in OPENERS and bond is not Bond.OPENER:
            entry, anchor = "", section.anchor
        if block.type in OPENERS and block.anchor and anchor == section.anchor:
            anchor = block.anchor
        previous = None
        for piece in split(block, budget):
            if previous is None:
                piece.bond = bond
            gap = "\n\n" if previous is None else block.text[previous.end : piece.start]
            yield Part(piece, block.text[piece.start : piece.end], gap, offset + piece.start, anchor, entry)
            previous = piece
        if block.type in OPENERS and not entry:
            entry = _name(block.text.strip().partition("\n")[0].replace("**", ""))


def _bonds(blocks: Sequence[Block]) -> Iterator[Bond]:
    """How firmly each block holds to the one before it."""
    owners = procedures(blocks)
    # Whatever stands beside the steps may be a prerequisite or warning in words that we do not know.
    whole = any(owner is not None for owner in owners) and (
        sum(len(block.text) + 2 for block in blocks) - 2 <= MAX_PASSAGE_CHARS
    )
    yield Bond.BLOCK
    for at, (before, block) in enumerate(pairwise(blocks), 1):
        if before.type in OPENERS:
            yield Bond.OPENER
        elif block.type in OPENERS and (block.anchor or block.text.rstrip("*").endswith(("?", "？"))):
            yield Bond.TOPIC
        elif block.type in OPENERS:
            yield Bond.LEAD_IN if leads_in(before) else Bond.PROCEDURE if whole else Bond.ENTRY
        elif leads_in(before):
            yield Bond.LEAD_IN
        elif whole or (owners[at] is not None and owners[at] == owners[at - 1]):
            yield Bond.STEP if (step_number(block) or 0) > 1 else Bond.PROCEDURE
        else:
            yield Bond.BLOCK if block.type is BlockType.PARAGRAPH else Bond.SEQUEL


def _name(text: str) -> str:
    return text if len(text) <= MAX_NAME_CHARS else text[: MAX_NAME_CHARS - 1] + "…"
