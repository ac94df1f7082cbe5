"""Commands that measure answers against gold sets."""

import typer

commands = typer.Typer()
