"""The subcommands of `gance`, one module each.

A module's docstring is its summary, `add_options` declares its options, and `run` gets those that were given, so
that each default stands once, in a function's signature.
"""
