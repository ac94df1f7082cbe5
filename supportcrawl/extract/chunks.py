"""A document to the chunks that are embedded and cited."""

from collections.abc import Collection
from dataclasses import replace

from supportcrawl.extract.repeats import block_hash
from supportcrawl.records import MAX_PASSAGE_CHARS, Block, BlockType, Chunk, Document


def chunk(document: Document, without: Collection[str] = ()) -> list[Chunk]:
    chunks: list[Chunk] = []
    path: list[Block] = []
    offset, fresh = 0, True
    for block in document.blocks:
        if block.type is BlockType.HEADING:
            path, fresh = [*(above for above in path if above.level < block.level), block], True
        elif block_hash(block) not in without:
            for start in range(0, len(block.text), MAX_PASSAGE_CHARS):
                text = block.text[start : start + MAX_PASSAGE_CHARS]
                if fresh or len(chunks[-1].text) + len(text) > 1200:
                    anchor = path[-1].anchor if path else block.anchor
                    chunks.append(Chunk(text, tuple(above.text for above in path), anchor, offset + start))
                else:
                    chunks[-1] = replace(chunks[-1], text=f"{chunks[-1].text}\n\n{text}")
                fresh = False
        offset += len(block.markdown) + 2
    return chunks
