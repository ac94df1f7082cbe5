"""Models and the LanceDB table. The index proposes candidates; the ledger decides what is served."""
