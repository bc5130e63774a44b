"""
Makes, runs and drops four plugins of one shape in turn, so that they take each other's addresses.
Only hostN may reach runN, and only that the other functions of its number. The calls are short, so
that many samples fall where a frame is being pushed or popped.
"""

PLUGIN = """
def work{n}(i): return i
def items{n}():
    for i in range(9): yield work{n}(i)
class Item{n}:
    def __init__(self): work{n}(0)
def fail{n}(): raise KeyError
def run{n}():
    for _ in range(30):
        sum(map(work{n}, items{n}()))
        Item{n}()
        try: fail{n}()
        except KeyError: pass
"""


def serve(n):
    names = {}
    exec(compile(PLUGIN.format(n=n), f"plugin{n}", "exec"), names)
    names[f"run{n}"]()
    names.clear()


def host0():
    serve(0)


def host1():
    serve(1)


def host2():
    serve(2)


def host3():
    serve(3)


print("ready", flush=True)
while True:
    for host in host0, host1, host2, host3:
        host()
