"""Export a sentence-transformers model to int8 ONNX. Runs as a process of its own, which takes torch's memory away."""

import sys
from pathlib import Path
from typing import Any

from supportcrawl.index.embedders import GRAPH_FILE, Reader


def export(name: str, folder: Path) -> None:
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from sentence_transformers import SentenceTransformer

    class Pooled(torch.nn.Module):
        def __init__(self, model: Any) -> None:
            super().__init__()
            self.model = model

        def forward(self, tokens: Any) -> Any:
            return self.model({"input_ids": tokens})["sentence_embedding"]

    model = SentenceTransformer(
        name, device="cpu", model_kwargs={"dtype": torch.float32, "attn_implementation": "eager"}
    )
    reader = Reader.of(model, name)
    reader.save(folder)
    graph = folder / GRAPH_FILE
    sample = torch.tensor(reader.windows("", "How do I reset my password?"))
    torch.onnx.export(
        Pooled(model).eval(),
        (sample,),
        graph,
        input_names=["tokens"],
        dynamic_axes={"tokens": {1: "length"}},
        opset_version=17,
        dynamo=False,
    )
    quantize_dynamic(graph, graph, per_channel=True, op_types_to_quantize=["MatMul"])


if __name__ == "__main__":
    export(sys.argv[1], Path(sys.argv[2]))
