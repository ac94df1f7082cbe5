"""The steps from markup to a document, in their order."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from supportcrawl.extract.html import container, kinds, metadata, noise
from supportcrawl.extract.html.blocks import BlockWriter
from supportcrawl.extract.html.build import build
from supportcrawl.extract.html.furniture import clear_contents, without_furniture
from supportcrawl.extract.html.inline import Inline, bare_text
from supportcrawl.extract.html.listings import is_listing
from supportcrawl.extract.html.modified import modified_at
from supportcrawl.extract.html.title import letters, title_heading, without_site
from supportcrawl.extract.html.tree import HEADINGS, Element, tidy
from supportcrawl.extract.nesting import parse
from supportcrawl.extract.platforms import Platform, recognise_tree
from supportcrawl.records import Block, Document, Kind, Selectors

_NO_SELECTORS = Selectors()


def read_fragment(html: str, url: str | None) -> tuple[Block, ...]:
    """The blocks of markup that is all article. Only concealed text is left out."""
    return tuple(BlockWriter(Inline(url, None)).write(build(parse(html)).children))


def read_html(text: str, url: str | None, selectors: Selectors = _NO_SELECTORS) -> Document:
    tree = parse(text)
    platform = recognise_tree(tree, url)
    meta = metadata.meta_of(tree)
    locale = metadata.locale_of(tree, meta, url)
    base = metadata.declared_address(tree, "base[href]", url) or url
    title_node = tree.css_first("title:not(svg title)")
    window_title = tidy(title_node.text()) if title_node else ""

    matches = {selector: _select(tree, selector) for selector in (selectors.content, *selectors.drop) if selector}
    chosen = matches.get(selectors.content or "", [])
    known = chosen or _platform_container(tree, platform)
    essential = _with_ancestors([*known, *_surely_content(tree, window_title)])
    body = build(tree, essential, {node.mem_id for selector in selectors.drop for node in matches.get(selector, ())})
    modified = modified_at(tree, body, meta, locale)

    elements = {element.key: element for element in body.walk()}
    heading = title_heading([e for e in elements.values() if e.tag in HEADINGS], window_title, meta)
    title = bare_text(heading) if heading else without_site(window_title, meta)
    if heading:
        essential |= {element.key for element in (heading, *heading.ancestors())}
    if platform and platform.drop:
        for element in _elements_of(tree.css(", ".join(platform.drop)), elements):
            element.clear()
    noise.prune(body, essential)

    roots = [element for element in _outermost(_elements_of(known, elements)) if element.size or chosen]
    region = roots[0] if len(roots) == 1 else container.region_of(body, heading)
    article_id = platform.article_id(url) if platform else None
    lists = not article_id and (bool(platform and platform.is_listing(url)) or is_listing(region, heading, url))
    roots = roots or [container.narrow(region, heading)]
    blocks = _blocks(roots if chosen else [*container.lead(heading, roots[0]), *roots], heading, Inline(url, base))

    is_known_article = bool(article_id and known)
    kind = None if is_known_article else kinds.stand_in_kind(tree, window_title, title, blocks)
    if not kind:
        waits = kinds.is_shell(tree, blocks) and not (lists and region.linked)
        kind = Kind.NEEDS_BROWSER if waits else Kind.LISTING if lists else Kind.ARTICLE
    document = Document(kind, title, blocks, locale, metadata.version_of(tree, meta, url))
    return replace(
        document,
        canonical=metadata.declared_address(tree, 'link[rel~="canonical" i]', base),
        platform=platform.name if platform else None,
        article_id=article_id,
        modified_at=modified,
        meta=meta,
        unmatched_selectors=tuple(selector for selector, nodes in matches.items() if not nodes),
    )


def _blocks(roots: Sequence[Element], heading: Element | None, inline: Inline) -> tuple[Block, ...]:
    for root in roots:
        clear_contents(root)
    if heading:
        heading.clear()
    return without_furniture(BlockWriter(inline).write(roots))


def _select(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    try:
        return tree.css(selector)
    except SelectolaxError:
        return []


def _platform_container(tree: LexborHTMLParser, platform: Platform | None) -> list[LexborNode]:
    found = (tree.css(selector) for selector in (platform.container if platform else ()))
    return next((nodes[:1] for nodes in found if nodes and len({node.mem_id for node in nodes}) == 1), [])


def _surely_content(tree: LexborHTMLParser, window_title: str) -> list[LexborNode]:
    """Pages hide their whole content until it is styled, and wrap it in elements with any name."""
    mains, headings, wanted = tree.css("main, [role=main]"), tree.tags("h1"), letters(window_title)
    titles = [node.parent for node in headings[:5] if (words := letters(node.text())) and wanted.startswith(words)]
    return [*mains[:1], *filter(None, titles[-1:])]


def _with_ancestors(nodes: Iterable[LexborNode]) -> set[int]:
    keys: set[int] = set()
    for start in nodes:
        node: LexborNode | None = start
        while node and node.mem_id not in keys:
            keys.add(node.mem_id)
            node = node.parent
    return keys


def _elements_of(nodes: Iterable[LexborNode], elements: dict[int, Element]) -> list[Element]:
    return [elements[key] for key in dict.fromkeys(node.mem_id for node in nodes) if key in elements]


def _outermost(found: list[Element]) -> list[Element]:
    keys = {element.key for element in found}
    return [element for element in found if not any(ancestor.key in keys for ancestor in element.ancestors())]
