"""Load policies, and give verdicts on URLs and on documents. Nothing here does I/O after loading."""
