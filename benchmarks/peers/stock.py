"""LangChain as its tutorials set it up: `python stock.py ORIGIN FOLDER MODEL`."""

import sys

from langchain_huggingface import HuggingFaceEmbeddings
from pipeline import index_site

if __name__ == "__main__":
    origin, folder, model = sys.argv[1:]
    index_site(origin, folder, HuggingFaceEmbeddings(model_name=model))
