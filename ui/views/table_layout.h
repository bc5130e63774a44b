/*
 * Decides which columns a table has, and how wide they are. The names in the last column get the
 * room that they need, and the trend and the other keys give way.
 */
#pragma once

#include "ui/views/tree_lines.h"

enum {
	COLUMN_GAP = 2,
	NARROWEST_KEY = 8,
	ROOM_FOR_NAME = 26, /* the least that the last column gets from the others */
	MARK_WIDTH = 4,     /* "[k] " */
};

struct table_line {
	struct tree_line tree;
	bool unfolded;
	/* Thin branches of a tree share the line of the first. These are of all of them. */
	uint32_t thin_branches;
	struct amount thin_total;
};

/* The lines that are not hidden inside a folded row. */
struct table_lines {
	struct tree_lines tree;
	VEC(struct table_line) visible;
	int cursor, top;
	/* The widest name so far. It only grows, or columns would come and go with the rows. */
	int name_width;
	uint64_t name_width_is_for; /* a hash of the view, its keys and the trail */
};

struct table_layout {
	const struct table_lines *lines;
	struct sort_keys columns; /* a hierarchy has only one */
	int widths[KEY_COUNT];    /* of all but the last */
	struct figures figures;
	int figure_widths[FIGURE_COUNT];
	bool trend;
	int hidden_depth; /* levels that are scrolled off to the left */
	int first, end;   /* of the visible lines */
};

struct table_layout table_lay_out(const struct ui *ui, struct table_lines *lines);

/* The columns before a line's name, for its depth and the mark that it can be unfolded. */
int table_indentation(const struct ui *ui, const struct tree_line *line, int hidden_depth);
