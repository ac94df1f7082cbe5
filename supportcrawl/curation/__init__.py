"""Review, revoke, replay, roll back, erase, explain and report."""
