/*
 * Reads the frames of a HotSpot JVM on x86-64, from Java 8 on.
 *
 * The JVM exports tables that describe its own structures (layout.c). All code that it generates
 * lies in blobs, which the code cache's segment map leads to (blobs.c). A frame in the interpreter
 * holds its method and its place in the bytecode (interpreter.c). For any other blob, sites.c works
 * out once for each address which methods run there (scopes.c and next_scope.c) and how to get to
 * the caller (frame_rule.c, with path.c and term.c), from a copy if the method is hot
 * (blob_copy.c). methods.c and spelling.c name the methods, and unloading.c tells when anything may
 * have been freed.
 */
#pragma once

#include "runtime/vm/reader.h"

extern const struct vm_reader_ops hotspot_reader;
