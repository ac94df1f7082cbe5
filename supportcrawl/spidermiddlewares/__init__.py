"""Scrapy middleware for what a spider finds."""
