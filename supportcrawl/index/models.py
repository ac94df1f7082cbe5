"""Name a model and load it: from its export in the user's cache on a CPU, through sentence-transformers on a GPU."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from supportcrawl.errors import ModelError
from supportcrawl.index.embedders import Embedder, OnnxEmbedder

__all__ = ["DEFAULT_MODEL", "Embedder", "load_model", "model_id"]

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def model_id(name: str) -> str:
    """The one name under which an index and the vector cache know this model."""
    if Path(name).is_dir():
        return str(Path(name).resolve())
    return name if "/" in name else f"sentence-transformers/{name}"


def load_model(name: str) -> Embedder:
    identity = model_id(name)
    cache = Path(os.environ.get("SUPPORTCRAWL_CACHE") or user_cache_path("supportcrawl")) / "models"
    entry = cache / (re.sub(r"\W", "-", identity)[-40:] + hashlib.sha256(identity.encode()).hexdigest()[:12])
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{entry}.lock"):
        if not entry.exists():
            staging = tempfile.mkdtemp(dir=cache)
            done = subprocess.run(
                [sys.executable, "-m", "supportcrawl.index.export", identity, staging], capture_output=True, text=True
            )
            if done.returncode:
                raise ModelError(f"Cannot load the model {identity}: {done.stderr.splitlines()[-1]}")
            Path(staging).rename(entry)
    return OnnxEmbedder(entry)
