"""Addresses that Cloudflare has obfuscated: hex bytes, each XORed with the first."""

import re

from selectolax.lexbor import LexborHTMLParser

_CODE = re.compile(r"(?:[0-9a-fA-F]{2}){2,}")


def restore_emails(tree: LexborHTMLParser) -> None:
    for node in reversed(tree.css('[data-cfemail], a[href*="/cdn-cgi/l/email-protection#"]')):
        if address := _decode(node.attrs.get("data-cfemail") or ""):
            node.replace_with(address)
        elif address := _decode((node.attrs.get("href") or "").partition("#")[2]):
            node.attrs["href"] = f"mailto:{address}"


def _decode(code: str) -> str:
    if not _CODE.fullmatch(code):
        return ""
    key, *rest = bytes.fromhex(code)
    return bytes(byte ^ key for byte in rest).decode(errors="replace")
