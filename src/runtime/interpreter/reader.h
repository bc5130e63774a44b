/* The reader (vm/reader.h) that all interpreters have. It steps through no frames itself. */
#pragma once

#include "record/record.h"
#include "runtime/interpreter/interpreter.h"

/* A runtime's `vm_reader_ops` are its `symbols` and this. */
#define INTERPRETER_READER(of) \
	.interpreter = (of), .open = interpreter_open, .close = interpreter_close

struct vm_reader *interpreter_open(struct vm_target *target, struct error *error);
void interpreter_close(struct vm_reader *reader);

struct script_loop interpreter_loop(const struct vm_reader *reader);

/* The frames of a script in one sample, the innermost first. */
struct script_stack {
	struct dso *dso; /* of the process's script frames; the caller sets it */
	enum walk_end end;
	uint64_t base; /* as in a struct walked_stack */
	VEC(struct stack_entry {
		struct script_frame frame;
		uint32_t flags; /* these two are as in a struct walked_frame */
		uint64_t address;
	}) entries;
};

/*
 * The stack is empty if the sample has none. Its functions last until the next call. It may wait.
 */
void interpreter_read_stack(struct vm_reader *reader, const struct record *sample,
			    struct script_stack *stack);
