"""The manual agrees with the code."""

import re
from pathlib import Path

import pytest
import typer

from supportcrawl.cli.app import app
from supportcrawl.policy import schema
from supportcrawl.reasons import Reason

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}


def test_every_reason_code_is_listed_with_its_meaning_and_remedy():
    rows = re.findall(r"^\| `(\w+)` \| (.*) \| (.*) \|$", PAGES[ROOT / "docs" / "reasons.md"], re.MULTILINE)
    assert rows == [(reason.value, reason.meaning, reason.remedy or "None needed.") for reason in Reason]


@pytest.mark.parametrize("section", ["PolicyFile", "Rule", "Windows", "Network", "Limits", "Extraction", "MetaNames"])
def test_every_policy_key_is_described(section):
    keys = {field.alias or name for name, field in getattr(schema, section).model_fields.items()}
    assert {key for key in keys if f"`{key}`" not in PAGES[ROOT / "docs" / "policies.md"]} == set()


def test_every_command_is_in_the_readme():
    commands = typer.main.get_command(app).commands
    assert [name for name in commands if not re.search(rf"`{name}\b", PAGES[ROOT / "README.md"])] == []


def test_every_link_between_pages_leads_somewhere():
    for path, text in PAGES.items():
        for target, fragment in re.findall(r"\]\(([\w./-]+\.md)(?:#([\w-]+))?\)", text):
            headings = re.findall(r"^#+ (.*)", (path.parent / target).read_text(), re.MULTILINE)
            assert not fragment or fragment in (re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings)
