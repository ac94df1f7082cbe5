"""The time of a search on a crawled data folder, beside LangChain's on the same chunks, and of the index at scale.

usage: retrieval.py QUESTIONS.jsonl [--peer-python PYTHON] [--rows N]    (each line has a "question")

SUPPORTCRAWL_DATA and SUPPORTCRAWL_POLICIES name the folders. The searches store their traces, as any search does.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

SHARES = {"broad": 0.898, "tenth": 0.1, "narrow": 0.002}  # of the rows, by tenant
NEAREST = 48


def timed(search: Callable[[Any], object], questions: Sequence[Any]) -> dict[str, float]:
    search(questions[0])
    waits, started = [], time.process_time()
    for question in questions:
        asked = time.perf_counter()
        search(question)
        waits.append(time.perf_counter() - asked)
    seconds = (*np.percentile(waits, [50, 95]), (time.process_time() - started) / len(questions))
    return {name: round(1000 * each, 1) for name, each in zip(("p50_ms", "p95_ms", "cpu_ms"), seconds, strict=True)}


def open_rows(index: str, table: str) -> Any:
    import lancedb

    return lancedb.connect(index).open_table(table).to_arrow()


def peer(index: str, table: str, model: str, questions: list[str]) -> dict[str, float]:
    """Its stock search: by vector alone, with no filter."""
    import lancedb
    from langchain_community.vectorstores import LanceDB
    from langchain_huggingface import HuggingFaceEmbeddings

    rows = open_rows(Path(index), table).select(["vector", "text", "chunk_id"]).rename_columns(["vector", "text", "id"])
    with tempfile.TemporaryDirectory() as folder:
        lancedb.connect(folder).create_table("vectorstore", rows)
        store = LanceDB(uri=folder, embedding=HuggingFaceEmbeddings(model_name=model), mode="append")
        return timed(lambda question: store.similarity_search(question, k=5), questions)


def at_scale(rows: Any, model: str, size: int, questions: list[str]) -> Iterator[dict[str, object]]:
    """Both legs on a table of `size` rows, each a real chunk whose vector is mixed with another's."""
    from supportcrawl.index.filters import Filter
    from supportcrawl.index.models import load_model
    from supportcrawl.index.table import ChunkTable
    from supportcrawl.index.terms import terms_of

    random, embedder = np.random.default_rng(0), load_model(model)
    real, terms = np.stack(rows["vector"].to_numpy()), rows["terms"].to_pylist()
    own, other = random.integers(len(real), size=(2, size))
    vectors, tenants = real[own] + real[other] / 2, random.choice(list(SHARES), size, p=list(SHARES.values()))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    asked = [(embedder.embed_question(question), terms_of(question)) for question in questions]
    shared = {"site": "s", "access": "public", "attributes": "", "content_class": "public_help"}
    with tempfile.TemporaryDirectory() as folder:
        table = ChunkTable(Path(folder), "chunks", create_with_dimensions=embedder.dimensions)
        for batch in np.array_split(np.arange(size), size // 20_000 + 1):
            table.add(
                [
                    {"revision_id": n, "tenant": tenants[n], "terms": terms[own[n]], "vector": vectors[n].tobytes()}
                    | {"effective_from": date.min, "effective_to": date.max, **shared}
                    for n in batch.tolist()
                ]
            )
        table.optimize()

        def measure(tenant: str) -> dict[str, object]:
            where, passing = Filter(tenant, ["public"], [""], date.today(), ["s"]), np.flatnonzero(tenants == tenant)
            found: list[set[int]] = []

            def search(question: tuple[Any, list[str]]) -> None:
                vector, words = question
                found.append({hit.revision_id for hit in table.nearest(vector, where, NEAREST, table.count(where))})
                table.matching(words, vector, where, NEAREST)

            times = timed(search, asked)
            exact = passing[np.argsort(-np.stack([vector for vector, _ in asked]) @ vectors[passing].T)[:, :NEAREST]]
            recall = np.mean(
                [len(hits.intersection(best)) / len(best) for hits, best in zip(found[1:], exact, strict=True)]
            )
            return {"rows": size, "passing": len(passing), "recall": round(recall, 3), **times}

        yield from map(measure, SHARES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--peer-python", help="an interpreter with the packages of peers/requirements.txt")
    parser.add_argument("--rows", type=int, help="also time the index alone, grown to this many rows")
    parser.add_argument("--as-peer", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    questions = [json.loads(line)["question"] for line in args.questions.read_bytes().splitlines() if line.strip()]
    if args.as_peer:
        index, table, model = args.as_peer
        print(json.dumps({"search": "langchain", **peer(index, table, model, questions)}))
        return
    from supportcrawl import KnowledgeBase
    from supportcrawl.locations import data_folder
    from supportcrawl.store import Store

    store = Store(data_folder())
    if not (entry := store.index_entry()):
        parser.error(f"nothing has been crawled into {store.folder}")
    print(json.dumps({"search": "supportcrawl", **timed(KnowledgeBase().search, questions)}), flush=True)
    if args.peer_python:
        command = [
            args.peer_python,
            __file__,
            args.questions,
            "--as-peer",
            str(store.index_files),
            entry.table,
            entry.model,
        ]
        subprocess.run(command, check=True)
    if args.rows:
        for line in at_scale(open_rows(str(store.index_files), entry.table), entry.model, args.rows, questions):
            print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
