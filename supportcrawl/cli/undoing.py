"""Commands that replay, roll back, rebuild and repair."""

import typer

commands = typer.Typer()
