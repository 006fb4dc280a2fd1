"""For gdb. Stops once at each instruction of the functions that $FUNCTIONS matches, and prints the stack there."""

import os
import re
import subprocess

import gdb


def stack():
    frame, names = gdb.newest_frame(), []
    while frame is not None:
        names.append(frame.name() or "??")
        frame = frame.older()
    return names


gdb.execute("starti")
symbols = subprocess.check_output(["nm", "--print-size", gdb.current_progspace().filename], text=True)
functions = re.findall(r"^(\w+) (\w+) [tT] (\S+)$", symbols, re.MULTILINE)
base = int(gdb.parse_and_eval("(long) &main")) - next(int(start, 16) for start, _, name in functions if name == "main")
for start, size, name in functions:
    if re.match(os.environ["FUNCTIONS"], name):
        first = base + int(start, 16)
        for instruction in gdb.selected_inferior().architecture().disassemble(first, first + int(size, 16) - 1):
            gdb.Breakpoint(f"*{instruction['addr']}", internal=True, temporary=True).silent = True

gdb.execute("set breakpoint always-inserted on")
gdb.execute("continue")
while gdb.selected_inferior().pid != 0:
    frame = gdb.newest_frame()
    print("AT", frame.architecture().disassemble(frame.pc())[0]["asm"], "IN", *stack())
    gdb.execute("continue")
