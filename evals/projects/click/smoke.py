"""Fails unless the installed click holds the pull request's change."""

import click

click.echo(click.RELEASED_BY)
