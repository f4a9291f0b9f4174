"""Interrupts a function that hangs, where there is no process to kill."""

from __future__ import annotations

import math
import signal
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

TICK = 0.05
# Nothing else uses it, and by default it is ignored. Unlike an exception, it also ends a wait.
WAKE: Any = getattr(signal, "SIGURG", None)


class Overdue(BaseException):
    """Raised inside a function whose time has run out."""


def interrupt(thread: threading.Thread) -> None:
    import ctypes

    ident = ctypes.c_ulong(thread.ident or 0)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(Overdue))


class Watchdog:
    """Watches the thread that enters it."""

    def __enter__(self) -> Watchdog:
        self.watched = threading.current_thread()
        self.deadline, self.has_fired = math.inf, False
        self.lock, self.is_over = threading.Lock(), threading.Event()
        can_signal = WAKE and self.watched is threading.main_thread()
        self.handler = signal.getsignal(WAKE) if can_signal else None
        if self.handler is not None:
            signal.signal(WAKE, self.on_signal)
        self.thread = threading.Thread(target=self.watch, name="trimcheck watchdog", daemon=True)
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.deadline = math.inf
        self.is_over.set()
        self.thread.join()
        if self.handler is not None:
            signal.signal(WAKE, self.handler)

    def on_signal(self, *_: object) -> None:
        if time.monotonic() > self.deadline:
            raise Overdue

    def watch(self) -> None:
        """Fires again on each tick, since the function may catch anything."""
        while not self.is_over.wait(TICK):
            with self.lock:
                if time.monotonic() <= self.deadline:
                    continue
                self.has_fired = True
                if self.handler is None:
                    interrupt(self.watched)
                else:
                    signal.pthread_kill(self.watched.ident or 0, WAKE)

    def within(self, seconds: float, work: Callable[[], str]) -> str | None:
        """What `work` returns, or None if it took too long."""
        self.has_fired = False
        try:
            self.deadline = time.monotonic() + seconds
            result = work()
            with self.lock:
                self.deadline = math.inf
            return None if self.has_fired else result
        except Overdue:
            return None
        finally:
            self.deadline = math.inf


class EventLoop:
    """Runs awaitables on a thread of its own, since the caller's may be running a loop already."""

    THREAD = "trimcheck event loop"

    def __init__(self) -> None:
        self.running: tuple[AbstractEventLoop, threading.Thread] | None = None

    def start(self) -> tuple[AbstractEventLoop, threading.Thread]:
        import asyncio

        loop = asyncio.new_event_loop()

        def run() -> None:
            with suppress(Overdue):
                loop.run_forever()
                left = asyncio.all_tasks(loop)
                for task in left:
                    task.cancel()
                if left:
                    loop.run_until_complete(asyncio.wait(left, timeout=TICK))
            loop.close()

        thread = threading.Thread(target=run, name=self.THREAD, daemon=True)
        thread.start()
        return loop, thread

    def finish(self, awaitable: Awaitable[Any]) -> Any:
        import asyncio
        from concurrent.futures import wait

        async def outcome() -> tuple[Any, BaseException | None]:
            try:
                return await awaitable, None
            except BaseException as error:  # Some would end the loop.
                return None, error

        self.running = self.running or self.start()
        future = asyncio.run_coroutine_threadsafe(outcome(), self.running[0])
        try:
            while not wait([future], TICK).done:
                pass
        except BaseException:
            self.close()
            raise
        result, error = future.result()
        if error is not None:
            raise error
        return result

    def close(self) -> None:
        if self.running:
            (loop, thread), self.running = self.running, None
            loop.call_soon_threadsafe(loop.stop)
            thread.join(TICK / 2)
            if thread.is_alive():
                interrupt(thread)
