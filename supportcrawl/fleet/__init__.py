"""Past one machine: the egg, Scrapyd nodes, published policies, and moving in."""
