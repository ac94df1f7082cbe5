"""A PDF to a document whose blocks name their page."""

from supportcrawl.reasons import Reason
from supportcrawl.records import Block, BlockType, Document, Kind, UnreadableError


def read_pdf(body: bytes) -> Document:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(body) as pdf:
            texts = [" ".join(page.get_textpage().get_text_bounded().split()) for page in pdf]
    except pypdfium2.PdfiumError as error:
        raise UnreadableError(Reason.UNREADABLE, str(error)) from error
    blocks = tuple(Block(BlockType.PARAGRAPH, text, anchor=f"page={n}") for n, text in enumerate(texts, 1) if text)
    if not blocks:
        raise UnreadableError(Reason.NO_TEXT, "the PDF has no text")
    return Document(Kind.ARTICLE, blocks=blocks)
