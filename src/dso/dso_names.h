/* What is known about the code at an offset in a DSO. Nothing here blocks. */
#pragma once

#include "dso/dso.h"

enum naming {
	NAME_FOUND,
	NAME_EXTENT_ONLY, /* a function whose start is known, and nothing else */
	NAME_UNKNOWN,
	NAME_LOADING,
};

struct code_name {
	enum naming naming;
	const char *name; /* mangled; valid until the set next collects or polls */
	uint64_t start;   /* as the file, the kernel or the process counts addresses */
	uint64_t size;
	uint64_t distance; /* of the offset from that start */
};

struct code_name dso_name_at(const struct dso *dso, uint64_t offset);

/* The variable at an ELF address. */
struct code_name dso_variable_at(const struct dso *dso, uint64_t address);

/*
 * The source line and inlined functions. If they have yet to be looked up, this returns NULL,
 * sets *pending and notes the offset for dso_load_places().
 */
const struct source_position *dso_place_at(struct dso *dso, uint64_t offset, bool *pending);
