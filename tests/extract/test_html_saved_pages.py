"""Real pages, where a folder of them lies beside the checkout."""

import gzip
import json
import re
from pathlib import Path

import pytest

from supportcrawl.extract.html import read_html

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "help-pages"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="no saved pages")


@pytest.fixture(scope="module")
def pages():
    labels = map(json.loads, (FOLDER / "labels.jsonl").read_text().splitlines())
    return [
        (label, read_html(gzip.decompress((FOLDER / f"{label['id']}.html.gz").read_bytes()).decode(), label["url"]))
        for label in labels
    ]


def letters(text):
    return re.sub(r"\]\([^)\s]*\)|[\W_]", "", text).lower()


def test_kinds_and_titles(pages):
    for label, document in pages:
        assert document.kind == label["kind"], label["id"]
        assert document.title == label["title"] or label["kind"] != "article", label["id"]


def test_articles_are_whole_and_clean(pages):
    articles = [(label, letters(page.title + page.text)) for label, page in pages if label["kind"] == "article"]
    right = [
        all(letters(snippet) in text for snippet in label["with"])
        and not any(letters(snippet) in text for snippet in label["without"])
        for label, text in articles
    ]
    assert sum(right) >= 0.95 * len(right)
