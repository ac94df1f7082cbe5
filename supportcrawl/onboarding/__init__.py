"""Look at a new site, write its policy, and check policies."""
