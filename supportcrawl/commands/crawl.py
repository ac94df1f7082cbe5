import argparse

from scrapy.commands import crawl
from scrapy.exceptions import UsageError

from supportcrawl.cli.output import explained
from supportcrawl.cli.summary import show_result
from supportcrawl.launch import Result, run_spiders


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError
        assert self.crawler_process
        with explained():
            run_spiders(self.crawler_process, iter([(args[0], opts.spargs)]), self._report)

    def _report(self, result: Result) -> None:
        self.exitcode = show_result(result)
