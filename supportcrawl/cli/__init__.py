"""The `supportcrawl` command. Each command imports the core when it runs, so that `--help` is quick."""

import gc


def main() -> None:
    # Imports make many objects that live on, and by default Python looks through them all again and again.
    gc.set_threshold(50_000)
    from supportcrawl.cli.app import app
    from supportcrawl.cli.output import explained

    with explained():
        app(prog_name="supportcrawl")
