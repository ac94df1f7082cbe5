from supportcrawl.errors import SupportcrawlError
from supportcrawl.reasons import Reason


class SourceError(SupportcrawlError):
    """The source could not be read. What it has not spoken for stays as it is."""

    def __init__(self, message: str, reason: Reason = Reason.SOURCE_FAILED) -> None:
        super().__init__(message)
        self.reason = reason
