"""A help desk's own webhook, as a cue to fetch an article again. Nothing here does I/O."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime

from supportcrawl.errors import UsageError
from supportcrawl.policy.addresses import normalize
from supportcrawl.policy.site import Policy
from supportcrawl.sources.desk import MISSHAPEN, Cue, Desk, Key


class SignatureError(UsageError):
    """A webhook that is not the help desk's, or is an old one sent again."""


def read_cue(desk: Desk, headers: Mapping[str, str], body: bytes, secret: str, at: datetime) -> Cue | None:
    """None for an event that changes no article. `headers` are in lower case."""
    try:
        if not (signed_at := secret and desk.signed_at(headers, body, secret.encode())):
            raise SignatureError("it was not made with events.secret")
        if abs(at - signed_at) > desk.replay_window:
            raise SignatureError(f"its time is more than {desk.replay_window.total_seconds() / 60:g} minutes from ours")
        return desk.cue(json.loads(body))
    except MISSHAPEN:
        raise UsageError(f"The body is not an event as {desk.name} documents it.") from None


def addresses_for(desk: Desk, cue: Cue, policy: Policy, known: Iterable[str]) -> list[str]:
    """Those of `known` that are the article's, and an allowed one for each translation that may be new."""
    wanted = cue.key
    keys = {url: key for url in known if (key := desk.key_in(url)) and key.id == wanted.id}
    found = {key: url for url, key in keys.items() if wanted.locale in (None, key.locale)}
    guessed: dict[Key, str] = {}
    for url in filter(None, map(normalize, desk.likely_addresses(cue, policy.scope.origins))):
        if cue.kind != "deleted" and (key := desk.key_in(url)) and key not in found and policy.scope.judge(url).rule:
            guessed.setdefault(key, url)
    return [*(url for url, key in keys.items() if key in found), *guessed.values()]
