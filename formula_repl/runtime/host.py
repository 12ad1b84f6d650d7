"""What running R code needs of the Python process, which sessions in threads must share."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from typing import TypeVar

Result = TypeVar("Result")

# Room for the deepest expression and call stack that our own limits allow.
_PYTHON_DEPTH = 100_000
# Only the part of a stack that is used takes any memory.
_STACK_BYTES = 2**27
_FRAME_SLOTS = 2**18


class _Settings:
    """The first run to start changes the process's settings, and the last to end restores them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._runs = 0
        self._undo = ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._runs:
                depth = sys.getrecursionlimit()
                self._undo.callback(sys.setrecursionlimit, depth)
                sys.setrecursionlimit(max(depth, _PYTHON_DEPTH))
                # Libraries change the filters for a moment, and in threads restore the wrong ones.
                self._undo.enter_context(warnings.catch_warnings())
            self._runs += 1
        try:
            yield
        finally:
            with self._lock:
                self._runs -= 1
                if not self._runs:
                    self._undo.close()


process_settings = _Settings().held
_stack_size_lock = threading.Lock()


def with_room(work: Callable[[], Result]) -> Result:
    """Run something that may recurse deeply.

    A thread other than the main one may have as little as 512 kB of stack, and Python crashes
    when that runs out. Such a thread waits for one of ours. The main one stays, to hear Ctrl-C.
    """
    current = threading.current_thread()
    if current is threading.main_thread() or isinstance(current, _RoomyThread):
        return _under_large_frame(work)
    results: list[Result] = []
    thread = _RoomyThread(lambda: results.append(_under_large_frame(work)))
    with _stack_size_lock:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
    thread.join()
    if thread.failure is not None:
        raise thread.failure
    return results[0]


class _RoomyThread(threading.Thread):
    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__(target=copy_context().run, args=(work,), name="rx")
        self.failure: BaseException | None = None

    def run(self) -> None:
        try:
            super().run()
        except BaseException as failure:
            self.failure = failure


def _under_large_frame(work: Callable[[], Result]) -> Result:
    return work()


# CPython keeps frames in chunks of 16 kB, and maps and unmaps one whenever a recursion crosses
# an edge. A frame that is just too large for one size of chunk leaves half of the next size free.
_under_large_frame.__code__ = _under_large_frame.__code__.replace(co_stacksize=_FRAME_SLOTS)
