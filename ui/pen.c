#include "ui/pen.h"

#include "base/number.h"
#include "base/text.h"
#include "report/shorten.h"

#include <stdarg.h>
#include <wchar.h>

enum {
	MOST_CELLS = 256
};

struct pen pen_for_line(const struct theme *theme, int y)
{
	return (struct pen){ .theme = theme, .y = y, .end = y >= 0 && y < LINES ? COLS : 0 };
}

/* Cells cost ncurses far less than a string does. Returns false unless it is ASCII and fits. */
static bool write_ascii(struct pen *pen, const char *text, attr_t attributes)
{
	chtype cells[MOST_CELLS];
	int count = 0, most = MIN(pen_room(pen), MOST_CELLS);

	for (; text[count]; count++) {
		if (text[count] < ' ' || text[count] > '~' || count >= most)
			return false;
		cells[count] = (chtype)text[count] | attributes;
	}
	if (count)
		mvaddchnstr(pen->y, pen->x, cells, count);
	pen->x += count;
	return true;
}

/* The same for a text that fits, if each of its characters takes one column. */
static bool write_narrow(struct pen *pen, const char *text, attr_t attributes)
{
	cchar_t cells[MOST_CELLS];
	int count = 0;

	for (size_t length; *text; text += length) {
		uint32_t character;

		length = utf8_decode(text, &character);
		if (!length || wcwidth((wchar_t)character) != 1 || count == MOST_CELLS)
			return false;
		setcchar(&cells[count++], (wchar_t[]){ (wchar_t)character, 0 }, attributes,
			 (short)PAIR_NUMBER(attributes), NULL);
	}
	mvadd_wchnstr(pen->y, pen->x, cells, count);
	pen->x += count;
	return true;
}

void pen_write(struct pen *pen, const char *text, attr_t style)
{
	attr_t attributes = pen->base | (pen->base & A_REVERSE ? style & A_BOLD : style);
	auto_buffer struct buffer fitted = { 0 };

	if (write_ascii(pen, text, attributes))
		return;
	shorten_end(&fitted, text, pen_room(pen), pen->theme->ellipsis);
	if (!fitted.length || write_narrow(pen, fitted.bytes, attributes))
		return;
	attrset((int)attributes);
	mvaddstr(pen->y, pen->x, fitted.bytes);
	pen->x += text_width(fitted.bytes);
}

void pen_printf(struct pen *pen, attr_t style, const char *format, ...)
{
	va_list arguments;
	char text[512];

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	pen_write(pen, text, style);
}

void pen_fill(struct pen *pen, int x, attr_t style)
{
	x = MIN(x, pen->end);
	if (x <= pen->x)
		return;
	attrset(A_NORMAL);
	mvhline(pen->y, pen->x, ' ' | (pen->base & A_REVERSE ? pen->base : pen->base | style),
		x - pen->x);
	pen->x = x;
}

void pen_write_left(struct pen *pen, const char *text, int width, attr_t style)
{
	struct pen field = *pen;

	field.end = MIN(pen->end, pen->x + width);
	pen_write(&field, text, style);
	pen_fill(&field, field.end, style);
	pen->x = field.x;
}

void pen_write_right(struct pen *pen, const char *text, int width, attr_t style)
{
	pen_fill(pen, pen->x + width - text_width(text), A_NORMAL);
	pen_write(pen, text, style);
}

void pen_write_last(struct pen *pen, const char *text, attr_t style)
{
	struct pen last = *pen;

	last.x = pen->end = MAX(pen->x, pen->end - text_width(text));
	pen_write(&last, text, style);
}

void pen_mark_hidden(struct pen *pen, int above, int below)
{
	auto_buffer struct buffer text = { 0 };

	if (above > 0)
		buffer_printf(&text, " %s%d", pen->theme->up, above);
	if (below > 0)
		buffer_printf(&text, " %s%d", pen->theme->down, below);
	pen_write_last(pen, buffer_text(&text), theme_warning(pen->theme));
}
