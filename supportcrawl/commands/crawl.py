import argparse

from scrapy.commands import crawl
from scrapy.exceptions import UsageError

from supportcrawl.cli.output import explained
from supportcrawl.cli.summary import show_summary
from supportcrawl.launch import run_spider


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError
        assert self.crawler_process
        with explained():
            summary = run_spider(self.crawler_process, args[0], **opts.spargs)
        show_summary(summary)
        self.exitcode = int(bool(summary.alerts))
