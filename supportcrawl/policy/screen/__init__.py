"""The content screen: what sends a page to a person before it is embedded."""

import hashlib
import re
from collections.abc import Collection

from supportcrawl.policy.screen import financial
from supportcrawl.policy.screen.known import Known
from supportcrawl.policy.screen.page import Page
from supportcrawl.records import Document, Finding

SCREEN_VERSION = "1"


def screen(document: Document, known_contacts: Collection[str] = ()) -> tuple[Finding, ...]:
    hits = financial.find(Page(document).text, Known(known_contacts))
    return tuple(
        Finding(hit.reason, hit.what, "", "", hashlib.sha256(hit.value.encode()).hexdigest()[:8])
        for hit in hits
        if not hit.harmless
    )


def redact(text: str) -> str:
    return re.sub(r"[\w.+-]{1,64}@[\w.-]+", "[email]", text)
