/* The table of all options, from which the parser and the help text are both made. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* An option that has a letter has that as its id. */
enum {
	OPTION_NO_INHERIT = 256,
	OPTION_TREE,
	OPTION_LIST_EVENTS,
	OPTION_OFF_CPU,
	OPTION_CALL_GRAPH,
	OPTION_CHILDREN,
	OPTION_NO_CHILDREN,
	OPTION_MAX_STACK,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_COMMS,
	OPTION_DSOS,
	OPTION_SYMBOLS,
	OPTION_IDLE,
	OPTION_HIDE_IDLE,
	OPTION_LONGEST,
	OPTION_LANES,
	OPTION_STALLS,
	OPTION_PERCENT_LIMIT,
	OPTION_PERCENTAGE,
	OPTION_WINDOW,
	OPTION_HISTORY,
	OPTION_DURATION,
	OPTION_FROM,
	OPTION_TO,
	OPTION_BASELINE_FROM,
	OPTION_BASELINE_TO,
	OPTION_EVERY,
	OPTION_STDIO,
	OPTION_FORMAT,
	OPTION_SYMFS,
	OPTION_DEBUG_DIR,
	OPTION_KALLSYMS,
	OPTION_FRAMES,
	OPTION_NO_RUNTIMES,
	OPTION_JVM_ATTACH,
	OPTION_DOTNET_ATTACH,
	OPTION_FIELDS,
	OPTION_TOTAL_PERIOD,
	OPTION_IGNORE_CALLEES,
	OPTION_IGNORE_VMLINUX,
	OPTION_FIRST_EVENT,
	OPTION_ASM_RAW,
	OPTION_NO_SOURCE,
	OPTION_NO_CONFIG,
	OPTION_RECORD,
	OPTION_BASELINE,
	OPTION_ANNOTATE,
	OPTION_PREFIX,
	OPTION_PREFIX_STRIP,
	OPTION_DATA,
	OPTION_GUEST,
	OPTION_GUESTMOUNT,
	OPTION_GUESTKALLSYMS,
	OPTION_GUESTMODULES,
	OPTION_CHECK,
	OPTION_LOG,
	OPTION_LOG_LEVEL,
	OPTION_TUI,
	OPTION_SOURCE,
	OPTION_DAEMON,
	OPTION_STORE,
	OPTION_STORE_GROUP,
	OPTION_KEEP,
	OPTION_KEEP_SIZE,
	OPTION_PAST,
	OPTION_PUSH,
	OPTION_LABEL,
	OPTION_PUSH_HEADERS,
};

/* An entry with an id of 0 is a heading in the help. */
struct option_entry {
	int id;
	const char *name;
	const char *value; /* NULL if it takes none */
	const char *help;  /* NULL for one that is only there for users of perf */
};

/* An option of perf top that heattop lacks. */
struct perf_option {
	char letter;
	const char *name;
	bool takes_value;
	const char *alternative; /* NULL if it is accepted, as it makes no difference here */
};

extern const struct option_entry option_table[];
extern const size_t option_count;
extern const struct perf_option perf_options[];
extern const size_t perf_option_count;

/* Returns the first entry with that id, or NULL. */
const struct option_entry *option_with_id(int id);
