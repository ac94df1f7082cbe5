"""Why a URL was admitted or left out: each code, what it means, and what to do about it."""

from enum import StrEnum
from typing import Self


class Reason(StrEnum):
    meaning: str
    remedy: str

    def __new__(cls, code: str, meaning: str = "", remedy: str = "None needed.") -> Self:
        member = str.__new__(cls, code)
        member._value_, member.meaning, member.remedy = code, meaning, remedy
        return member

    # Admitted
    NEW = "new", "a new page"
    CHANGED = "changed", "the page changed, and the new revision replaced the old"
    NOT_MODIFIED = "not_modified", "the site confirmed the stored revision"

    # Bytes that cannot be read
    UNSUPPORTED_TYPE = "unsupported_type", "not HTML, PDF, Markdown or plain text"
    NO_TEXT = "no_text", "the page or PDF has no text", "Publish a version with text; scans are not read."
    UNREADABLE = "unreadable", "the body is damaged or encrypted", "Repair the file at its source."
    TOO_LARGE = "too_large", "past the size limit", "Split the file, or deny it."
    TOO_DEEP = "too_deep", "markup nested past the limit", "Repair the page's markup, or deny it."

    # Doubts that a person settles
    PERSONAL_DATA = "personal_data", "may hold a private person's details", "Remove them, or approve the page."
    FINANCIAL_DATA = "financial_data", "may hold a real card or bank number", "Remove it, or approve the page."
    IDENTITY_NUMBER = "identity_number", "may hold an identity number", "Remove it, or approve the page."
    SECRET = "secret", "may hold a key, token or password", "Remove and rotate it, or approve the page."
    BOT_INSTRUCTIONS = "bot_instructions", "may hold instructions to the bot", "Remove them, or approve the page."
