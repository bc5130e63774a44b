#include "os/kallsyms_line.h"

bool kallsyms_next_line(FILE *file, struct kallsyms_line *line)
{
	while (file && fgets_unlocked(line->text, sizeof line->text, file)) {
		const char *at = line->text + text_mark_length(line->text);

		if (!scan_hex(&at, &line->address) || at[0] != ' ' || !at[1] || at[2] != ' ')
			continue;
		char *name = text_trim(line->text + (at + 3 - line->text));
		char *tag = strstr(name, " [");

		/* A copy from a terminal has spaces for the tab. */
		if (tag && !strchr(name, '\t')) {
			char *end = strchr(name, ' ');

			*end = '\t';
			memmove(end + 1, tag + 1, strlen(tag + 1) + 1);
		}
		line->type = at[1];
		line->name = name;
		return true;
	}
	return false;
}
