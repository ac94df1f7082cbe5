"""What a page declares about itself."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from supportcrawl.extract.html.inline import web_address
from supportcrawl.extract.html.tree import tidy

_LOCALE = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,8}){0,2}")
_LOCALE_IN_PATH = re.compile(r"/([a-z]{2}[-_][A-Z]{2}|(?<=/hc/)[a-z]{2}(?:-[a-z0-9]+)?)/")
_VERSION_NAMES = ("docusaurus_version", "readthedocs-version-slug", "docsearch:version")
_READ_THE_DOCS = re.compile(
    r"^https?://[^/]+\.readthedocs\.(?:io|org)/(?:projects/[^/]+/)?[a-z]{2}(?:[-_]\w+)?/([^/?#]+)/"
)
_MIKE_BASE = re.compile(r'"base":\s*"([./]*)"')
_UNRELEASED = frozenset({"next", "dev", "devel", "development", "main", "master", "nightly", "unreleased"})


def meta_of(metas: Iterable[LexborNode]) -> dict[str, str]:
    values: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for node in metas:
        attrs = node.attributes
        for name in (attrs.get("name"), attrs.get("property")):
            if name and (content := tidy(attrs.get("content") or "")):
                values[tidy(name).lower()][content] = None
    return {name: ", ".join(contents) for name, contents in values.items()}


def window_title_of(tree: LexborHTMLParser) -> str:
    node = tree.css_first("title")
    return tidy(node.text()) if node and node.parent and node.parent.tag != "svg" else ""


def base_of(tree: LexborHTMLParser, url: str | None) -> str | None:
    return _first_address(tree.head.css("base") if tree.head else (), url) or url


def canonical_of(tree: LexborHTMLParser, base: str | None) -> str | None:
    link = tree.css_first('link[rel~="canonical" i]')
    return _first_address([link] if link else [], base)


def _first_address(nodes: Iterable[LexborNode], base: str | None) -> str | None:
    return next((web_address(base, href) for node in nodes if (href := (node.attrs.get("href") or "").strip())), None)


def locale_of(tree: LexborHTMLParser, meta: Mapping[str, str], url: str | None) -> str | None:
    root = tree.root.attributes if tree.root else {}
    header = tree.head.css_first('meta[http-equiv="content-language" i]') if tree.head else None
    in_path = _LOCALE_IN_PATH.search(url or "")
    for value in (
        root.get("lang"),
        root.get("xml:lang"),
        header.attrs.get("content") if header else None,
        meta.get("og:locale"),
        in_path[1] if in_path else None,
    ):
        if value and _LOCALE.fullmatch(locale := value.strip().lower().replace("_", "-")):
            return locale
    return None


def version_of(tree: LexborHTMLParser, meta: Mapping[str, str], url: str | None) -> str | None:
    address = web_address(None, url or "") or ""
    hosted = _READ_THE_DOCS.match(address)
    declared = next((meta[name] for name in _VERSION_NAMES if name in meta), None)
    version = declared or (hosted[1] if hosted else _mike_version(tree, address))
    if version == "current":  # Docusaurus says this of unreleased docs, and of all docs on a site without versions
        banner = tree.css_first(".theme-doc-version-banner")
        return "next" if banner or "/next/" in f"{urlsplit(address).path}/" else None
    return "next" if version in _UNRELEASED else version


def _mike_version(tree: LexborHTMLParser, address: str) -> str | None:
    """mike publishes each version in a folder of its own, which is the site's root as the theme sees it."""
    config = next((node.text() for node in (tree.body.iter() if tree.body else ()) if node.id == "__config"), "")
    base = _MIKE_BASE.search(config) if '"mike"' in config else None
    root = web_address(address, f"{base[1]}/") if base else None
    return urlsplit(root).path.rstrip("/").rpartition("/")[2] or None if root else None
