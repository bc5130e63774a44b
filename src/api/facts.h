/*
 * What is known about a sample, as plain data: who took it, where, in which code and on what data.
 * The query layer fills the facts in, a row carries them, and the sort keys read them.
 */
#pragma once

#include "api/types.h"

#include <stdbool.h>
#include <string.h>

enum code_kind {
	CODE_USER,
	CODE_KERNEL,
	CODE_JIT,
	CODE_LABEL, /* a pseudo-frame, such as [truncated] */
};

/* The groups of facts, as bits. They differ in what it costs to find them out. */
enum fact_group {
	FACTS_OF_TASK = 1,
	FACTS_OF_DATA = 2,
	FACTS_OF_CPU = 4,
	FACTS_OF_FUNCTION = 8,
	FACTS_OF_LINE = 16,

	FACTS_OF_CONTEXT = FACTS_OF_TASK | FACTS_OF_DATA,
	FACTS_OF_CODE = FACTS_OF_FUNCTION | FACTS_OF_LINE,
};

/* The strings are as the sampled programs gave them, so they must be cleaned for display. */
struct facts {
	/* The task. Serials tell tasks apart, because the kernel reuses ids. */
	uint64_t thread, process;
	int32_t tid, pid;
	int32_t machine; /* the pid of a guest's VMM, or 0 for the host */
	enum task_state state;
	const char *comm, *process_name, *cgroup;

	/* The data that was touched. */
	const char *data_dso, *data_symbol;

	uint32_t cpu;

	/* The function. */
	enum code_kind kind;
	bool inlined;
	const char *dso, *symbol;
	/*
	 * The names that select it besides `symbol`, each followed by a newline: an overload's bare
	 * name, or those of the functions that share folded code. A row has none.
	 */
	const char *other_symbols;

	/* The source line, as "path:line". */
	const char *srcline;
};

/* Whether the function goes by that name. */
static inline bool facts_have_symbol(const struct facts *facts, const char *name)
{
	size_t length = strlen(name);

	for (const char *other = facts->other_symbols, *end; other && (end = strchr(other, '\n'));
	     other = end + 1)
		if ((size_t)(end - other) == length && memcmp(other, name, length) == 0)
			return true;
	return strcmp(facts->symbol, name) == 0;
}
