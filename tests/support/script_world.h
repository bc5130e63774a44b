/*
 * A made-up process of a runtime, whose samples are written as text. A stack is its frames from the
 * root, with ';' between them:
 *
 *   name          a function in the runtime's file; "?" is code there that has no name
 *   lib:name      one in another library
 *   k:f1          one in the kernel
 *   j:name,file,line,tier,flags,place
 *                 a script frame. What follows the name may be left out. The tier is i
 * (interpreted), b (baseline) or o (optimised), and the flags are i (inlined), a (added) and s
 * (stub)
 */
#pragma once

#include "tests/support/world.h"

#include "report/format.h"

enum {
	SCRIPT_PID = 700
};

struct script_world {
	struct world *world;
	struct dso *scripts, *runtime, *library;
	struct location first_in_kernel;
	uint32_t context;
};

/*
 * The runtime's file defines `marker`, and both files have the functions that are listed with ';'
 * between them. It needs gcc.
 */
struct script_world *script_world_create(const char *marker, const char *functions);
void script_world_destroy(struct script_world *scripts);

void add_stack(struct script_world *scripts, const char *stack, uint64_t count);
void add_wait(struct script_world *scripts, const char *stack, uint64_t count);

/* Returns the text of the report. */
const char *script_report(struct script_world *scripts, enum format format, struct query query);

/* The stacks in that mode, without the thread's name. */
const char *script_stacks(struct script_world *scripts, enum frame_mode mode);

/* Each row of a result as "label=self/total ", in samples. It destroys the result. */
const char *rows_of(struct result *result);

static inline void cleanup_script_world(struct script_world **scripts)
{
	script_world_destroy(*scripts);
}
#define auto_scripts CLEANUP(cleanup_script_world)
