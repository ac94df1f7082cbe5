"""Where a site generator publishes a Markdown file, and so where a link to that file leads."""

import re

_MARKDOWN = re.compile(r"\.(?:md|markdown|mdx)$", re.IGNORECASE)
_INDEX = re.compile(r"(?:^|(?<=/))(?:_?index|readme)$", re.IGNORECASE)
_ENDINGS = {"clean": "", "slash": "/", "html": ".html"}
_RELATIVE = re.compile(r"(?![\w+.-]+:|/)([^?#]+)(.*)", re.DOTALL)
_PLACE = re.compile(r"; addresses=(\w+); depth=([01])$")


def published_path(path: str, style: str) -> str:
    if style not in _ENDINGS or (stem := _MARKDOWN.sub("", path)) == path:
        return path
    return _INDEX.sub("", stem) if _INDEX.search(stem) else stem + _ENDINGS[style]


def with_place(content_type: str, path: str, style: str) -> str:
    """Stored with the bytes, so that links come out the same whenever they are read."""
    depth = published_path(path, style).count("/") - path.count("/")
    return f"{content_type}; addresses={style}; depth={depth}"


def published_link(href: str, content_type: str) -> str:
    if not ((place := _PLACE.search(content_type)) and (link := _RELATIVE.fullmatch(href))):
        return href
    return f"{'../' if place[2] == '1' else './'}{published_path(link[1], place[1])}{link[2]}"
