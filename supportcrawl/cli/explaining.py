"""Commands that explain pages, answers and runs."""

import typer

commands = typer.Typer()
