"""Pages that stand in for the one that was asked for: errors, sign-in forms, bot challenges, empty shells."""

import re
from collections.abc import Sequence
from itertools import islice

from selectolax.lexbor import LexborHTMLParser

from supportcrawl.extract.html import phrases
from supportcrawl.extract.html.title import title_parts
from supportcrawl.extract.html.tree import weight
from supportcrawl.records import Block, BlockType, Kind

_MAX_NOTICE = 1200  # a page that says more is an article, whatever its title
_BRIEF = 300
_MAX_WAITING = 5  # lines
_CHALLENGE_MARKUP = (
    "#challenge-form, #challenge-error-text, #cf-challenge-running, #cf-wrapper, #px-captcha, #sec-if-container, "
    '#anubis_challenge, script[src*="captcha-delivery.com"], iframe[src*="captcha-delivery.com"], '
    'iframe[src*="_Incapsula_Resource"], script[src*=".awswaf.com"], form[action*="validateCaptcha"]'
)
_ACCOUNT_FIELD = "input[type=email], input[autocomplete=username], input[name*=user], input[name*=login]"
_SCRIPTS = "script:not([type*=json])"
_SENTENCE_END = re.compile(r"(?<=[.!?。！])\s+|\n")
_EXPLAINS = frozenset({BlockType.STEPS, BlockType.CODE, BlockType.TABLE})


def stand_in_kind(tree: LexborHTMLParser, window_title: str, title: str, blocks: Sequence[Block]) -> Kind | None:
    size = 0
    for block in blocks:
        if (size := size + weight(_words(block))) > _MAX_NOTICE:
            return None
    names = [title, window_title, *title_parts(window_title)]
    opening = [sentence for block in blocks[:3] for sentence in _SENTENCE_END.split(_words(block))[:2]]
    explains = any(block.type in _EXPLAINS for block in blocks)

    def says(alternatives: str) -> bool:
        named, opens = _any_is(alternatives, names), _any_is(alternatives, opening)
        return (named and opens) or (not explains and size < _BRIEF and (named or opens))

    if says(phrases.CHALLENGE) or (
        (size < _BRIEF or _any_is(phrases.CHALLENGE, names)) and tree.css_first(_CHALLENGE_MARKUP)
    ):
        return Kind.CHALLENGE
    if says(phrases.NOT_FOUND):
        return Kind.NOT_FOUND
    if not explains and _is_login(tree, names + opening[:1], size):
        return Kind.LOGIN
    # Neither has text of its own, now or in a browser.
    if size < _BRIEF and _any_is(phrases.SEARCH, [title]) and tree.css_first("input[name=q], #search-results"):
        return Kind.LISTING
    if size < _BRIEF and tree.css_first('head > meta[http-equiv="refresh" i][content*="url" i]'):
        return Kind.LISTING
    return None


def is_shell(tree: LexborHTMLParser, blocks: Sequence[Block]) -> bool:
    """Whether scripts have yet to bring the content."""
    lines = (block for block in blocks if block.type not in (BlockType.HEADING, BlockType.IMAGE))
    texts = list(map(_words, islice(lines, _MAX_WAITING + 1)))
    if len(texts) > _MAX_WAITING or sum(map(weight, texts)) > _BRIEF:
        return False
    waiting = [_any_is(phrases.NOT_LOADED, [text]) or "{{" in text for text in texts]
    said = sum(weight(text) for text, waits in zip(texts, waiting, strict=True) if not waits)
    return (said == 0 or (any(waiting) and said < 40)) and tree.css_first(_SCRIPTS) is not None


def _is_login(tree: LexborHTMLParser, names: list[str], size: int) -> bool:
    has_password = tree.css_first("input[type=password]") is not None
    if not _any_is(phrases.LOGIN, names):
        # Many sites keep a sign-in form in the header of every page.
        in_content = tree.css_first(":is(main, article, [role=main]) input[type=password]") is not None
        return has_password and (size < 20 or (in_content and size < _BRIEF))
    return has_password or size < 60 or (size < _BRIEF and tree.css_first(_ACCOUNT_FIELD) is not None)


def _any_is(alternatives: str, texts: Sequence[str]) -> bool:
    for text in map(phrases.plain, texts):
        apology = phrases.pattern(phrases.APOLOGY).match(text)
        if any(phrases.pattern(alternatives).fullmatch(text, start) for start in (0, apology.end() if apology else 0)):
            return True
    return False


def _words(block: Block) -> str:
    return re.sub(r"\]\([^)\s]*\)", "]", block.text[: 4 * _MAX_NOTICE])
