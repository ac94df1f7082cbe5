"""Gold sets and the release gate."""
