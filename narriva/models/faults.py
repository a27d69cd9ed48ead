"""Faults of a single reply, which a module can work around."""

from narriva.errors import CallFailed


class UnusableReply(Exception):
    """The reply was refused, empty, cut off or malformed. Another attempt may do better."""


class ContextOverflow(CallFailed):
    """The prompt is too long for the model. A module that can send less does so."""
