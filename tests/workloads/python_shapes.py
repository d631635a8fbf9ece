"""Spins in every kind of frame, and prints the stack that Python itself sees in each."""
import asyncio
import json
import os
import sys
import threading
import time
import zlib

DATA = os.urandom(1 << 16)


def spin(shape, work=lambda: sum(range(2000))):
    frame, stack = sys._getframe(1), []
    while frame:
        stack.append((f"py::{frame.f_code.co_qualname}:{frame.f_code.co_filename}", frame.f_lineno))
        frame = frame.f_back
    os.write(1, json.dumps([shape, stack]).encode() + b"\n")
    end = time.thread_time() + 0.03
    while time.thread_time() < end:
        work()


def generator():
    try:
        yield spin("generator")
    except KeyError:
        yield spin("thrown")


def delegating():
    yield from generator()


async def coroutine():
    await asyncio.sleep(0)
    spin("coroutine")


async def awaiting():
    await coroutine()


class Thing:
    def __init__(self, shape):
        if shape:
            spin(shape)

    @property
    def größe(self):
        return spin("latin-1")


def construct():
    for shape in [None] * 50 + ["specialised constructor"]:
        Thing(shape)


def without_gil():
    spin("thread", lambda: zlib.compress(DATA, 9))


def 関数(item):
    return (
        spin("called by C")
    )


def recurse(depth):
    return recurse(depth - 1) if depth else spin("deep")


def worker():
    spin("forked")
    os._exit(0)


def main():
    thread = threading.Thread(target=without_gil)
    thread.start()
    items = delegating()
    next(items)
    items.throw(KeyError())
    thread.join()
    asyncio.run(awaiting())
    construct()
    Thing(None).größe
    sorted([1], key=関数)
    recurse(800)
    exec(compile("x = [1]\n" * 1500 + "spin('long')", "𝄞.py", "exec"))
    os.waitpid(os.fork() or worker(), 0)


main()
