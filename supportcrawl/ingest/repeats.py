"""Blocks that much of a site repeats. Each is served with one page, and left out of the others."""

from collections import Counter
from collections.abc import Collection, Mapping

from supportcrawl.ingest.identity import address_rank
from supportcrawl.ledger.rows import Page

FEWEST_PAGES = 8
SMALLEST_SHARE = 0.4
_SAMPLE = 100  # a block on that share of the pages cannot hide from this many


def repeated_blocks(cohort: Collection[Page]) -> dict[str, str]:
    """Each repeated block's hash, and the identity of the page that keeps it."""
    pages = sorted(cohort, key=lambda page: address_rank(page.url))
    sample = pages[:: len(pages) // _SAMPLE + 1]
    seen = Counter(block for page in sample for block in page.repeatable.split())
    keepers = {}
    for block in (block for block, count in seen.items() if count >= max(2, len(sample) * SMALLEST_SHARE / 2)):
        holders = [page for page in pages if block in page.repeatable]
        if len(holders) >= max(FEWEST_PAGES, len(pages) * SMALLEST_SHARE):
            keepers[block] = holders[0].identity
    return keepers


def omissions(identity: str, repeatable: str, keepers: Mapping[str, str]) -> str:
    return " ".join(block for block in repeatable.split() if keepers.get(block, identity) != identity)
