"""HTML to a document of typed blocks."""

from supportcrawl.extract.nesting import parse
from supportcrawl.records import Block, BlockType, Document, Kind, Selectors


def read_html(text: str, url: str | None, selectors: Selectors = Selectors()) -> Document:  # noqa: B008
    tree = parse(text)
    main = tree.css_first(selectors.content or "article, main") or tree.root
    assert main
    title = tree.css_first("h1") or tree.css_first("title")
    blocks = tuple(block for block in read_fragment(main.html or "", url) if block.level != 1)
    meta = {(n.attrs.get("name") or "").lower(): n.attrs.get("content") or "" for n in tree.css("meta[name]")}
    kind = Kind.ARTICLE if main.css_first("p") else Kind.LISTING
    return Document(kind, title.text() if title else "", blocks, meta=meta)


def read_fragment(html: str, url: str | None) -> tuple[Block, ...]:
    return tuple(
        Block(BlockType.HEADING, node.text(), int(node.tag[1]), node.id or "")
        if node.tag and node.tag[0] == "h"
        else Block(BlockType.PARAGRAPH, node.text())
        for node in parse(html).css("h1, h2, h3, h4, h5, h6, p, li, tr, pre")
    )
