/* Writes clean text along one line of the screen, and never past its end. */
#pragma once

#include "base/mem.h"
#include "ui/theme.h"

struct pen {
	const struct theme *theme;
	int y, x, end;
	attr_t base; /* added to all that it writes */
};

/* A pen for the whole of a line. */
struct pen pen_for_line(const struct theme *theme, int y);

static inline int pen_room(const struct pen *pen)
{
	return pen->end - pen->x;
}

void pen_write(struct pen *pen, const char *text, attr_t style);
PRINTF_LIKE(3) void pen_printf(struct pen *pen, attr_t style, const char *format, ...);

/* In a field of that width. */
void pen_write_left(struct pen *pen, const char *text, int width, attr_t style);
void pen_write_right(struct pen *pen, const char *text, int width, attr_t style);

/* At the end of the line, which then comes earlier. */
void pen_write_last(struct pen *pen, const char *text, attr_t style);

/* Blanks, up to column `x`. */
void pen_fill(struct pen *pen, int x, attr_t style);
