"""`queue-triage collector`."""

import click


@click.command()
def collector() -> None:
    """Print a read-only script that gathers the evidence on a server.

    \b
    queue-triage collector | ssh web1 'cd /var/www/app && sh' > collected.txt
    queue-triage check collected.txt
    """
    from bot.collector import script

    # As bytes, so that Windows adds no carriage returns, which sh cannot read.
    click.echo(script().encode(), nl=False)
