#include "tests/support/files.h"

void make_recording(const char *name)
{
	shell("$HEATTOP --record %s -- true", name);
}

const char *state_of(const char *directory)
{
	return shell(
		"$INSIDE find %s -printf '%%p %%y %%i %%U:%%G %%m\\n' -type f -exec cksum {} + | sort",
		directory);
}

void assert_refused(const char *command, int status, const char *message)
{
	const char *before = state_of(".");
	struct outcome outcome = attempt("%s", command);
	const char *after = state_of(".");

	if (!text_equal(before, after))
		give_up("%s\nchanged the files from:\n%sto:\n%s", command, before, after);
	if (outcome.status != status || !matches(outcome.err, message))
		give_up("%s\nexited with %d, and not with %d and /%s/: %s", command, outcome.status,
			status, message, outcome.err);
}

const char *interval_starts(const char *lines)
{
	const char *starts = "";

	for (const char *end; *lines; lines = end + 1) {
		if (!(end = strchr(lines, '\n')))
			give_up("the last line has no end: %s", lines);
		json_t *json = parse_report(format("%.*s", (int)(end - lines), lines));

		starts = format("%s%s%g", starts, *starts ? " " : "", number_in(json, "from"));
	}
	return starts;
}
