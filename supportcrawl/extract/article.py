"""A help desk's article as it is stored: its text, and all that admission needs to judge it again."""

import json
from datetime import datetime

from pydantic import BaseModel, ConfigDict, ValidationError

from supportcrawl.extract.html import read_fragment
from supportcrawl.extract.html.tree import tidy
from supportcrawl.extract.plain import printable
from supportcrawl.reasons import Reason
from supportcrawl.records import Block, Document, Kind, Selectors, UnreadableError

PUBLISHED, DRAFT, UNKNOWN = "published", "draft", "unknown"


class Article(BaseModel):
    """One translation. Votes and the like are not here, so that they change no stored byte."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    platform: str
    id: str
    url: str | None  # a draft may have none
    locale: str | None
    title: str
    body: str  # HTML
    edited_at: datetime | None
    state: str  # any word but PUBLISHED and DRAFT goes to review
    audience: tuple[str, ...]  # the segments that may read it; empty only if it is known to be for everyone
    labels: tuple[str, ...] = ()
    outdated: bool = False

    def stored(self) -> bytes:
        return json.dumps(dict(self), default=datetime.isoformat, ensure_ascii=False).encode(errors="replace")


def read_article(body: bytes, url: str | None, selectors: Selectors) -> Document:
    try:
        article = Article.model_validate_json(body)
    except ValidationError:
        raise UnreadableError(Reason.UNREADABLE, "not a stored article") from None
    blocks: tuple[Block, ...] = ()
    try:
        blocks = read_fragment(article.body, url, selectors.drop)
    except UnreadableError:
        # A failure keeps the last revision, which must not outlast a restriction.
        if article.state == PUBLISHED and not article.audience:
            raise
    # In a state that we do not know, it is not known to be for everyone. So no approval or rollback makes it public.
    audience = article.audience or (() if article.state in (PUBLISHED, DRAFT) else (UNKNOWN,))
    facts = {
        "desk:state": article.state or UNKNOWN,
        "desk:audience": "\n".join(_one_line(name) or UNKNOWN for name in audience),
        "desk:labels": "\n".join(map(_one_line, article.labels)),
        "desk:outdated": "true" if article.outdated else "",
    }
    return Document(
        Kind.ARTICLE,
        _one_line(article.title),
        blocks,
        locale=article.locale,
        platform=article.platform,
        article_id=article.id,
        modified_at=article.edited_at,
        meta={name: value for name, value in facts.items() if value},
    )


def _one_line(text: str) -> str:
    return tidy(printable(text))
