"""What a policy makes of a help desk's word on an article. `extract/article.py` puts that among its metadata."""

from supportcrawl.policy.source import Source
from supportcrawl.reasons import Reason
from supportcrawl.records import Document

STATE = "desk:state"


def left_out(source: Source | None, document: Document) -> tuple[Reason, str] | None:
    if document.meta.get(STATE) == "draft":
        return Reason.UNPUBLISHED, "a draft"
    if "desk:outdated" in document.meta:
        return Reason.OUTDATED, ""
    if source and (skipped := set(_lines(document, "desk:labels")).intersection(source.skip_labels)):
        return Reason.LEFT_OUT, f"the label {min(skipped)}"
    if source and source.locales and document.locale and document.locale not in source.locales:
        return Reason.LEFT_OUT, f"the locale {document.locale}"
    return None


def audience_of(document: Document) -> list[str]:
    """The segments whose members may read it. Empty for everyone."""
    return _lines(document, "desk:audience")


def label_for(source: Source | None, audience: list[str]) -> str | None:
    """A page has one label. Each of the segments may read it, so the label of any of them is safe."""
    return next((label for name, label in source.segments.items() if name in audience), None) if source else None


def _lines(document: Document, name: str) -> list[str]:
    return document.meta.get(name, "").lower().splitlines()
