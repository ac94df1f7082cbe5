"""The shipped policies and gold sets, before and after an edit."""

import pytest
from example_sites import HARBOR_EDIT, PUBLIC_HELP_EDIT
from operator_desk import command, rows


@pytest.mark.parametrize(("gold", "cases"), [("harbor.yaml", 13), ("public-help.csv", 8)])
def test_every_shipped_case_passes_and_means_a_real_page(examples, gold, cases):
    *results, summary = rows("eval", examples.policies / "gold" / gold)
    assert [(each["case"], each["misses"], each["notes"]) for each in results if each["misses"] or each["notes"]] == []
    assert (summary["kind"], summary["cases"], summary["leaks"], summary["stale_answer_rate"]) == (
        "summary",
        cases,
        0,
        0,
    )
    perfect = ("pass_rate", "coverage", "recall", "text_recall", "citation_correctness", "right_refusals")
    assert {name: summary[name] for name in perfect} == dict.fromkeys(perfect, 1)


def test_the_gate_passes_and_makes_no_request(examples):
    for site in examples.sites.values():
        site.seen.clear()
    done = command("gate")
    assert (done.status, done.out.splitlines()[-1]) == (0, "The gate passed."), done.out
    assert "harbor: 10 live pages, 13 citations checked" in done.out
    assert [site.seen for site in examples.sites.values()] == [[], []]


@pytest.mark.parametrize(
    ("name", "edit", "gold"),
    [
        ("harbor", HARBOR_EDIT, "harbor-after-edit.yaml"),
        ("public-help", PUBLIC_HELP_EDIT, "public-help-after-edit.jsonl"),
    ],
)
async def test_the_cases_for_an_edit_pass_only_once_it_is_crawled(examples, name, edit, gold):
    path = examples.policies / "gold" / gold
    examples.sites[name].routes |= edit
    changed, removed, summary = rows("eval", path)
    assert [miss["cause"] for miss in changed["misses"]] == ["stale_answer", "text_missing"]
    assert [miss["cause"] for miss in removed["misses"]] == ["leak"]
    assert (summary["stale_answer_rate"], summary["leaks"]) == (0.5, 1)
    failures = [row["check"] for row in rows("gate", name, "--gold", path, status=1) if row["kind"] == "failure"]
    assert set(failures) == {"stale_answer", "leak", "floor"}

    await examples.crawl(name)
    assert rows("eval", path)[-1]["pass_rate"] == 1
    assert rows("gate", name, "--gold", path)[-1] == {"kind": "summary", "passed": True, "failures": 0}
