"""The `supportcrawl` command. Each command imports the core when it runs, so that `--help` is quick."""


def main() -> None:
    from supportcrawl.cli.app import app
    from supportcrawl.cli.output import explained

    with explained():
        app(prog_name="supportcrawl")
