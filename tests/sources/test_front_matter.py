from datetime import date

import pytest

from supportcrawl.extract.document import read
from supportcrawl.policy.admission import refuse
from supportcrawl.records import UnreadableError

URL = "https://docs.harbor.example/a"


def document(head):
    return read(f"{head}\n\nThe gate opens at six.\n".encode(), URL, "text/markdown")


@pytest.mark.parametrize(
    "head",
    [
        "---\n  title: Gates\n  draft: true\n---",
        "---\n \ndraft: true\n---",
        "---\n{draft: true}\n---",
        '{\n\t"draft": true\n}',
        "---yaml\ndraft: true\n---",
        "----\ndraft: true\n----",
        "<!-- Licence -->\n---\ndraft: true\n---",
        "---\ndraft:\xa0true\n---",
        "---\ndraft: true\ndraft: false\n---",
        "---\nDraft: y\ndraft: no\n---",
        "---\npublish: false\n---",
        "---\narchived: true\n---",
        "---\nhidden: true\n---",
        "+++\n[params]\ndraft = true\n+++",
    ],
)
def test_a_file_that_holds_itself_back_is_refused_however_it_is_saved(project, head):
    policy = project.write_policy(allow=[{"prefix": URL}], meta={"status": "stage"})
    found = document(head)
    assert found.text == "The gate opens at six."
    assert refuse(policy, policy.file.allow[0], found, None, None).reason in ("unpublished", "noindex")


@pytest.mark.parametrize("head", ["---\ndraft:true\n---", "---\ntitle: Gates\ndraft: true", "--\nstatus: draft\n--"])
def test_one_that_is_mistyped_is_not_read_as_text(head):
    with pytest.raises(UnreadableError, match="front matter"):
        document(head)


@pytest.mark.parametrize("head", ["---\ndraft:\nhidden: false\npublished: 2025-03-01\n---", "- Check\n  status: up"])
def test_these_hold_nothing_back(head):
    assert {"status", "robots", "visibility"}.isdisjoint(document(head).meta)


@pytest.mark.parametrize("line", ["lastmod: March 1, 2025", "updated: 1.3.2025", "last_update:\n  date: 2025-03-01"])
def test_dates(line):
    assert document(f"---\n{line}\n---").modified_at.date() == date(2025, 3, 1)
