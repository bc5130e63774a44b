#include "machine/command_line.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/text.h"

#define BRIEF SECOND

enum {
	MOST_BRIEF_LINES = 4 /* so a line has to be read again 256 times at most */
};

static void replace(char **text, char *fresh)
{
	free(*text);
	*text = fresh;
}

/* Those that a space follows in both, as a line's last word is often its state. Free it. */
static char *common_words(const char *a, const char *b)
{
	size_t length = 0;

	for (size_t at = 0; a[at] && a[at] == b[at]; at++)
		if (a[at] == ' ')
			length = at + 1;
	return xasprintf("%.*s", (int)length, a);
}

static void note_change(struct command_line *line, const char *reading, uint64_t time)
{
	const char *before = line->common && *line->common ? line->common : line->latest;

	/* One that comes back at once is the usual state of a process that shows its requests. */
	if (!line->repeats || time < line->latest_since + BRIEF)
		line->brief_lines = hash_string(reading) == line->earlier_hash
					    ? MOST_BRIEF_LINES
					    : MIN(line->brief_lines + 1, MOST_BRIEF_LINES);
	line->earlier_hash = hash_string(line->latest);
	replace(&line->common, common_words(before, reading));
}

/* Free it. */
static char *certain_text(const struct command_line *line)
{
	if (!line->common)
		return xstrdup(line->latest);
	return xasprintf("%s%s", line->common, *line->common ? "..." : "");
}

struct command_line command_line_for_fork(const struct command_line *parent)
{
	return (struct command_line){ .latest = parent->latest ? xstrdup(parent->latest) : NULL,
				      .repeats = 1 };
}

bool command_line_keep_inherited(struct command_line *line)
{
	if (line->text || !line->latest)
		return false;
	line->text = xstrdup(line->latest);
	return true;
}

bool command_line_note(struct command_line *line, const char *reading, uint64_t time)
{
	if (!line->latest || !text_equal(line->latest, reading)) {
		if (line->latest)
			note_change(line, reading, time);
		replace(&line->latest, xstrdup(reading));
		line->latest_since = time;
		line->repeats = 0;
	} else if (++line->repeats >= 1U << 2 * line->brief_lines) {
		replace(&line->common, NULL);
	}
	char *text = certain_text(line);
	bool has_changed = !line->text || !text_equal(line->text, text);

	replace(&line->text, text);
	return has_changed;
}

void command_line_deinit(struct command_line *line)
{
	free(line->text);
	free(line->latest);
	free(line->common);
	*line = (struct command_line){ 0 };
}
