import re

import pytest

from supportcrawl.extract.chunks import chunk
from supportcrawl.extract.repeats import repeatable
from supportcrawl.records import Block, BlockType, Document, Kind

PROMO = Block(BlockType.PARAGRAPH, "If you need more help, contact our friendly team by chat at any hour.")
NOTE = Block(BlockType.CALLOUT, "> This works only on the Team and Enterprise plans.")
FACT = Block(BlockType.PARAGRAPH, "The fee is 40 dollars.")
STEPS = Block(BlockType.STEPS, "1. Open the settings of your account\n2. Choose the plan that you want")
LONG = "words that go on for long enough to count as a repeat"


def page(*blocks):
    return Document(Kind.ARTICLE, "Guide", blocks)


def served(document, without):
    return "\n\n".join(piece.text for piece in chunk(document, without))


def test_a_block_has_one_short_hash_on_every_page():
    (code,) = repeatable(page(FACT, PROMO))
    assert re.fullmatch("[0-9a-f]{12}", code) and repeatable(page(STEPS, PROMO)) == {code}


def test_named_blocks_are_left_out_and_offsets_still_hold():
    document = page(PROMO, FACT, NOTE, Block(BlockType.HEADING, "Help", 2), PROMO)
    (only,) = chunk(document, repeatable(document))
    assert only.text == FACT.text and document.text.startswith(FACT.text, only.offset)


@pytest.mark.parametrize(
    "blocks",
    [
        [Block(BlockType.HEADING, LONG, 2), FACT],
        [Block(BlockType.PARAGRAPH, f"{LONG}:"), Block(BlockType.CODE, f"```\n{LONG}\n```")],
        [Block(BlockType.TABLE, f"| {LONG} |\n| --- |\n| 1 |")],
        [Block(BlockType.TERM, LONG), PROMO],
        [Block(BlockType.PARAGRAPH, f"**Warning:** {LONG}")],
        [Block(BlockType.PARAGRAPH, f"Achtung! {LONG}"), STEPS],
        [Block(BlockType.PARAGRAPH, f"Step 2: {LONG}")],
        [STEPS, NOTE],
        [NOTE, Block(BlockType.HEADING, "Upgrade", 2), STEPS],
        [
            Block(BlockType.PARAGRAPH, "Before you start, have these at hand:"),
            Block(BlockType.LIST, f"- {LONG}"),
            STEPS,
        ],
        [Block(BlockType.HEADING, "Prerequisites", 2), PROMO, Block(BlockType.HEADING, "Upgrade", 2), STEPS],
        [STEPS, PROMO, Block(BlockType.STEPS, "3. Save")],
        [STEPS, Block(BlockType.PARAGRAPH, "The page closes. This cannot be undone, so take a copy first.")],
    ],
)
def test_what_a_page_needs_is_never_repeatable(blocks):
    assert repeatable(page(*blocks)) == frozenset()


def test_a_note_that_other_pages_can_spare_stays_with_a_procedure():
    assert NOTE.text in served(page(STEPS, NOTE), repeatable(page(FACT, NOTE)))


def test_a_page_never_loses_all_its_text():
    document = page(Block(BlockType.HEADING, "Help", 2), PROMO)
    assert served(document, repeatable(document)) == PROMO.text
