"""Pages that are handed over rather than crawled: from a help desk's API, or from a folder."""
