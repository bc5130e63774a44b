/*
 * What a process's command line was between two readings of it.
 *
 * A program can rewrite its command line at any time, and nothing reports that. So where readings
 * differ, only the words that they begin with are certain, and "..." stands for the rest. A line is
 * believed in full again once it has lasted, and that takes longer each time that one has not. A
 * process that rewrites its line for every request so comes to have a single text.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeros is one that has not been read. */
struct command_line {
	char *text;            /* for the time from the reading before to the latest; or NULL */
	char *latest;          /* as it was read; or NULL */
	char *common;          /* the words that the lines since the last lasting one begin with */
	uint64_t earlier_hash; /* of the line before `latest` */
	uint64_t latest_since;
	unsigned repeats;     /* how often `latest` has been read again */
	unsigned brief_lines; /* how many have not lasted */
};

/* A child may rewrite its line at once, so it has no text until it has been read itself. */
struct command_line command_line_for_fork(const struct command_line *parent);

/* For a child that has ended unread. Returns whether it has got its parent's text. */
bool command_line_keep_inherited(struct command_line *line);

/* Takes one more reading. Returns whether `text` has changed. */
bool command_line_note(struct command_line *line, const char *reading, uint64_t time);

void command_line_deinit(struct command_line *line);
