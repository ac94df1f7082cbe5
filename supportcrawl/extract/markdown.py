"""Markdown to a document. It is rendered and read as HTML, so that both give the same blocks."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from supportcrawl.extract.formats import file_path
from supportcrawl.extract.html import read_fragment
from supportcrawl.extract.html.dates import from_iso
from supportcrawl.extract.html.tree import tidy
from supportcrawl.extract.mdx import without_jsx
from supportcrawl.extract.plain import printable
from supportcrawl.extract.published import published_link
from supportcrawl.reasons import Reason
from supportcrawl.records import BlockType, Document, Kind, UnreadableError

MAX_NESTING = 60  # a list takes two levels
MAX_FRONT_MATTER_CHARS = 100_000

_TOML_FRONT_MATTER = re.compile(r"\s*\+\+\+\s((?s:.*?))(?<=\s)\+\+\+[ \t]*(?:\n|\Z)")
_YAML_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n((?:#.*\n|\n)*[\w\"'][^\n:]{0,60}:(?s:.*?))\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
)
_MDX_IMPORT = re.compile(r"import\s.{1,200}\sfrom\s['\"]", re.DOTALL)
_OWN_ID = re.compile(r"\{:? ?#([\w.:-]+) ?\}$")
_BARE_ADDRESS = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?)]")
_HREF = re.compile(r"""<a\s[^<>]{0,500}?\bhref=["']([^"'<>]*)""", re.IGNORECASE)
_DATE_KEYS = (
    *("last_modified_at", "last_modified", "last_updated", "lastmod"),
    *("modified_at", "modified", "updated_at", "updated"),
)
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def read_markdown(text: str, url: str | None, content_type: str = "") -> Document:
    meta, text = _split_front_matter(re.sub(r"\r\n?", "\n", printable(text)))
    is_mdx = content_type.startswith("text/mdx") or file_path(url or "").suffix.lower() == ".mdx"
    tokens = _parse(without_jsx(text) if is_mdx else text)
    _name_headings(tokens)
    for link in (child for token in tokens for child in token.children or () if child.type == "link_open"):
        link.attrs["href"] = published_link(str(link.attrs["href"]), content_type)
    blocks = read_fragment(_parser().renderer.render(tokens, _parser().options, {}), url)
    title = meta.get("title", "")
    if blocks and blocks[0].type is BlockType.HEADING:
        first = blocks[0]
        if first.text == title or (first.level == 1 and not title):
            title, blocks = first.text, blocks[1:]
    locale = meta.get("lang") or meta.get("locale") or meta.get("language")
    return Document(
        Kind.ARTICLE,
        title,
        blocks,
        locale=locale.lower().replace("_", "-") if locale else None,
        modified_at=next((from_iso(meta[key]) for key in _DATE_KEYS if key in meta), None),
        meta=meta,
    )


def markdown_links(text: str) -> Iterator[str]:
    """The targets of links, and bare addresses outside code."""
    for block in _parse(text):
        in_link = False
        for token in block.children or [block]:
            if token.type in ("link_open", "link_close"):
                in_link = token.type == "link_open"
                if in_link:
                    yield str(token.attrs["href"])
            elif token.type == "text" and not in_link:
                yield from _BARE_ADDRESS.findall(token.content)
            elif token.type in ("html_inline", "html_block") and not token.content.startswith("<!--"):
                yield from _HREF.findall(token.content)


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable(["table", "strikethrough"])


def _parse(text: str) -> list[Token]:
    tokens = _parser().parse(text)
    # Past its limit the parser drops text without a word.
    if any(token.level >= MAX_NESTING - 1 for token in tokens):
        raise UnreadableError(Reason.TOO_DEEP, f"the Markdown is nested deeper than {MAX_NESTING} levels")
    for token in tokens:
        if token.type == "inline" and token.level == 1 and _MDX_IMPORT.match(token.content):
            token.children = []
    return tokens


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    match = _YAML_FRONT_MATTER.match(text) or _TOML_FRONT_MATTER.match(text)
    if match is None:
        return {}, text
    if len(match[1]) > MAX_FRONT_MATTER_CHARS:
        raise UnreadableError(Reason.TOO_LARGE, f"front matter of more than {MAX_FRONT_MATTER_CHARS:,} characters")
    language = "TOML" if match.re is _TOML_FRONT_MATTER else "YAML"
    try:
        fields = tomllib.loads(match[1]) if language == "TOML" else yaml.load(match[1], yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # Reading on could publish a page that its front matter calls a draft.
        raise UnreadableError(Reason.UNREADABLE, f"the front matter is not valid {language}: {error}") from error
    if not isinstance(fields, dict):
        return {}, text
    meta = {}
    for name, value in fields.items():
        values = value if isinstance(value, list) else [value]
        if not any(isinstance(item, list | dict) for item in values):
            meta[name.lower()] = tidy(printable(", ".join(dict.fromkeys(map(str, values)))))
        elif name.lower() in ("status", "visibility"):
            meta[name.lower()] = "not one value"
    # Front matter spells effective-from with an underscore as often.
    meta = {name.replace("_", "-"): value for name, value in meta.items() if name.startswith("effective")} | meta
    flags = {name: value.lower() for name, value in meta.items()}
    if flags.get("draft") in _YES or flags.get("published") in _NO:
        meta["status"] = "draft"
    if flags.get("private") in _YES or flags.get("internal") in _YES:
        meta["visibility"] = "internal"
    if flags.get("unlisted") in _YES or flags.get("noindex") in _YES:
        meta["robots"] = "noindex"
    return meta, text[match.end() :]


def _name_headings(tokens: list[Token]) -> None:
    """Give each heading the id that it names in `{#id}`, or else the one that GitHub would give it."""
    seen: Counter[str] = Counter()
    for opening, inline in pairwise(tokens):
        if opening.type != "heading_open" or not inline.children:
            continue
        last = inline.children[-1]
        if last.type == "text" and (own := _OWN_ID.search(last.content)):
            last.content, slug = last.content[: own.start()], own[1]
        else:
            words = "".join(child.content for child in inline.children if child.type in ("text", "code_inline"))
            slug = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
        opening.attrs["id"] = f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1
