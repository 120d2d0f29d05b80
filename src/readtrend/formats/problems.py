"""Collect input problems, so that a user hears of all of them at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from readtrend.errors import InputError


class Problems(list[str]):
    @contextmanager
    def noted(self) -> Iterator[None]:
        """Note the problems that the block raises, and carry on after it."""
        try:
            yield
        except InputError as error:
            self.extend(error.problems)

    def raise_any(self) -> None:
        if self:
            raise InputError(*dict.fromkeys(self))
