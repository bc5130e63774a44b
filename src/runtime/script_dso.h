/*
 * The kind of DSO for the frames that one process's runtime has described. It holds no code. An
 * offset is a function's number together with a line, a tier and flags, so it stays true whatever
 * the runtime does with that function later.
 */
#pragma once

#include "debuginfo/source_text.h"
#include "dso/dso_set.h"
#include "runtime/runtime.h"
#include "runtime/script_frame.h"

/* `user` is a thread of the process, in whose root the source files are; or NULL, in a store. */
struct dso *script_dso_create(struct dso_set *set, const struct runtime *runtime,
			      const struct file_user *user);

/* The offset for a frame. It copies the function's strings. */
uint64_t script_dso_offset(struct dso *dso, const struct script_frame *frame);

/* The code of a frame in something that the runtime has generated, and that is no function. */
static inline struct code script_dso_stub(struct dso *dso, const struct script_function *name)
{
	return (struct code){ dso, script_dso_offset(dso, &(struct script_frame){
								  name, .flags = SCRIPT_STUB }) };
}

/* The offset of the same function and line, with no tier and no flags. */
uint64_t script_offset_of_line(uint64_t offset);

/* As script_sources_read(). */
bool script_dso_read_source(struct dso *dso, const char *path, struct source_text *text);

/* NULL if the DSO is of another kind. */
const struct runtime *script_dso_runtime(const struct dso *dso);

/* The frame that an offset stands for. It is valid until the model's lock is next given up. */
struct script_frame script_dso_frame(const struct dso *dso, uint64_t offset);
