#include "runtime/jit/jit_formats.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/number.h"
#include "base/parse.h"
#include "base/text.h"

#define DUMP_MAGIC 0x4a695444U

enum {
	DUMP_LOAD = 0,
	DUMP_MOVE = 1,
	DUMP_PREFIX_SIZE = 16,
	DUMP_HEADER_SIZE = 40,
};

static bool scan_field(const char **at, uint64_t *value)
{
	if (!scan_hex(at, value) || (**at != ' ' && **at != '\t'))
		return false;
	*at += strspn(*at, " \t");
	return true;
}

static bool is_doubted(const struct jit_doubt *doubt, uint64_t line_end, uint64_t address)
{
	return line_end < doubt->before &&
	       (address < doubt->except.start || address >= doubt->except.end);
}

size_t jit_parse_map(struct jit_code *code, const struct jit_piece *piece)
{
	size_t done = 0;

	for (char *end; (end = memchr(piece->bytes + done, '\n', piece->size - done));) {
		*end = '\0';
		const char *at = text_trim(piece->bytes + done);
		uint64_t start, size;

		at += text_mark_length(at);
		done = (size_t)(end + 1 - piece->bytes);
		uint64_t after = MAX(piece->after, done == piece->size ? piece->end_after : 0);

		if (scan_field(&at, &start) && scan_field(&at, &size) &&
		    !is_doubted(&piece->doubt, piece->offset + done, start))
			jit_code_add(code, start, size, at, after, piece->by);
	}
	return done;
}

/* Returns false if the part that names the function has not all come yet. */
static bool parse_dump_record(struct jit_code *code, const struct jit_piece *piece,
			      struct cursor in)
{
	uint32_t type = cursor_u32(&in);

	cursor_u32(&in); /* its size */
	uint64_t time = cursor_u64(&in);
	/* A runtime may stamp its records with another clock than ours. */
	bool timed = time <= piece->by && time + HOUR > piece->after;

	if (type != DUMP_LOAD && type != DUMP_MOVE)
		return true;
	cursor_take(&in, 16); /* pid, tid, and the address again */
	uint64_t old_start = type == DUMP_MOVE ? cursor_u64(&in) : 0;
	uint64_t start = cursor_u64(&in), size = cursor_u64(&in);
	uint32_t moved = type == DUMP_MOVE ? jit_code_find(code, old_start, FOREVER) : 0;

	cursor_u64(&in); /* its serial number */
	const char *name = type == DUMP_LOAD ? cursor_string(&in) : "";

	if (moved && moved != JIT_AMBIGUOUS)
		name = strpool_text(&code->names, jit_code_function(code, moved)->name);
	if (in.failed)
		return false;
	if (piece->only_fills_gaps && jit_code_overlaps(code, start, size))
		return true;
	size_t count = code->functions.count;

	jit_code_add(code, start, size, name, timed ? time : piece->after,
		     timed ? time : piece->by);
	if (type == DUMP_LOAD && code->functions.count > count)
		vec_last(&code->functions).dumped_at =
			piece->offset + (uint64_t)((const char *)in.at - piece->bytes);
	return true;
}

size_t jit_parse_dump(struct jit_code *code, const struct jit_piece *piece)
{
	struct cursor whole = cursor_over(piece->bytes, piece->size);
	size_t done = 0;

	if (!piece->offset) {
		struct cursor header = whole;
		uint32_t magic = cursor_u32(&header);

		cursor_u32(&header); /* its version */
		done = cursor_u32(&header);
		if (magic != DUMP_MAGIC || done < DUMP_HEADER_SIZE)
			return 0;
	}
	while (done + DUMP_PREFIX_SIZE <= piece->size) {
		struct cursor record = cursor_from(whole, done),
			      size_field = cursor_from(record, 4);
		uint32_t size = cursor_u32(&size_field);
		bool whole_record = size <= record.left;

		if (whole_record)
			record.left = size;
		if (size < DUMP_PREFIX_SIZE ||
		    (!parse_dump_record(code, piece, record) && !whole_record))
			break;
		done += size;
	}
	return done;
}
