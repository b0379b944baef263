"""This process's children: one for each thread that codes at the same time, up to a limit."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .child import Child

# Each child takes memory, and every worker of a cluster has a pool of its own.
MOST_BY_DEFAULT = 4


def most_children() -> int:
    """The limit that FEWBITS_PROCESSES sets, or else one child for each core, up to a few."""
    given = os.environ.get("FEWBITS_PROCESSES")
    if not given:
        return min(os.cpu_count() or 1, MOST_BY_DEFAULT)
    if not given.isdecimal() or int(given) < 1:
        cause = f"FEWBITS_PROCESSES must be a whole number, 1 or more, not {given!r}"
        raise ValueError(f"Cannot run the fewbits codec: {cause}")
    return int(given)


class Pool:
    """Children start when they are first needed, and live as long as this process."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._children: list[Child] = []
        self._idle: list[Child] = []

    @contextmanager
    def borrow(self) -> Iterator[Child]:
        """A child for this thread alone. After an exception it may be mid-message, so it goes."""
        with self._changed:
            self._changed.wait_for(lambda: self._idle or len(self._children) < most_children())
            if self._idle:
                child = self._idle.pop()
            else:
                self._children.append(child := Child())
        try:
            yield child
        except BaseException:
            with self._changed:
                # What killed one may be killing others, and one report of it is enough.
                self._drop([child, *self._idle])
            raise
        with self._changed:
            self._idle.append(child)
            self._changed.notify()

    def close(self) -> None:
        """Ends every child."""
        with self._changed:
            self._drop(self._children)

    def before_fork(self) -> None:
        """Keeps the fork from inheriting the pipes of a child that is not listed yet."""
        self._changed.acquire()

    def after_fork_in_parent(self) -> None:
        self._changed.release()

    def after_fork_in_fork(self) -> None:
        """The children are the parent's, and would outlive it if the fork held their pipes."""
        self._changed = threading.Condition()
        self.close()

    def _drop(self, children: list[Child]) -> None:
        self._children = [child for child in self._children if child not in children]
        self._idle = [child for child in self._idle if child not in children]
        for child in children:
            child.close()
        self._changed.notify_all()


pool = Pool()
atexit.register(pool.close)
if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(
        before=pool.before_fork,
        after_in_parent=pool.after_fork_in_parent,
        after_in_child=pool.after_fork_in_fork,
    )
