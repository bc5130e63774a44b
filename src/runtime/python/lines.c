#include "runtime/python/lines.h"

#include "runtime/interpreter/description.h"

enum {
	CODE_UNIT = 2,
	NO_LINE_IN_3_10 = -128,

	/* From 3.11 on, an entry starts with a byte that has this bit, a form and a length. */
	ENTRY_START = 0x80,
	FIRST_ONE_LINE_FORM = 10, /* it and the next two add 0, 1 and 2 to the line */
	NO_COLUMNS_FORM = 13,
	LONG_FORM = 14,
	NO_LINE_FORM = 15,
	NUMBER_GOES_ON = 0x40,
};

static void add_line(line_vec *lines, uint32_t position, uint32_t line)
{
	if (lines->count && vec_last(lines).position == position)
		lines->count--;
	if (!lines->count || vec_last(lines).line != line)
		vec_push(lines, { position, line });
}

/* Each pair of bytes adds to the position and to the line, which then holds from there on. */
static uint32_t read_3_9(struct cursor in, uint32_t line, line_vec *lines)
{
	uint32_t position = 0;

	add_line(lines, 0, line);
	while (in.left >= 2) {
		position += cursor_u8(&in);
		line += (uint32_t)(int8_t)cursor_u8(&in);
		add_line(lines, position, line);
	}
	return position;
}

/* Each pair is the length of a stretch of code, and what it adds to the line. */
static uint32_t read_3_10(struct cursor in, uint32_t line, line_vec *lines)
{
	uint32_t position = 0;

	while (in.left >= 2) {
		uint8_t length = cursor_u8(&in);
		int8_t difference = (int8_t)cursor_u8(&in);

		line += difference == NO_LINE_IN_3_10 ? 0 : (uint32_t)difference;
		add_line(lines, position, difference == NO_LINE_IN_3_10 ? 0 : line);
		position += length;
	}
	return position;
}

/* Six bits in each byte, the lowest first. The lowest bit of the whole is its sign. */
static uint32_t read_difference(struct cursor *in)
{
	uint32_t number = 0;

	for (unsigned shift = 0, more = 1; more && shift < 32; shift += 6) {
		uint8_t byte = cursor_u8(in);

		number |= (uint32_t)(byte % NUMBER_GOES_ON) << shift;
		more = byte & NUMBER_GOES_ON;
	}
	return number & 1 ? -(number >> 1) : number >> 1;
}

static uint32_t read_3_11(struct cursor in, uint32_t line, line_vec *lines)
{
	uint32_t position = 0;

	while (in.left) {
		uint8_t start = cursor_u8(&in), form = start >> 3 & 15;

		/* The rest of an entry has the columns. */
		if (!(start & ENTRY_START))
			continue;
		if (form == NO_COLUMNS_FORM || form == LONG_FORM)
			line += read_difference(&in);
		else if (form >= FIRST_ONE_LINE_FORM && form < NO_COLUMNS_FORM)
			line += form - FIRST_ONE_LINE_FORM;
		if (in.failed)
			break;
		add_line(lines, position, form == NO_LINE_FORM ? 0 : line);
		position += CODE_UNIT * ((start & 7U) + 1);
	}
	return position;
}

void python_read_lines(const struct description *description, line_vec *lines)
{
	struct cursor in = description_part(description, PART_LINES);
	uint32_t (*read)(struct cursor, uint32_t, line_vec *) =
		description->flags >= 311   ? read_3_11
		: description->flags == 310 ? read_3_10
					    : read_3_9;
	uint32_t end = read(in, description->first_line, lines);

	if (in.left == LONGEST_TABLE)
		add_line(lines, end, 0);
}
