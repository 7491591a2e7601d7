"""Each module here is a command of its name, with a `command` function (or a Typer group).

They import their work inside that function, so that `--help` is quick and needs no extra.
"""
