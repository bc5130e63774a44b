"""
Prints what Python itself says of each function in a source file, a line for each: its first line,
its name, its qualified name or ?, its table of lines in hex, and the line of each instruction.
"""

import dis
import sys


def describe(code, qualified):
    if sys.version_info >= (3, 10):
        table = code.co_linetable
        lines = [line or 0 for start, end, line in code.co_lines() for _ in range(start, end, 2)]
    else:
        table, starts, lines = code.co_lnotab, dict(dis.findlinestarts(code)), []
        for offset in range(0, len(code.co_code), 2):
            lines.append(starts.get(offset) or lines[-1])
    print(code.co_firstlineno, code.co_name.replace(" ", "_"), qualified, "x" + table.hex(), *lines)
    for inner in code.co_consts:
        if hasattr(inner, "co_code"):
            is_named = inner.co_name.isidentifier() and not inner.co_name.endswith("annotate__")
            describe(inner, getattr(inner, "co_qualname", "?") if is_named else "?")


print(sys.version_info[0] * 100 + sys.version_info[1])
with open(sys.argv[1], encoding="utf-8") as source:
    describe(compile(source.read(), sys.argv[1], "exec"), "?")
