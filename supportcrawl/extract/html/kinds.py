"""Pages that stand in for the one that was asked for: errors, sign-in forms, bot challenges, empty shells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from supportcrawl.extract.html import phrases
from supportcrawl.extract.html.inline import LINK
from supportcrawl.extract.html.title import title_parts
from supportcrawl.extract.html.tree import weight
from supportcrawl.records import Block, BlockType, Kind

_MAX_NOTICE = 1200  # a page that says more is an article, whatever its title
_BRIEF = 300
_CHALLENGE_MARKUP = (
    "#challenge-form, #challenge-error-text, #cf-challenge-running, #cf-wrapper, #px-captcha, #sec-if-container, "
    '#anubis_challenge, script[src*="captcha-delivery.com"], iframe[src*="captcha-delivery.com"], '
    'iframe[src*="_Incapsula_Resource"], script[src*=".awswaf.com"], form[action*="validateCaptcha"]'
)
_ACCOUNT_FIELD = "input[type=email], input[autocomplete=username], input[name*=user], input[name*=login]"
_SCRIPTS = "script:not([type*=json])"
_PASSWORD_IN_CONTENT = "main [type=password], article [type=password], [role=main] [type=password]"
_APP_ROOT = "#root, #app, #__next, #__nuxt, app-root, main, [ng-view], [ui-view]"
_SENTENCE_END = re.compile(r"(?<=[.!?。！])\s+|\n")
_EXPLAINS = frozenset({BlockType.STEPS, BlockType.CODE, BlockType.TABLE})


@dataclass(frozen=True, slots=True)
class _Notice:
    """A page that says so little that it may be no article."""

    tree: LexborHTMLParser
    blocks: Sequence[Block]
    names: Sequence[str]  # its title first
    has_heading: bool
    size: int

    def kind(self, lists: bool) -> Kind | None:
        if self._is_challenge():
            return Kind.CHALLENGE
        if self._says(phrases.NOT_FOUND, self._unlinked_size() < _BRIEF):
            return Kind.NOT_FOUND
        if self._is_login():
            return Kind.LOGIN
        if self._has_no_text_to_come():
            return Kind.LISTING
        return Kind.NEEDS_BROWSER if self._is_shell(lists) else None

    def _has(self, selector: str) -> bool:
        return self.tree.css_first(selector) is not None

    def _opening(self) -> list[str]:
        return [sentence for block in self.blocks[:3] for sentence in _SENTENCE_END.split(_words(block))[:2]]

    def _explains(self) -> bool:
        return any(block.type in _EXPLAINS for block in self.blocks)

    def _unlinked_size(self) -> int:
        return sum(weight(LINK.sub("", block.text).replace("- \n", "")) for block in self.blocks)

    def _says(self, alternatives: str, once_is_enough: bool) -> bool:
        named, opens = _any_is(alternatives, self.names), _any_is(alternatives, self._opening())
        return (named and opens) or ((named or opens) and once_is_enough and not self._explains())

    def _is_challenge(self) -> bool:
        """Challenges come from a firewall, so they lack the site's frame. "Access denied" in that frame is help."""
        is_brief = self.size < _BRIEF
        if self._says(phrases.CHALLENGE, is_brief and not (self.has_heading and self._has("article, nav"))):
            return True
        is_named = _any_is(phrases.CHALLENGE, self.names)
        return (is_named or (is_brief and not self._has("article"))) and self._has(_CHALLENGE_MARKUP)

    def _is_login(self) -> bool:
        # Many sites keep a sign-in form in the header of every page, so a password field alone says little.
        has_password = self._has("input[type=password]")
        in_content = has_password and self._has(_PASSWORD_IN_CONTENT)
        if self._explains():
            return False
        if not _any_is(phrases.LOGIN, self.names):
            is_empty = self.size < 20 and not self._has("article, main")
            return (in_content and self.size < _BRIEF) or (has_password and is_empty)
        has_sentence = any(block.text.endswith((".", "。")) for block in self.blocks)
        if in_content or (has_password and (self.size < _BRIEF or not self._has("article, main"))):
            return True
        if self.size >= _BRIEF:
            return False
        asks = len(self.blocks) < 3 and self.size < 100 and _any_is(phrases.LOGIN, self._opening())
        return asks or (not has_sentence and (self.size < 60 or self._has(_ACCOUNT_FIELD)))

    def _has_no_text_to_come(self) -> bool:
        """A search page or a redirection has no text of its own, in a browser either."""
        is_search = _any_is(phrases.SEARCH, self.names[:1]) and self._has("input[name=q], #search-results")
        return self.size < _BRIEF and (is_search or self._has('head > meta[http-equiv="refresh" i][content*="url" i]'))

    def _is_shell(self, lists: bool) -> bool:
        if not self._has(_SCRIPTS):
            return False
        if not self.has_heading and any(not root.text(strip=True) for root in self.tree.css(_APP_ROOT)[:5]):
            return self._unlinked_size() < _BRIEF
        texts = [_words(block) for block in self.blocks if block.type not in (BlockType.HEADING, BlockType.IMAGE)]
        # Under a title of its own, "Enable JavaScript" is advice.
        is_untitled = not self.has_heading or _any_is(phrases.NEEDS_SCRIPTS, self.names)
        said = [
            text
            for text in texts
            if not (_any_is(phrases.LOADING, [text]) or (is_untitled and _any_is(phrases.NEEDS_SCRIPTS, [text])))
        ]
        return (not texts and not lists) or (len(said) < len(texts) and sum(map(weight, said)) < 40)


def stand_in_kind(
    tree: LexborHTMLParser, blocks: Sequence[Block], title: str, window_title: str, *, has_heading: bool, lists: bool
) -> Kind | None:
    """`lists` says that the page's content is links to other pages."""
    size = 0
    for block in blocks:
        if (size := size + weight(_words(block))) > _MAX_NOTICE:
            return None
    names = [title, window_title, *title_parts(window_title)]
    return _Notice(tree, blocks, names, has_heading, size).kind(lists)


def _any_is(alternatives: str, texts: Sequence[str]) -> bool:
    for text in map(phrases.plain, texts):
        apology = phrases.pattern(phrases.APOLOGY).match(text)
        if any(phrases.pattern(alternatives).fullmatch(text, start) for start in {0, apology.end() if apology else 0}):
            return True
    return False


def _words(block: Block) -> str:
    return LINK.sub(r"\1", block.text[: 10 * _MAX_NOTICE])
