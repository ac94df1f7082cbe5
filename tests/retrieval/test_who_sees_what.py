"""Pages that all answer one question, each for other askers, and policies edited after the crawl."""

from dataclasses import dataclass
from datetime import date
from itertools import product

import pytest
from helpdesk import article, index_of
from hypothesis import given, settings
from hypothesis import strategies as st
from project import rule

from supportcrawl.records import now

QUESTION = "When does the swimming pool close?"
TENANTS = ("harbor", "o'summit")
LABELS = ("public", "staff", "board")
ATTRIBUTES = ({}, {"building": "north"}, {"building": "south"}, {"building": "north", "floor": "2"})
PERIODS = ((None, None), (date(2020, 1, 1), date(2020, 12, 31)), (date(2021, 1, 1), None), (date(2099, 1, 1), None))
DAYS = [date(2019, 12, 31), date(2020, 1, 1), date(2020, 12, 31), date(2021, 1, 1), date(2099, 1, 1)]
EVERYTHING = {"candidates": 200, "reranked": 200, "passages": 50}


@dataclass
class Page:
    name: str
    tenant: str
    label: str
    attributes: dict
    period: tuple

    def rule(self, site):
        days = {key: str(day) for key, day in zip(("effective_from", "effective_to"), self.period, strict=True) if day}
        return rule(site, f"/{self.name}/", access=self.label, attributes=self.attributes, **days)

    def is_for(self, tenant, access, attributes, as_of):
        first, last = self.period
        return (
            tenant == self.tenant
            and self.label in {"public", *access}
            and self.attributes.items() <= attributes.items()
            and (first or date.min) <= (as_of or now().date()) <= (last or date.max)
        )


PAGES = [Page(f"zone{n:03}", *terms) for n, terms in enumerate(product(TENANTS, LABELS, ATTRIBUTES, PERIODS))]
askers = st.fixed_dictionaries(
    {
        "tenant": st.sampled_from([*TENANTS * 3, "nobody", "harbor' OR '1'='1"]),
        "access": st.lists(st.sampled_from([*LABELS, "staff,board", "x') OR ('1'='1", "%", "staff\\"]), max_size=3),
        "attributes": st.sampled_from(
            [*ATTRIBUTES, {"floor": "2"}, {"building": "north\nfloor\t2"}, {"building": "south", "floor": "2"}]
        ),
        "as_of": st.none() | st.sampled_from(DAYS) | st.dates(),
    }
)


def policies(site, pages, **keys):
    return {
        f"site{number}": {"tenant": tenant, "allow": [p.rule(site) for p in pages if p.tenant == tenant], **keys}
        for number, tenant in enumerate(TENANTS)
    }


@pytest.fixture(scope="module")
def kb(crawled):
    for page in PAGES:
        crawled.site[f"/{page.name}/"] = index_of([f"/{page.name}/pool"])
        crawled.site[f"/{page.name}/pool"] = article("pool", f"The swimming pool closes at dusk in {page.name}.")
    return crawled(**policies(crawled.site, PAGES))


def rewrite(crawled, pages, **keys):
    for name, policy in policies(crawled.site, pages, **keys).items():
        crawled.project.write_policy(name, **policy)


def named_in(*values):
    text = repr(values)
    return {page.name for page in PAGES if page.name in text}


def open_to(asker, pages=PAGES):
    return {page.name for page in pages if page.is_for(**asker)}


@settings(max_examples=80)
@given(asker=askers)
def test_an_asker_gets_every_page_that_is_theirs_and_no_other(kb, asker):
    answer, trace = kb.rehearse(QUESTION, EVERYTHING, **asker)
    assert named_in(answer) == named_in(trace) == open_to(asker)
    assert trace.counts["searched"] == len(open_to(asker))  # filtered before ranking


def test_links_to_stale_pages_and_stored_traces_obey_the_same_filters(kb, crawled):
    @settings(max_examples=40)
    @given(asker=askers)
    def check(asker):
        answer = kb.search(QUESTION, **asker)
        assert answer.status == ("review_required" if open_to(asker) else "no_source") and not answer.passages
        assert named_in(answer, kb.trace(answer.query_id)) <= open_to(asker)

    rewrite(crawled, PAGES, classes={"public_help": {"fresh_for": "0.001s"}})
    check()
    rewrite(crawled, PAGES)


def test_an_edited_policy_narrows_at_once_and_widens_only_after_a_crawl(kb, crawled):
    @settings(max_examples=40)
    @given(asker=askers)
    def check(asker):
        assert named_in(kb.rehearse(QUESTION, EVERYTHING, **asker)) == open_to(asker) & open_to(asker, edited)

    terms = list(product(LABELS, ATTRIBUTES[:2], PERIODS[:3]))
    edited = [Page(page.name, page.tenant, *terms[n * 7 % len(terms)]) for n, page in enumerate(PAGES) if n % 5]
    rewrite(crawled, edited)
    check()
    rewrite(crawled, PAGES)


def test_pages_that_the_policy_has_dropped_crowd_out_nothing(kb, crawled):
    asker = {"tenant": "harbor", "access": LABELS, "attributes": ATTRIBUTES[3], "as_of": None}
    weakest = kb.rehearse(QUESTION, EVERYTHING, **asker)[0].passages[-1]
    rewrite(crawled, [page for page in PAGES if page.name in weakest.url or page.tenant != "harbor"])
    answer, trace = kb.rehearse(QUESTION, {"candidates": 1}, **asker)
    rewrite(crawled, PAGES)
    assert [passage.url for passage in answer.passages] == [weakest.url] and trace.dropped["policy"] > 2
