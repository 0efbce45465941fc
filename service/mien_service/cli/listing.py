"""Command groups that list when given nothing else to do."""

import click


class ListingGroup(click.Group):
    """Without a subcommand, it runs `list`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names):
            args = ["list", *args]
        return super().parse_args(ctx, args)
