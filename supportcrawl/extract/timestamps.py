"""Dates that programs wrote: a sitemap's `lastmod`, a date in front matter."""

from datetime import UTC, datetime

from dateutil.parser import isoparse


def read_timestamp(text: str) -> datetime | None:
    """An ISO 8601 date or time in UTC, which is also assumed where it names no zone. None for anything else."""
    try:
        moment: datetime = isoparse(text.strip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
