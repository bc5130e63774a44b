"""A service for the tests of Python's frames. Its argument says what it does."""

import asyncio
import ctypes
import os
import sys
import threading
import time
import zlib

BODY = str(list(range(3000))).encode()


class Shop:
    def price(self):
        total = 0
        for i in range(20000):
            total += i * i * i * i % 7  # the hottest line
        return total

    @staticmethod
    def pack():
        zlib.compress(BODY)


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
def compare(a, b):
    return sum(range(100)) % 3 - 1


def sort():
    ctypes.CDLL(None).qsort((ctypes.c_int * 100)(), 100, 4, compare)


def stock():
    for i in range(300):
        yield sum(range(200))


def inventory():
    yield from stock()


async def größe():
    await asyncio.sleep(0)
    return sum(inventory())


async def handle():
    while True:
        Shop().price()
        Shop.pack()
        sort()
        await größe()


def descend(depth):
    return descend(depth - 1) if depth else spin()


def spin():
    while True:
        Shop().price()


def pack_forever():
    while True:
        Shop.pack()


def nap():
    while True:
        time.sleep(0.01)


def hibernate():
    time.sleep(1000)


def work():
    """Both threads are busy, as zlib runs without the GIL."""
    threading.Thread(target=pack_forever).start()
    spin()


def fork_workers():
    while True:
        if not os.fork():
            for _ in range(10):
                Shop.pack()
            os._exit(0)
        os.wait()


def main(mode, depth=0):
    if mode == "wait":
        threading.Thread(target=hibernate).start()
    print("ready", flush=True)
    if mode == "serve":
        asyncio.run(handle())
    elif mode == "descend":
        sys.setrecursionlimit(10000)
        descend(int(depth))
    else:
        {"threads": work, "fork": fork_workers, "wait": nap}[mode]()


main(*sys.argv[1:])
