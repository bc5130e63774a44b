/*
 * What is known about a sample, as plain data: who took it, where, in which code and on what data.
 * The query layer fills the facts in, a row carries them, and the sort keys read them.
 */
#pragma once

#include "api/language.h"
#include "api/types.h"
#include "api/wait_reason.h"

#include <stdbool.h>
#include <string.h>

enum code_kind {
	CODE_USER,
	CODE_KERNEL,
	CODE_JIT,
	CODE_LABEL, /* a pseudo-frame, such as [truncated] */
	CODE_WORK,  /* a label for a part of a runtime, such as [garbage collection] */
};

/* The groups of facts, as bits. They differ in what it costs to find them out. */
enum fact_group {
	FACTS_OF_TASK = 1,
	FACTS_OF_DATA = 2,
	FACTS_OF_CPU = 4,
	FACTS_OF_FUNCTION = 8,
	FACTS_OF_LINE = 16,
	FACTS_OF_TIER = 32,
	FACTS_OF_WAIT = 64,
	FACTS_OF_CAUSE = 128,

	FACTS_OF_CONTEXT = FACTS_OF_TASK | FACTS_OF_DATA | FACTS_OF_WAIT,
	FACTS_OF_CODE = FACTS_OF_FUNCTION | FACTS_OF_LINE | FACTS_OF_TIER,
};

/* What identifies a function that a runtime has described. Both are "" for any other function. */
struct script_identity {
	const char *name;   /* without what is added to tell it from a namesake */
	const char *origin; /* its source file and perhaps a place there; "" if that is unknown */
};

/* Who ended a wait. The strings are "" and the numbers 0 where they are unknown. */
struct waker {
	const char *name; /* of a thread, or "[interrupt]" or "[timer]" */
	const char *symbol;
	uint64_t thread; /* its serial */
	int32_t pid, tid;
};

/* The strings are as the sampled programs gave them, so they must be cleaned for display. */
struct facts {
	/* The task. Serials tell tasks apart, because the kernel reuses ids. */
	uint64_t thread, process;
	int32_t tid, pid;
	int32_t machine; /* the pid of a guest's VMM, or 0 for the host */
	enum task_state state;
	const char *comm, *process_name, *cgroup;
	const char *command_line; /* "" if it is unknown */

	/* The data that was touched. */
	const char *data_dso, *data_symbol;

	uint32_t cpu;

	/* The wait. */
	const char *resource;
	struct waker waker;

	/* Its cause, which is read from its whole stack. */
	enum wait_reason reason;
	bool is_idle;
	const char *caller, *caller_dso;

	/* The function. */
	enum code_kind kind;
	enum code_language language;
	bool inlined; /* according to DWARF, so its samples count for its host */
	const char *dso, *symbol;
	struct script_identity script;
	/*
	 * The names that select it besides `symbol`, each followed by a newline: an overload's bare
	 * name, or those of the functions that share folded code. A row has none.
	 */
	const char *other_symbols;

	/* The source line, as "path:line", and its path. A script function always has the path. */
	const char *srcline, *srcfile;

	/* How a script function was run: the tier's name, or "", and whether it was inlined. */
	const char *tier;
	bool ran_inlined;
};

static inline bool facts_are_of_script(const struct facts *facts)
{
	return facts->script.name && *facts->script.name;
}

/* Whether the function goes by that name. */
bool facts_have_symbol(const struct facts *facts, const char *name);
