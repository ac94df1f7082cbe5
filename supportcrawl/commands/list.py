import argparse

from scrapy.commands import list as list_command

from supportcrawl.cli.output import explained


class Command(list_command.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        with explained():
            super().run(args, opts)
