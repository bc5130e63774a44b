/*
 * V8's builtins: the interpreter's entry and its bytecode handlers, inline caches, and most of the
 * standard library. They are one blob of code in V8's file, of which an isolate may run a copy. So
 * they go by their offsets in the blob. Their extents and names come from V8's own tables, which a
 * stripped file has too.
 */
#pragma once

#include "runtime/v8/objects.h"
#include "runtime/v8/rules.h"

enum v8_role {
	V8_ROLE_PLAIN,
	V8_ROLE_INTERPRETER, /* its frame is that of an interpreted function */
	V8_ROLE_RESUMES,     /* it goes on in such a frame, as after a deoptimisation */
	V8_ROLE_HANDLER,     /* of a bytecode */
	V8_ROLE_PROLOGUE,    /* baseline code calls it to make its frame */
	V8_ROLE_DEOPTIMISES, /* it takes its caller's frame apart */
};

struct v8_builtin {
	uint64_t start;
	uint32_t size;
	enum v8_role role;
	struct script_function *named;
	bool is_traced;
	v8_rule_vec rules;
};

struct v8_builtins {
	struct v8_objects *objects;
	VEC(struct v8_builtin) all; /* sorted */
};

/* On false, `error` is as vm_reader_ops.open() leaves it. */
bool v8_builtins_read(struct v8_builtins *builtins, struct error *error);

/* NULL for an offset that is neither in one nor at its end, where a last call returns. */
struct v8_builtin *v8_builtin_at(const struct v8_builtins *builtins, uint64_t offset);

/* The interpreter's entry of that size, which V8 may copy for each function; or NULL. */
struct v8_builtin *v8_interpreter_of_size(const struct v8_builtins *builtins, uint32_t size);

/* For the instruction at that offset in the blob, which an interruption or a return leads to. */
struct v8_rule v8_builtin_rule(struct v8_builtins *builtins, struct v8_builtin *builtin,
			       uint64_t offset, bool is_return);

void v8_builtins_deinit(struct v8_builtins *builtins);
