"""Silencing Pillow's warnings of damaged metadata, but not those of the program that calls us."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

reading = ContextVar("reading", default=False)


class _MatchesWhileReading(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return cls is category or reading.get()


class _WhileReading(Warning, metaclass=_MatchesWhileReading):
    """In a filter, it stands for any warning on a thread that is within `quietly`."""


@contextmanager
def quietly() -> Iterator[None]:
    """Not `catch_warnings`, which changes every thread's filters and may fail to restore them."""
    if not (warnings.filters and warnings.filters[0][2] is _WhileReading):
        warnings.filterwarnings("ignore", category=_WhileReading, module=r"PIL\.")
    token = reading.set(True)
    try:
        yield
    finally:
        reading.reset(token)
