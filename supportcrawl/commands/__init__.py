"""Scrapy commands that report mistakes without a traceback, and failed runs by their exit status."""
