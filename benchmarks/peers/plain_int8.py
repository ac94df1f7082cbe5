"""A model as int8 ONNX by the usual recipe: export, `quantize_dynamic`, then one text at a time with no padding."""

from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer


class PlainInt8:
    def __init__(self, name: str, folder: Path, threads: int = 0) -> None:
        """With no `threads`, the runtime spreads each text over every core."""
        if not (folder / "tokenizer.json").exists():
            _export(name, folder)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(folder / "int8.onnx", options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def embed(self, text: str) -> np.ndarray:
        return self._session.run(None, {"tokens": np.array([self._tokenizer.encode(text).ids])})[0][0]


def _export(name: str, folder: Path) -> None:
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from sentence_transformers import SentenceTransformer

    class Encoder(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            options = {"dtype": torch.float32, "attn_implementation": "eager"}
            self.model = SentenceTransformer(name, device="cpu", model_kwargs=options)

        def forward(self, tokens: torch.Tensor) -> torch.Tensor:
            return torch.nn.functional.normalize(self.model({"input_ids": tokens})["sentence_embedding"])

    encoder = Encoder().eval()
    tokenizer = encoder.model.tokenizer.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(encoder.model.max_seq_length)
    sample = torch.tensor([tokenizer.encode("word " * 500).ids])
    folder.mkdir(parents=True, exist_ok=True)
    graph = folder / "int8.onnx"
    torch.onnx.export(
        encoder,
        (sample,),
        graph,
        input_names=["tokens"],
        dynamic_axes={"tokens": {1: "length"}},
        opset_version=17,
        dynamo=False,
    )
    quantize_dynamic(graph, graph, op_types_to_quantize=["MatMul"], per_channel=True)
    tokenizer.save(str(folder / "tokenizer.json"))
