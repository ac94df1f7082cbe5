"""Scrapy middlewares that every request passes, each redirect hop and retry included."""
