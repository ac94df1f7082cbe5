"""`supportcrawl demo`: a small help centre on loopback, and a tour of the product on it."""
