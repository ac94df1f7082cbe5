"""Commands that add and check a site."""

import typer

commands = typer.Typer()
