"""Renders pages that need JavaScript. Every request that the browser makes passes the gate."""
