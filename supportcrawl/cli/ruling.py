"""Commands that review, revoke and erase pages."""

import typer

commands = typer.Typer()
