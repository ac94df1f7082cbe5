"""A folder or a git checkout to fetches, each under the address at which its file is published."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from supportcrawl.extract.document import MAX_BODY_BYTES
from supportcrawl.extract.formats import MEDIA_TYPES
from supportcrawl.extract.published import published_path, with_place
from supportcrawl.ingest.candidate import COMMIT, Fetch
from supportcrawl.ingest.crawl import Crawl
from supportcrawl.policy.addresses import normalize
from supportcrawl.reasons import Reason
from supportcrawl.records import now
from supportcrawl.sources.checkout import Checkout
from supportcrawl.sources.errors import SourceError
from supportcrawl.sources.location import folder_of
from supportcrawl.sources.sync import Sync


class FolderSync(Sync):
    _root: Path

    def __init__(self, job: Crawl) -> None:
        super().__init__(job)
        self._checkout: Checkout | None = None
        self._unconfirmed_since: datetime | None = None

    async def _read(self) -> AsyncIterator[Fetch]:
        paths = await asyncio.to_thread(self._list)
        self.run.site_answered = True
        wanted, absent = set(self.job.only), {url for url in self.expected if url not in paths}
        for url, path in paths.items():
            # Servers redirect between the spellings with and without the last slash.
            via = list(absent & {url.removesuffix("/"), f"{url}/"})
            if not wanted or url in wanted or via:
                absent.difference_update(via)
                yield replace(self._fetch(url, path), via=via)
        # A page whose text is now at another address was moved, not lost.
        self.run.effects.moved.update(twin.identity for twin in self.run.effects.twins.values())
        for url in sorted(absent):
            yield Fetch(url, refusal=Reason.REMOVED)

    def _list(self) -> dict[str, str]:
        """Each address, and the path of its file."""
        self._root = folder_of(self.source)
        self._checkout = checkout = Checkout.at(self._root) if self.source.git else None
        if checkout and not checkout.confirm(self.run.policy.file.network.timeout.total_seconds()):
            self._unconfirmed_since = min(checkout.head.at, now())
            self.run.warnings.append(
                f"No remote confirms {self._root}, so its pages count as verified only at its last commit, on "
                f"{checkout.head.at.date()}. Add a remote, or set `git: false`."
            )
        committed = checkout.commits if checkout else {}
        found = {*self._walk(), *(path for path in committed if _is_page(path) and not _is_hidden(path))}
        if not found and not self.job.withdraw_unlisted:
            raise SourceError(
                f"{self._root} holds no Markdown, HTML or PDF file. If that is right, run "
                f"`supportcrawl crawl {self.run.site} --withdraw-unlisted`."
            )
        paths: dict[str, str] = {}
        for path in sorted(found, key=lambda path: (path not in committed, "readme." in path.lower(), path)):
            if (first := paths.setdefault(self._address(path), path)) != path:
                self.run.warnings.append(f"{path} is left out, because {first} has the same address.")
        return paths

    def _walk(self) -> Iterator[str]:
        waiting, count = [""], 0
        while waiting:
            folder = waiting.pop()
            try:
                entries = list(os.scandir(self._root / folder))
            except OSError as error:
                raise SourceError(f"Cannot list {self._root / folder}: {error.strerror}.") from None
            for entry in entries:
                if _is_hidden(path := folder + entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{path}/")
                elif _is_page(path) or (entry.is_symlink() and Path(entry).is_dir()):
                    self.check_budget(count := count + 1)
                    yield path

    def _address(self, path: str) -> str:
        assert self.source.url
        published = quote(os.fsencode(published_path(path, self.source.addresses)), safe="/@:+,=!$&'()*")
        url = f"{self.source.url.removesuffix('/')}/{published}"
        return normalize(url) or url

    def _fetch(self, url: str, path: str) -> Fetch:
        file, checkout = self._root / path, self._checkout
        fetch = Fetch(url, found_on=file.as_uri())
        if refusal := self.run.policy.scope.judge(url).refusal:
            return replace(fetch, refusal=refusal)
        if any(name.startswith("_") and name != "_index.md" for name in path.split("/")):
            return replace(fetch, refusal=Reason.LEFT_OUT, detail="generators publish no name that starts with _")
        if os.path.realpath(file) != str(file):
            return replace(fetch, refusal=Reason.SYMBOLIC_LINK)
        if checkout and path not in checkout.commits:
            return replace(fetch, refusal=Reason.UNCOMMITTED)
        if checkout and path in checkout.changed:
            return replace(fetch, failure=Reason.UNCOMMITTED)
        try:
            changed_at = datetime.fromtimestamp(file.stat().st_mtime, UTC)
            if not file.is_file():
                return replace(fetch, refusal=Reason.UNSUPPORTED_TYPE, detail="not a regular file")
            if file.stat().st_size > MAX_BODY_BYTES:
                return replace(fetch, failure=Reason.TOO_LARGE)
            fetch.body = file.read_bytes()
        except OSError as error:
            return replace(fetch, failure=Reason.UNREADABLE, detail=error.strerror or "")
        headers = {"content-type": with_place(MEDIA_TYPES[file.suffix.lower()], path, self.source.addresses)}
        if checkout:
            headers[COMMIT], changed_at = checkout.commits[path].id, checkout.commits[path].at
        fetch.headers = headers | {"last-modified": format_datetime(changed_at)}
        fetch.at = self._unconfirmed_since or fetch.at
        return fetch


def _is_page(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in MEDIA_TYPES


def _is_hidden(path: str) -> bool:
    return any(name.startswith(".") or name == "node_modules" for name in path.split("/"))
