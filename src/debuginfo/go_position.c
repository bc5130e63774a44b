#include "debuginfo/go_position.h"

enum {
	MAX_NESTING = 128
};

static char *file_at(const struct go_table *table, const struct go_function *function,
		     uint64_t address, int *line)
{
	const char *path = go_source_line(table, function, address, line);

	return path ? xstrdup(path) : NULL;
}

void go_position_look_up(const struct go_table *table, const struct go_function *function,
			 uint64_t address, struct source_position *position)
{
	struct inlined_call calls[MAX_NESTING]; /* the innermost first */
	size_t count = 0;

	position->file = file_at(table, function, address, &position->line);
	for (const char *name;
	     count < MAX_NESTING && (name = go_inlined_call(table, function, &address)); count++) {
		calls[count] = (struct inlined_call){ .function = xstrdup(name) };
		calls[count].file = file_at(table, function, address, &calls[count].line);
	}
	while (count)
		vec_push(&position->inlined, calls[--count]);
}
