/*
 * A pen is a position on one line of the screen. It writes text that has been through text_clean(),
 * advances, and never writes past its end.
 */
#pragma once

#include "base/mem.h"
#include "ui/theme.h"

struct pen {
	const struct theme *theme;
	int y, x, end;
	attr_t base; /* added to all that it writes */
};

/* Returns a pen for the whole of a line. */
struct pen pen_for_line(const struct theme *theme, int y);

static inline int pen_room(const struct pen *pen)
{
	return pen->end - pen->x;
}

void pen_write(struct pen *pen, const char *text, attr_t style);
PRINTF_LIKE(3) void pen_printf(struct pen *pen, attr_t style, const char *format, ...);

/* These align the text in a field of that width. */
void pen_write_left(struct pen *pen, const char *text, int width, attr_t style);
void pen_write_right(struct pen *pen, const char *text, int width, attr_t style);

/* Writes at the end of the line, and moves the pen's end to before the text. */
void pen_write_last(struct pen *pen, const char *text, attr_t style);

/* Says at the end of the line how many lines lie above and below what is in view, if any do. */
void pen_mark_hidden(struct pen *pen, int above, int below);

/* Writes blanks up to column `x`. */
void pen_fill(struct pen *pen, int x, attr_t style);
