"""A copy of the ledger and the raw bytes at one moment, and a data folder made from one. The index is rebuilt."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, insert, select, update

from supportcrawl.curation import revoke
from supportcrawl.curation.doctor import ledger_damage
from supportcrawl.curation.erase import erase
from supportcrawl.curation.holds import LIFTED
from supportcrawl.curation.runs import crawled_sites
from supportcrawl.curation.sites import Signature, known_sites
from supportcrawl.curation.targets import Cover, Extent, Survey, Target
from supportcrawl.errors import StorageError, UsageError
from supportcrawl.ingest import retention, upkeep
from supportcrawl.ledger.database import Ledger, upsert
from supportcrawl.ledger.schema import hold_history, legal_holds, pages, revocations, revoked_keys
from supportcrawl.policy.loading import PolicyFolder
from supportcrawl.store import LEDGER_FILE, Store

_UNFINISHED = ".unfinished"
_HOLD_RECORD = select(*hold_history.c["subject", "action", "by", "why", "at"]).order_by(hold_history.c.at)


@dataclass(frozen=True, slots=True)
class Copy:
    folder: str
    pages: int
    lost_files: int  # stored bytes that the ledger names and the original lacked


def back_up(store: Store, folder: Path) -> Copy:
    """It takes no lock, so crawls and searches go on."""
    if folder.resolve().is_relative_to(store.folder.resolve()):
        raise UsageError("A backup must be outside the data folder.")
    with _copied(store.folder, folder) as copy:
        return _summary(copy, folder)


def restore(backup: Path, folder: Path, policies: PolicyFolder, revocations_from: Path | None = None) -> Copy:
    """`revocations_from` is a newer data folder or backup. Its revocations, erasures and holds are applied first."""
    for named in filter(None, (backup, revocations_from)):
        if not (named / LEDGER_FILE).is_file():
            raise UsageError(f"{named} is no backup or data folder: it has no {LEDGER_FILE}.")
    with _copied(backup, folder) as copy:
        if revocations_from:
            with closing(Ledger(revocations_from / LEDGER_FILE)) as newer:
                _carry_rulings(newer, copy, policies)
        upkeep.mend(copy, even_if_untouched=True)
        return _summary(copy, folder)


@contextmanager
def _copied(original: Path, folder: Path) -> Iterator[Store]:
    """The copy gets its ledger last, so a folder with a ledger is a whole one."""
    staging = folder / _UNFINISHED
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(path.name not in (_UNFINISHED, "lost+found") for path in folder.iterdir()):
            raise UsageError(f"{folder} is not empty. Move it away, or choose another folder.")
        folder.chmod(0o700)  # it holds staff pages and quarantined ones
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        # Before, for bytes that a run lets go of just after the ledger is copied; after, for those that it adds.
        _copy_raw(original, staging)
        with closing(sqlite3.connect(original / LEDGER_FILE)) as db:
            db.execute("VACUUM INTO ?", [str(staging / LEDGER_FILE)])
        _copy_raw(original, staging)
        copy = Store(staging)
        with closing(copy.ledger):
            if damage := ledger_damage(copy):
                raise StorageError(f"The ledger in {original} is damaged: {damage}")
            for site in staging.glob("raw/*"):
                retention.prune_raw(copy, site.name)
            yield copy
        for path in sorted(staging.iterdir(), key=lambda path: path.name == LEDGER_FILE):
            path.rename(folder / path.name)
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"Cannot copy {original} to {folder}: {error}") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _copy_raw(original: Path, copy: Path) -> None:
    for site in original.glob("raw/*/"):
        into = copy / "raw" / site.name
        into.mkdir(parents=True, exist_ok=True)
        for name in {path.name for path in site.iterdir()} - {path.name for path in into.iterdir()}:
            with suppress(FileNotFoundError):  # a run has let go of it
                shutil.copyfile(site / name, into / name)


def _summary(copy: Store, folder: Path) -> Copy:
    with copy.ledger.reading() as db:
        lost = 0
        for site in crawled_sites(db):
            raw = copy.raw(site)
            lost += sum(not raw.has(raw_hash) for raw_hash in db.scalars(retention.wanted_bytes(site)))
        return Copy(str(folder), db.scalar(select(func.count(pages.c.revision_id))) or 0, lost)


def _carry_rulings(newer: Ledger, store: Store, policies: PolicyFolder) -> None:
    with newer.reading() as db:
        standing = db.execute(select(revocations).where(revocations.c.lifted_at.is_(None))).all()
        holds = [row._asdict() for row in db.execute(select(legal_holds))]
        hold_record = db.execute(_HOLD_RECORD).all()
        keys: dict[int, set[tuple[str, str]]] = {}
        for key in db.execute(select(revoked_keys)):
            keys.setdefault(key.revocation_id, set()).add((key.site, key.key))
    erasures: list[tuple[list[Target], Signature]] = []
    with store.ledger.writing() as db:
        # Only a recorded lifting ends a hold: the folder named may be older than the backup.
        known = set(db.execute(_HOLD_RECORD))
        for since in (each for each in hold_record if each not in known):
            db.execute(insert(hold_history), since._asdict())
        upsert(db, legal_holds, holds)
        last = {each.subject: each.action for each in db.execute(_HOLD_RECORD)}
        retention.delete_among(db, legal_holds.c.subject, (name for name in last if last[name] == LIFTED))
        survey = Survey(db, store, known_sites(db, policies).values())
        for row in standing:
            target, signature = Target(Extent(row.scope), row.subject), Signature(row.by, row.why, row.at)
            # Its own keys find a page that had another address when the backup was made.
            named = survey.cover(target)
            both = named.keys | keys.get(row.id, set())
            cover = Cover(target, both, survey.reaches(both))
            number = revoke.record(db, survey, cover, signature).revocation
            if row.erased:
                db.execute(update(revocations).where(revocations.c.id == number).values(erased=True))
                earlier = [Target(Extent.PAGE, url) for url in _stored_at(survey, cover) - _stored_at(survey, named)]
                erasures.append(([*([target] if survey.has_content(named) else []), *earlier], signature))
    for targets, signature in erasures:
        if targets:
            erase(store, policies, targets, signature)


def _stored_at(survey: Survey, cover: Cover) -> set[str]:
    return {
        page.url
        for site, reach in cover.reaches.items()
        for page in survey.inventories[site].readings(reach.identities)
    }
