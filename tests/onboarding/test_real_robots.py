from pathlib import Path

import pytest

from supportcrawl.policy.robots import Robots

FOLDER = Path(__file__).parents[3] / "shared/data/formats/robots"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="needs the saved robots.txt files beside the checkout")

# host: allowed paths, disallowed paths, delay, number of sitemaps
EXPECTED = {
    "confluence.atlassian.com": ("/doc/a.html /conf715/", "/display/ATLAS/a /display/ATLASX /CONF715/a", 60, 0),
    "docs.gitbook.com": ("/ /guides/a", "/~gitbook/image /%7Egitbook/image", 0, 1),
    "docs.readme.com": ("/main/docs/a /editor", "/edit/a /login?next=a /rdmd/edit/a", 0, 1),
    "help-organizer.peatix.com": (
        "/ /en/support/solutions/articles/1 /helpdesk/attachments/1 /support/1/hits",
        "/helpdesk/tickets /ja-JP/support/search?q=a /support/solutions/articles/1/hit",
        0,
        1,
    ),
    "help.bonfire.com": ("/en/articles/1-a /h/", "/not-found /[helpCenterIdentifier]/a", 1, 0),
    "help.brandkitapp.com": ("/en/articles/1-a", "/admin /admin/users", 0, 1),
    "help.calendly.com": (
        "/hc/en-us/articles/1-A /hc/en-us/requests/new /hc/communities/public/questions/1",
        "/tickets /hc/en-us/requests/1 /hc/de/search?query=a /hc/communities/public/questions",
        0,
        1,
    ),
    "knowledge.hubspot.com": ("/account/a", "/_hcms/preview/a /hs/preferences-center/", 0, 1),
    "pomoc.otomoto.pl": ("/s/article/a /secur/forgotpassword.jsp", "/a/secur/forgotpassword.jsp?b=1", 0, 15),
    "www.gov.uk": ("/ /tax/printing /info", "/tax/print /info/tax", 0, 1),
}


def test_every_saved_file_has_an_expectation():
    assert {path.stem for path in FOLDER.glob("*.txt")} == EXPECTED.keys()


@pytest.mark.parametrize("host", EXPECTED)
def test_a_real_robots_txt_is_read_as_written(host):
    allowed, disallowed, delay, sitemaps = EXPECTED[host]
    robots = Robots((FOLDER / f"{host}.txt").read_bytes())
    paths = f"{allowed} {disallowed}".split()
    assert [path for path in paths if robots.allows(f"https://{host}{path}")] == allowed.split()
    assert (robots.delay, len(robots.sitemaps)) == (delay, sitemaps)
