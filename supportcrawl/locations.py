"""Where policies and data are kept."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from supportcrawl.errors import UsageError

FLEET_VARIABLES = ("SUPPORTCRAWL_LEDGER", "SUPPORTCRAWL_INDEX", "SUPPORTCRAWL_RAW")
_BUCKET = re.compile(r"s3://[\w.-]+(/\w[\w.=-]*)*", re.ASCII)


@dataclass(frozen=True, slots=True)
class Fleet:
    """The URLs of what several machines share in place of a data folder."""

    ledger: str = field(repr=False)  # it may hold a password
    index: str
    raw: str


def policies_folder() -> Path:
    return _locate("SUPPORTCRAWL_POLICIES", "policies")


def data_folder() -> Path:
    on_scrapyd = "SUPPORTCRAWL_EGG" in os.environ
    if on_scrapyd and not (os.environ.get("SUPPORTCRAWL_DATA") or project_folder() or fleet()):
        raise UsageError(
            "Scrapyd does not know where to keep what it crawls. "
            "Start it with SUPPORTCRAWL_DATA set to an absolute path, or with a fleet's URLs."
        )
    return _locate("SUPPORTCRAWL_DATA", ".supportcrawl")


def project_folder() -> Path | None:
    """Like Scrapy, work from any folder inside a project."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "scrapy.cfg").is_file()), None)


def fleet() -> Fleet | None:
    """All three parts are shared, or none: a part on one machine would hide crawls and erasures from the others."""
    urls = {name: os.environ.get(name, "").strip() for name in FLEET_VARIABLES}
    if not any(urls.values()):
        return None
    ledger, index, raw = urls.values()
    index, raw = index.rstrip("/"), raw.rstrip("/")
    if not ledger.startswith(("postgresql://", "postgres://")):
        raise UsageError("A fleet needs SUPPORTCRAWL_LEDGER, like postgresql://user:password@host/database.")
    for name, url in (("INDEX", index), ("RAW", raw)):
        if not _BUCKET.fullmatch(url):
            raise UsageError(
                f"A shared ledger cannot go with {'a local index' if name == 'INDEX' else 'local raw bytes'}. "
                f"Set SUPPORTCRAWL_{name} to a URL like s3://bucket/{name.lower()}."
            )
    if f"{index}/".startswith(f"{raw}/") or f"{raw}/".startswith(f"{index}/"):
        raise UsageError("SUPPORTCRAWL_INDEX and SUPPORTCRAWL_RAW must differ, and neither may be inside the other.")
    return Fleet(ledger, index, raw)


def fleet_instead_of(data: Path) -> Fleet | None:
    """A fleet stands in for the usual data folder. Any other, such as a backup, is only a folder."""
    shared = fleet()
    return shared if shared and data.resolve() == data_folder().resolve() else None


def _locate(variable: str, name: str) -> Path:
    if chosen := os.environ.get(variable):
        return Path(chosen).expanduser().absolute()
    here = Path.cwd()
    return (here if (here / "policies").is_dir() else project_folder() or here) / name
