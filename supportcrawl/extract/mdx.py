"""MDX to the Markdown in it. Components are not run: their titles and their content stay, and their code goes."""

import re

_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}")
_CODE = re.compile(r"export\s+(?:const|let|var|function|default|\{)|import\s+(?:[{*'\"]|[\w$]+(?:,|\s+from\b))")
_COMPONENT = re.compile(r"""<(/?)([A-Z][\w.]*)((?:[^<>"'{]|"[^"]*"|'[^']*'|\{(?:[^{}]|\{[^{}]*\})*\})*+)>""")
_SPAN_OR_COMMENT = re.compile(r"(`[^`]*+`)|\{/\*.*?(\*/\}|$)")
_OPENING = re.compile(r"<[A-Z][\w.]*(?:\s|$)")
_TITLE = re.compile(r"""\b(?:title|label|summary)=(?:"([^"]*)"|'([^']*)')""")
_CALLOUTS = {"Note", "Warning", "Tip", "Info", "Caution", "Danger", "Important"}
_MAX_TAG_LINES = 30


def without_jsx(text: str) -> str:
    kept: list[str] = []
    indents: list[int | None] = [0]  # of the content of each open component, since MDX has no indented code
    fence, until = "", None  # `until` ends what is being left out: "" stands for an empty line
    lines = text.split("\n")[::-1]
    while lines:
        line = lines.pop()
        bare = line.strip()
        if fence:
            fence = "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence
        elif until is not None:
            if until in line if until else not bare:
                lines.append(line.partition(until)[2] if until else "")
                until = None
            continue
        elif opened := _FENCE.match(bare):
            fence = opened[0]
        elif _CODE.match(line):
            until = ""
            continue
        elif "{/*" in line:
            line, until = _without_comments(line)
        elif tag := _take_tag(bare, lines):
            if tag[1] and len(indents) > 1:
                indents.pop()
            elif not (tag[1] or tag[3].endswith("/")):
                indents.append(None)
            title = _TITLE.search(tag[3])
            label = (title[1] or title[2]) if title else tag[2] if tag[2] in _CALLOUTS and not tag[1] else ""
            kept += ["", f"**{label.strip()}**", ""] if label and label.strip() else [""]
            continue
        indent = len(line) - len(line.lstrip())
        if indents[-1] is None and line.strip():
            indents[-1] = indent
        kept.append(line[min(indent, indents[-1] or 0) :])
    return "\n".join(kept)


def _without_comments(line: str) -> tuple[str, str | None]:
    """The line, and what ends a comment that it leaves open."""
    is_open = any(found[2] == "" for found in _SPAN_OR_COMMENT.finditer(line))
    return _SPAN_OR_COMMENT.sub(lambda found: found[1] or "", line), "*/}" if is_open else None


def _take_tag(bare: str, lines: list[str]) -> re.Match[str] | None:
    """A component's tag that has its line, or lines, to itself."""
    if (tag := _COMPONENT.match(bare)) or not _OPENING.match(bare):
        return tag if tag and tag.end() == len(bare) else None
    for count, line in enumerate(reversed(lines[-_MAX_TAG_LINES:]), 1):
        bare = f"{bare} {line.strip()}"
        if bare.endswith(">") and (tag := _COMPONENT.fullmatch(bare)):
            del lines[-count:]
            return tag
    return None
