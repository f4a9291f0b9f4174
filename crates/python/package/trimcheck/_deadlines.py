"""Interrupts a function that hangs, where there is no process to kill."""

from __future__ import annotations

import atexit
import math
import os
import signal
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

# By process, as a child must not use its parent's.
IDLE: dict[int, list[AbstractEventLoop]] = {}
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


def take_loop() -> AbstractEventLoop:
    """Runs share a loop, since an SDK's connections may outlive one and be bound to its loop."""
    import asyncio

    with suppress(KeyError, IndexError):
        return IDLE[os.getpid()].pop()
    loop = asyncio.new_event_loop()
    atexit.register(lambda: loop.is_running() or loop.close())
    return loop


class EventLoop:
    """Runs awaitables: in the caller's loop if that is lent, and else in one of its own."""

    THREAD = "trimcheck event loop"

    def __init__(self, lent: AbstractEventLoop | None) -> None:
        self.lent = lent
        self.own: AbstractEventLoop | None = None
        self.apart: tuple[threading.Thread, threading.Event] | None = None

    def finish(self, awaitable: Awaitable[Any]) -> Any:
        import asyncio

        async def outcome() -> tuple[Any, BaseException | None]:
            try:
                return await awaitable, None
            except BaseException as error:  # Some would end the loop.
                return None, error

        future: Any
        if loop := self.lent:
            future = asyncio.run_coroutine_threadsafe(outcome(), loop)
        else:
            loop = self.own = self.own or take_loop()
            future = loop.create_task(outcome())
        try:
            # In short spells, between which an exception from another thread can arrive.
            while not future.done():
                self.wait_a_little(future)
        except BaseException:
            loop.call_soon_threadsafe(future.cancel)
            raise
        result, error = future.result()
        if error is not None:
            raise error
        return result

    def wait_a_little(self, future: Any) -> None:
        import asyncio
        from concurrent.futures import wait

        loop = self.own
        if loop is None:
            wait([future], TICK)
            return

        def run() -> None:
            loop.run_until_complete(asyncio.wait([future], timeout=TICK))

        if asyncio._get_running_loop() is None:
            run()
            return

        # One thread cannot run two loops. An interrupted `join` would take the other for ended.
        has_ended = threading.Event()

        def run_apart() -> None:
            try:
                with suppress(Overdue):
                    run()
            finally:
                has_ended.set()

        thread = threading.Thread(target=run_apart, name=self.THREAD, daemon=True)
        self.apart = thread, has_ended
        thread.start()
        while not has_ended.wait(TICK):
            pass

    def recover(self) -> None:
        """Ends what a call that was interrupted has left running."""
        if self.apart:
            (thread, has_ended), self.apart = self.apart, None
            if not has_ended.wait(2 * TICK):
                interrupt(thread)
            if not has_ended.wait(2 * TICK):  # It is in a wait that nothing can end.
                self.own = None

    def close(self) -> None:
        self.recover()
        if self.own is not None:
            import asyncio

            for task in asyncio.all_tasks(self.own):
                task.cancel()
                self.wait_a_little(task)
            IDLE.setdefault(os.getpid(), []).append(self.own)
