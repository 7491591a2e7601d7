"""`emberwatch codec`."""


def command() -> None:
    """Print the payload codec for ChirpStack and The Things Stack."""
    from emberwatch.radio.codec import javascript

    print(javascript(), end="")
