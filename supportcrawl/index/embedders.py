"""Texts to unit vectors. The two runtimes share the reading of a text, so they give the same vectors."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from tokenizers import Tokenizer

Vectors = NDArray[np.float32]

GRAPH_FILE = "model.onnx"
# Attention's memory grows with the square of the window, and no chunk needs more.
MAX_WINDOW = 1024
_SURROGATE = re.compile("[\ud800-\udfff]")
# The e5 family was trained with prefixes that its configuration does not state.
_E5 = re.compile(r"(^|[-_])e5[-_](small|base|large)(?!.*instruct)", re.IGNORECASE)


@dataclass(frozen=True)
class Reader:
    """How one model reads: its tokenizer, its prompts, and how many tokens it sees at once."""

    tokenizer: "Tokenizer"
    window: int
    question_prompt: str
    passage_prompt: str
    opening: list[int]
    closing: list[int]

    @classmethod
    def of(cls, model: Any, name: str) -> Self:
        """Take it from a loaded SentenceTransformer."""
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
        tokenizer.no_padding()
        tokenizer.no_truncation()
        sample = tokenizer.encode("a")
        own = [place for place, sequence in enumerate(sample.sequence_ids) if sequence is not None]
        prompts = {key: prompt for key, prompt in model.prompts.items() if prompt}
        if not prompts and _E5.search(Path(name).name):
            prompts = {"query": "query: ", "passage": "passage: "}
        return cls(
            tokenizer,
            window=min(model.max_seq_length, MAX_WINDOW),
            question_prompt=prompts.get("query", ""),
            passage_prompt=next((prompts[key] for key in ("document", "passage", "corpus") if key in prompts), ""),
            opening=sample.ids[: own[0]],
            closing=sample.ids[own[-1] + 1 :],
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        from tokenizers import Tokenizer

        return cls(
            Tokenizer.from_file(str(folder / "tokenizer.json")), **json.loads((folder / "reader.json").read_bytes())
        )

    def save(self, folder: Path) -> None:
        settings = dict(vars(self))
        settings.pop("tokenizer").save(str(folder / "tokenizer.json"), pretty=False)
        (folder / "reader.json").write_text(json.dumps(settings))

    def windows(self, prompt: str, text: str) -> list[list[int]]:
        """The whole text in the fewest windows, of even length, each with the prompt in front."""
        room = self.window - len(self.opening) - len(self.closing)
        tokens = self._tokens(prompt + text)
        if len(tokens) <= room:
            return [self.opening + tokens + self.closing]
        lead = self._tokens(prompt.rstrip())
        body = tokens[len(lead) :]
        count = -(-len(body) // (room - len(lead)))
        return [self.opening + lead + part.tolist() + self.closing for part in np.array_split(body, count)]

    def _tokens(self, text: str) -> list[int]:
        # The batch call is the one that releases the GIL.
        [encoding] = self.tokenizer.encode_batch_fast([_SURROGATE.sub("\ufffd", text)], add_special_tokens=False)
        return list(encoding.ids)


class Embedder(ABC):
    """Call it from `workers` threads at once, with `batch_size` texts a call."""

    dimensions: int
    workers: int
    batch_size: int
    reader: Reader

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed(self.reader.passage_prompt, texts)

    def embed_question(self, text: str) -> Vectors:
        vector: Vectors = self._embed(self.reader.question_prompt, [text])[0]
        return vector

    def _embed(self, prompt: str, texts: Sequence[str]) -> Vectors:
        pooled = np.zeros((len(texts), self.dimensions), np.float32)
        owned = [(row, window) for row, text in enumerate(texts) for window in self.reader.windows(prompt, text)]
        if owned:
            vectors = _unit(self._run([window for _, window in owned]))
            for (row, window), vector in zip(owned, vectors, strict=True):
                pooled[row] += len(window) * vector
        return _unit(pooled)

    @abstractmethod
    def _run(self, windows: list[list[int]]) -> Vectors:
        """One vector for each window of tokens."""


class OnnxEmbedder(Embedder):
    """An exported model on the CPU: one thread and one window a run, so nothing is padded or shares a scale."""

    batch_size = 8

    def __init__(self, folder: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(folder / GRAPH_FILE, options, providers=["CPUExecutionProvider"])
        self.reader = Reader.load(folder)
        self.dimensions = self._run(self.reader.windows("", "a")).shape[1]
        self.workers = len(os.sched_getaffinity(0))

    def _run(self, windows: list[list[int]]) -> Vectors:
        return np.concatenate([self._session.run(None, {"tokens": np.array([ids], np.int64)})[0] for ids in windows])


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-12))
    return unit
