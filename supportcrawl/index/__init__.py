"""Models and the LanceDB table. The index proposes candidates; the ledger decides what is served."""

import os

# ONNX Runtime reports to its maker by default, and reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
