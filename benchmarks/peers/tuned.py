"""LangChain with trafilatura for the text and the model as int8 ONNX: `python tuned.py ORIGIN FOLDER MODEL`."""

import sys
from pathlib import Path
from urllib.parse import quote

import trafilatura
from langchain_core.embeddings import Embeddings
from pipeline import index_site
from plain_int8 import PlainInt8


class Int8Embeddings(Embeddings):
    def __init__(self, name: str) -> None:
        self._model = PlainInt8(name, Path(sys.prefix) / "models" / quote(name, safe=""))

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text: str) -> list[float]:
        return self._model.embed(text).tolist()


if __name__ == "__main__":
    origin, folder, model = sys.argv[1:]
    index_site(
        origin, folder, Int8Embeddings(model), parsing_function=lambda page: trafilatura.extract(str(page)) or ""
    )
