/*
 * Reads the frames of V8 from a running process, on x86-64.
 *
 * A frame's pc is in one of three places. Most of V8's file is C++, which the unwinder handles. The
 * builtins (builtins.h) include the interpreter, whose frames hold the bytecode that they run. All
 * other code is on a heap (heaps.h), and is found from the pc alone. code.h leads from bytecode or
 * machine code to functions (functions.h) and lines (scripts.h), and code_cache.h proves that it
 * was there when the sample was taken. rules.h finds the caller of code that has no frame.
 * Beneath them all, objects.h reads the heap as layout.h describes it.
 */
#pragma once

#include "runtime/vm/reader.h"

extern const struct vm_reader_ops v8_reader_ops;
