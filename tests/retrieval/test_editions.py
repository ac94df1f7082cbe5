import pytest
from helpdesk import article, html, index_of
from project import rule

from supportcrawl.retrieval.editions import _release_order

EXPORT = "How do I export a report?"
GUIDES = {
    "en": ("Reports", "Export", "Choose Export to save a report as a file.", "Print", "Printing needs a driver."),
    "de": ("Berichte", "Exportieren", "Speichern Sie den Bericht als Datei.", "Drucken", "Drucken braucht Treiber."),
    "pt-br": ("Relatórios", "Exportar", "Salve o relatório como arquivo.", "Imprimir", "Imprimir exige um driver."),
}
UNTRANSLATED = ("ar", "ca", "cs", "da", "el", "fa", "hr", "id", "ko", "nb", "nl", "pl", "ro", "sv", "tr", "vi")


@pytest.fixture(scope="module")
def kb(crawled):
    pages = {"sharing": article("sharing", "After you export a report, you can share the file by a link.")}
    for locale, (title, *parts) in (
        GUIDES | {each: (f"Reports {each}", *GUIDES["en"][1:]) for each in UNTRANSLATED}
    ).items():
        body = '<h2 id="export">{}</h2><p>{}</p><h2 id="print">{}</h2><p>{}</p>'.format(*parts)
        pages[f"{locale}/reports"] = html(title, body, lang=locale)
    for version in ("1.9", "1.10", "2.0-rc1", "next"):
        text = f"In release {version} the upload size limit is set in the admin panel."
        pages[f"{version}/uploads"] = article("upload-limit", text, docusaurus_version=version)
    pages["next/teleport"] = article("teleport", "Teleport moves a workspace abroad.", docusaurus_version="next")
    pages = {slug: page.replace("docusaurus-version", "docusaurus_version") for slug, page in pages.items()}
    site = crawled.site
    site.publish(pages, others=2)
    site["/labs/"] = index_of(["/labs/main/hover"])
    site["/labs/main/hover"] = article(
        "hover", "Hovercraft dock at pier nine.", head='<meta name="docusaurus_version" content="main">'
    )
    return crawled(harbor={"allow": [rule(site), rule(site, "/labs/")]})


def paths(answer):
    return [passage.link.partition("/help/")[2] for passage in answer.passages]


@pytest.mark.parametrize(
    ("locale", "served"),
    [(None, "en"), ("de", "de"), ("de_AT", "de"), ("pt", "pt-br"), ("PT-BR", "pt-br"), ("fi", "en")],
)
def test_one_translation_is_served_in_the_askers_locale_where_there_is_one(kb, locale, served):
    assert sorted(paths(kb.search(EXPORT, locale=locale))) == [f"{served}/reports#export", "sharing"]


def test_without_a_locale_the_questions_language_decides(kb):
    assert paths(kb.search("Bericht als Datei speichern"))[0] == "de/reports#export"


def test_a_match_in_one_language_leads_to_the_same_section_in_another(kb):
    assert paths(kb.search("Does printing need a driver?", locale="de"))[0] == "de/reports#print"


def test_translations_do_not_use_up_the_candidates(kb):
    answer, trace = kb.rehearse(EXPORT, {"candidates": 3})
    assert "sharing" in paths(answer) and "other_translation" in {candidate.fate for candidate in trace.candidates}


@pytest.mark.parametrize(
    ("settings", "version", "served"),
    [
        ({}, None, ["1.10"]),
        ({}, "v1.9", ["1.9"]),
        ({}, "next", ["next"]),
        ({}, "7", []),
        ({"version": "1.9"}, None, ["1.9"]),
        ({"version": "1.9"}, "1.10", ["1.10"]),
    ],
)
def test_the_released_version_is_served_unless_another_is_named(kb, settings, version, served):
    answer, _ = kb.rehearse("Where is the upload size limit set?", settings, version=version)
    assert [passage.version for passage in answer.passages] == served


def test_an_unreleased_page_is_served_only_where_nothing_is_released(kb):
    assert not kb.search("What does Teleport do?").passages
    assert paths(kb.search("What does Teleport do?", version="next")) == ["next/teleport"]
    assert kb.search("Where do hovercraft dock?").passages[0].version == "next"


def test_versions_are_ordered_as_releases():
    ordered = ["next", "3.0b1", "4.0.0-beta.2", "latest", "v1.9", "1.10", "2.x", "stable"]
    assert sorted(set(ordered), key=_release_order) == ordered
