import pytest

from supportcrawl.extract.chunks import chunk
from supportcrawl.extract.document import read
from supportcrawl.extract.pdf_lines import MAX_PAGES
from supportcrawl.reasons import Reason
from supportcrawl.records import UnreadableError

WIDE = "Residents may keep two pets in a flat, provided that each one is registered"


def pdf(*pages, title="", trailer="", turn=""):
    """Each page is a list of (height on the page, font size, text)."""
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>",
        f"<</Title({title})>>",
    ]
    for lines in pages:
        stream = turn + "\n".join(f"BT /F 1 Tf {size} 0 0 {size} 60 {y} Tm ({text}) Tj ET" for y, size, text in lines)
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{n} 0 obj {content} endobj\n" for n, content in enumerate(objects, 1))
    return f"%PDF-1.7\n{body}trailer <</Root 1 0 R/Info 4 0 R{trailer}>>\n%%EOF".encode()


def test_paragraphs_headings_and_pages():
    first = [(740, 20, "House rules"), (700, 14, "Pets"), (680, 10, WIDE), (668, 10, "with the office.")]
    second = [(700, 10, f"{WIDE} and vac-"), (688, 10, "cinated."), (660, 10, "1. Apply"), (648, 10, "2. Pay")]
    document = read(pdf([*first, (640, 10, "Fish are free.")], second), None, "application/octet-stream")
    assert document.title == "House rules"
    assert [(piece.text, piece.section, piece.anchor) for piece in chunk(document)] == [
        (f"{WIDE} with the office.\n\nFish are free.", ("Pets",), "page=1"),
        (f"{WIDE} and vaccinated.\n\n1. Apply\n\n2. Pay", ("Pets",), "page=2"),
    ]


def test_a_cover_heads_no_section():
    cover, chapter = [(600, 30, "House rules"), (500, 20, "The office")], [(700, 14, "Pets"), (680, 10, WIDE)]
    document = read(pdf(cover, [], chapter), None)
    assert document.title == "House rules"
    assert [(piece.section, piece.anchor) for piece in chunk(document)] == [((), "page=1"), (("Pets",), "page=3")]


def test_short_lines_keep_their_breaks():
    lines = [(700, 10, WIDE), (688, 10, "Cat 20"), (676, 10, "Dog 40"), (664, 10, f"{WIDE}.")]
    assert read(pdf(lines), None).text == f"{WIDE} Cat 20\nDog 40\n{WIDE}."


def test_a_landscape_page_is_read_along_its_lines():
    body = pdf([(500, 10, WIDE), (488, 10, "with the office."), (460, 10, "Fish are free.")], turn="0 1 -1 0 595 0 cm ")
    assert read(body, None).text == f"{WIDE} with the office.\n\nFish are free."


def test_a_figure_at_the_foot_of_a_page_is_not_a_page_number():
    assert read(pdf([(74, 10, "The fees are:"), (62, 10, "$1"), (50, 10, "40")]), None).text.split()[-2:] == [
        "$1",
        "40",
    ]


def test_a_running_footer_is_kept_once_and_page_numbers_go():
    pages = [
        [(800, 10, f"The fee is {7 * n} dollars."), (50, 10, f"Valid from May, page {n} of 4"), (20, 10, f"- {n} -")]
        for n in range(1, 5)
    ]
    text = read(pdf(*pages), None).text
    assert (text.count("The fee is"), text.count("Valid from May"), text.count("-")) == (4, 1, 0)


@pytest.mark.parametrize(
    ("stated", "title"), [("Pet policy", "Pet policy"), ("Microsoft Word - v2", "pet rules"), ("a.docx", "pet rules")]
)
def test_a_stated_title_is_used_unless_a_program_made_it_up(stated, title):
    assert read(pdf([(700, 10, WIDE)], title=stated), "https://help.example/pet%20rules.pdf").title == title


LOCKED = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"
REFUSED = {
    "scan": (lambda: pdf([], []), Reason.NO_TEXT),
    "cut off": (lambda: pdf([(700, 10, WIDE)])[:200], Reason.UNREADABLE),
    "not a PDF": (lambda: b"oops", Reason.UNREADABLE),
    "encrypted": (lambda: pdf([(700, 10, WIDE)], trailer=LOCKED), Reason.UNREADABLE),
    "too many pages": (lambda: pdf(*[[]] * (MAX_PAGES + 1)), Reason.TOO_LARGE),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals(case):
    body, reason = REFUSED[case]
    with pytest.raises(UnreadableError) as refusal:
        read(body(), None, "application/pdf")
    assert refusal.value.reason is reason
