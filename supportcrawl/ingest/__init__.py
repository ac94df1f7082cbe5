"""The steps from a fetched page to a live revision. Each pipeline calls one; replay and approval call them all."""
