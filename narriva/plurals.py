"""Counts in messages. The command line imports this at start-up, so it imports nothing."""


def counted(count: int, noun: str) -> str:
    """Return "1 call" or "1,200 calls", for a noun whose plural ends in s."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
