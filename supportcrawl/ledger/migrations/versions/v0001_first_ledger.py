"""The first ledger."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "alerts",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("posted_at", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("alerts_by_run", "alerts", ["run_id"])
    op.create_table(
        "answers",
        sa.Column("id", Id, nullable=False),
        sa.Column("query_id", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("citations", sa.JSON(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("answers_by_query", "answers", ["query_id"])
    op.create_table(
        "api_keys",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key_hash", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("tenants", sa.JSON(), nullable=False),
        sa.Column("access", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("api_keys_by_hash", "api_keys", ["key_hash"])
    op.create_table(
        "chunks",
        sa.Column("revision_id", Id, autoincrement=False),
        sa.Column("ordinal", sa.Integer(), autoincrement=False),
        sa.Column("chunk_id", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("section", sa.JSON(), nullable=False),
        sa.Column("anchor", sa.Text(), nullable=False),
        sa.Column("offset", sa.Integer(), nullable=False),
        sa.Column("text_hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("revision_id", "ordinal"),
    )
    op.create_index("chunks_by_id", "chunks", ["chunk_id"])
    op.create_index("chunks_by_text", "chunks", ["text_hash"])
    op.create_table(
        "citations",
        sa.Column("query_id", sa.Text(), autoincrement=False),
        sa.Column("rank", sa.Integer(), autoincrement=False),
        sa.Column("chunk_id", sa.Text(), nullable=False),
        sa.Column("revision_id", Id, nullable=False),
        sa.PrimaryKeyConstraint("query_id", "rank"),
    )
    op.create_index("citations_by_revision", "citations", ["revision_id"])
    op.create_table(
        "decisions",
        sa.Column("site", sa.Text(), autoincrement=False),
        sa.Column("url", sa.Text(), autoincrement=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("found_on", sa.Text()),
        sa.Column("redirects", sa.JSON(), nullable=False),
        sa.Column("rule", sa.Text()),
        sa.Column("identity", sa.Text()),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.Column("run_id", Id),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("site", "url"),
    )
    op.create_index("decisions_by_page", "decisions", ["site", "identity"])
    op.create_table(
        "events",
        sa.Column("id", Id, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("suspends", sa.Boolean(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("try_at", sa.Double(), nullable=False),
        sa.Column("settled_at", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("events_by_message", "events", ["site", "message"])
    op.create_index("events_waiting", "events", ["settled_at", "site", "url"])
    op.create_table(
        "history",
        sa.Column("id", Id, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("found_on", sa.Text()),
        sa.Column("redirects", sa.JSON(), nullable=False),
        sa.Column("rule", sa.Text()),
        sa.Column("identity", sa.Text()),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.Column("run_id", Id),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("history_by_url", "history", ["site", "url"])
    op.create_table(
        "hold_history",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "legal_holds",
        sa.Column("site", sa.Text(), autoincrement=False),
        sa.Column("key", sa.Text(), autoincrement=False),
        sa.Column("subject", sa.Text(), autoincrement=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("site", "key", "subject"),
    )
    op.create_table(
        "pages",
        sa.Column("site", sa.Text(), autoincrement=False),
        sa.Column("identity", sa.Text(), autoincrement=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("family", sa.Text()),
        sa.Column("revision_id", Id),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("writer", Id),
        sa.Column("hold", sa.Text()),
        sa.Column("verified_at", sa.Double()),
        sa.Column("modified_at", sa.Double()),
        sa.Column("owner", sa.Text()),
        sa.Column("declared_owner", sa.Text()),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("content_hash", sa.Text()),
        sa.Column("raw_hash", sa.Text()),
        sa.Column("canonical", sa.Text()),
        sa.Column("cohort", sa.Text()),
        sa.Column("repeatable", sa.Text(), nullable=False),
        sa.Column("omitted", sa.Text(), nullable=False),
        sa.Column("pinned_over", sa.Text()),
        sa.PrimaryKeyConstraint("site", "identity"),
    )
    op.create_index("pages_by_family", "pages", ["family"])
    op.create_index("pages_by_revision", "pages", ["revision_id"])
    op.create_table(
        "policies",
        sa.Column("version", sa.Text(), autoincrement=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("version"),
    )
    op.create_table(
        "reviews",
        sa.Column("id", Id, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("approved", sa.Boolean(), nullable=False),
        sa.Column("fingerprints", sa.JSON(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("reviews_by_page", "reviews", ["site", "identity"])
    op.create_table(
        "revisions",
        sa.Column("id", Id, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("source_url", sa.Text(), nullable=False),
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("locale", sa.Text()),
        sa.Column("version", sa.Text()),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("raw_hash", sa.Text(), nullable=False),
        sa.Column("headers", sa.JSON(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("content_class", sa.Text(), nullable=False),
        sa.Column("access", sa.Text(), nullable=False),
        sa.Column("attributes", sa.JSON(), nullable=False),
        sa.Column("owner", sa.Text()),
        sa.Column("effective_from", sa.Date()),
        sa.Column("effective_to", sa.Date()),
        sa.Column("modified_at", sa.Double()),
        sa.Column("fetched_at", sa.Double(), nullable=False),
        sa.Column("indexed_at", sa.Double()),
        sa.Column("retired_at", sa.Double()),
        sa.Column("parser", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("revisions_by_page", "revisions", ["site", "identity"])
    op.create_index("revisions_by_state", "revisions", ["state"])
    op.create_table(
        "revocations",
        sa.Column("id", Id, nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("erased", sa.Boolean(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("lifted_by", sa.Text()),
        sa.Column("lifted_why", sa.Text()),
        sa.Column("lifted_at", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "revoked_keys",
        sa.Column("site", sa.Text(), autoincrement=False),
        sa.Column("key", sa.Text(), autoincrement=False),
        sa.Column("revocation_id", Id, autoincrement=False),
        sa.PrimaryKeyConstraint("site", "key", "revocation_id"),
    )
    op.create_table(
        "runs",
        sa.Column("id", Id, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("policy", sa.Text(), nullable=False),
        sa.Column("parser", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("finished_at", sa.Double()),
        sa.Column("counts", sa.JSON()),
        sa.Column("embedded", sa.Integer()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("runs_by_site", "runs", ["site", "id"])
    op.create_table(
        "sessions",
        sa.Column("token_hash", sa.Text(), autoincrement=False),
        sa.Column("key_id", Id, nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("token_hash"),
    )
    op.create_table(
        "settings",
        sa.Column("name", sa.Text(), autoincrement=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "sources",
        sa.Column("site", sa.Text(), autoincrement=False),
        sa.Column("url", sa.Text(), autoincrement=False),
        sa.Column("raw_hash", sa.Text(), nullable=False),
        sa.Column("headers", sa.JSON(), nullable=False),
        sa.Column("rendered", sa.Boolean(), nullable=False),
        sa.Column("links", sa.LargeBinary(), nullable=False),
        sa.Column("listed_at", sa.Double()),
        sa.Column("confirmed_at", sa.Double(), nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text()),
        sa.PrimaryKeyConstraint("site", "url"),
    )
    op.create_table(
        "traces",
        sa.Column("query_id", sa.Text(), autoincrement=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("detail", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("query_id"),
    )
    op.create_index("traces_by_time", "traces", ["tenant", "at"])
    op.create_table(
        "vectors",
        sa.Column("text_hash", sa.Text(), autoincrement=False),
        sa.Column("model", sa.Text(), autoincrement=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("text_hash", "model"),
    )
