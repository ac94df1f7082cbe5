"""The keys of a policy file."""

from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from supportcrawl.policy.floors import Gate
from supportcrawl.policy.querying import Query
from supportcrawl.policy.source import Source
from supportcrawl.policy.values import (
    Address,
    Day,
    DeniedKey,
    DeniedPath,
    Duration,
    Label,
    Lower,
    Many,
    Name,
    Prefix,
    Section,
    Selector,
)
from supportcrawl.records import PUBLIC

STAFF = "staff"
STAFF_CLASSES = ("internal_playbook", "runbook")
BUILT_IN_WINDOWS = {
    "public_help": timedelta(days=30),
    "policy": timedelta(days=14),
    "internal_playbook": timedelta(days=7),
    "architecture": timedelta(days=7),
    "runbook": timedelta(hours=24),
    "api_contract": timedelta(minutes=15),
    "historical": None,
}


class Rule(Section):
    prefix: Prefix
    content_class: Label = Field("public_help", alias="class")
    owner: Name | None = None
    stated_access: Label | None = Field(None, alias="access")
    attributes: dict[Label, Label] = {}
    effective_from: Day | None = None
    effective_to: Day | None = None
    headers: dict[Name, str] = {}
    obey_robots: bool = True
    obey_noindex: bool = True

    @property
    def access(self) -> str:
        return self.stated_access or (STAFF if self.content_class in STAFF_CLASSES else PUBLIC)

    @model_validator(mode="before")
    @classmethod
    def _bare_prefix(cls, value: Any) -> Any:
        return {"prefix": value} if isinstance(value, str) else value

    @field_validator("stated_access", mode="before")
    @classmethod
    def _never_blank(cls, value: Any) -> Any:
        """A label that was left out by mistake must not make the pages public."""
        return "" if value is None else value


class Windows(Section):
    fresh_for: Duration | None = None
    max_age: Duration | None = None
    informational: bool = False
    grace: Duration | None = None


class Network(Section):
    allow_http: bool = False
    allow_private: bool = False
    delay: Duration | None = None
    concurrency: int | None = Field(default=None, ge=1, le=64)
    timeout: Duration = timedelta(seconds=30)
    contact: Name | None = None
    credentials_also_to: Many[Prefix] = ()


class Limits(Section):
    pages: int = Field(default=200_000, ge=1)
    depth: int = Field(default=100, ge=0)
    lookalikes: int = Field(default=1000, ge=1)


class Extraction(Section):
    content: Selector | None = None
    drop: Many[Selector] = ()


class MetaNames(Section):
    owner: Label = "owner"
    status: Label = "status"
    visibility: Label = "visibility"
    revision: Label = "revision"
    effective_from: Label = "effective-from"
    effective_to: Label = "effective-to"


class Retention(Section):
    revisions: Duration = timedelta(days=90)
    quarantined: Duration = timedelta(days=90)
    traces: Duration = timedelta(days=30)


class Events(Section):
    secret: str


class PolicyFile(Section):
    allow: Many[Rule] = Field(min_length=1)
    tenant: Label = "default"
    source: Source | None = None
    start: Many[Address] = ()
    discover: Many[Annotated[Literal["sitemap", "links"], Lower]] = ("sitemap", "links")
    sitemaps: Many[Address] = ()
    crawl_every: Duration = timedelta(hours=1)
    deny: Many[DeniedPath] = ()
    deny_query: Many[DeniedKey] = ()
    headers: dict[Name, str] = {}
    assets: Many[Prefix] = ()
    render: Annotated[Literal["auto", "always", "never"], Lower] = "auto"
    classes: dict[Label, Windows] = {}
    on_owner_change: Annotated[Literal["freeze", "keep"], Lower] = "freeze"
    known_contacts: Many[Name] = ()
    extract: Extraction = Field(default_factory=Extraction)
    meta: MetaNames = Field(default_factory=MetaNames)
    network: Network = Field(default_factory=Network)
    limits: Limits = Field(default_factory=Limits)
    retention: Retention = Field(default_factory=Retention)
    query: Query = Field(default_factory=Query)
    gate: Gate = Field(default_factory=Gate)
    events: Events | None = None

    @field_validator("source", mode="before")
    @classmethod
    def _never_blank(cls, value: Any) -> Any:
        """A source whose lines were lost must not turn into a crawl."""
        return "" if value is None else value
