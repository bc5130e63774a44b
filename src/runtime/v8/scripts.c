#include "runtime/v8/scripts.h"

#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <limits.h>

enum {
	LONGEST_SOURCE = 64 * MIB,
	MOST_LINES = MIB,
	HASHED_LENGTH = 4 * KIB,
};

struct source_scan {
	struct v8_script *script;
	uint32_t position;
	uint64_t hash;
};

static void add_line(struct v8_script *script, size_t start)
{
	if (script->line_starts.count <= MOST_LINES)
		vec_push(&script->line_starts, (uint32_t)start);
}

static void scan_source(void *context, const struct v8_characters *run)
{
	struct source_scan *scan = context;
	const uint8_t *at = run->bytes, *end = at + (run->count << run->is_wide);

	for (size_t i = 0; i < run->count && scan->position + i < HASHED_LENGTH; i++)
		scan->hash = hash_mix(scan->hash, v8_character(run, i));
	for (; (at = memchr(at, '\n', (size_t)(end - at))); at++) {
		size_t byte = (size_t)(at - run->bytes), index = byte >> run->is_wide;

		if (index << run->is_wide == byte && v8_character(run, index) == '\n')
			add_line(scan->script, scan->position + index + 1);
	}
	scan->position += (uint32_t)run->count;
}

/* A script's strings may be young, and then move at any time. */
static bool is_still(struct v8_objects *objects, uint64_t script, int offset, uint64_t string)
{
	memory_refresh(objects->memory);
	return v8_field(objects, script, offset) == string;
}

/* Returns a hash of the source, or 0 if it moved meanwhile. */
static uint64_t read_lines(struct v8_objects *objects, uint64_t object, struct v8_script *script)
{
	int offset = objects->layout->script.source;
	uint64_t source = v8_field(objects, object, offset);
	struct source_scan scan = { script };

	add_line(script, 0);
	if (!v8_visit_string(objects, source, LONGEST_SOURCE, scan_source, &scan) ||
	    scan.position == LONGEST_SOURCE || script->line_starts.count > MOST_LINES)
		script->line_starts.count = 0;
	vec_shrink(&script->line_starts);
	return is_still(objects, object, offset, source) ? hash_mix(scan.hash, scan.position) | 1
							 : 0;
}

/* A field that holds no string leaves the name as it is. */
static bool read_name(struct v8_objects *objects, uint64_t script, int offset, struct buffer *name)
{
	uint64_t string = v8_field(objects, script, offset);

	if (v8_type(objects, string) == V8_NO_TYPE)
		return false;
	return !v8_is_string(objects, string) || (v8_read_string(objects, string, PATH_MAX, name) &&
						  is_still(objects, script, offset, string));
}

/* A module's name is a URL. */
static char *path_of(const char *name)
{
	const char *at = text_after(name, "file://");
	struct buffer path = { 0 };

	if (!at || *at != '/')
		return xstrdup(name);
	for (; *at && *at != '?' && *at != '#'; at++) {
		char byte = *at;

		if (byte == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
			byte = (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16);
			at += 2;
		}
		buffer_append(&path, &byte, 1);
	}
	return buffer_take(&path);
}

struct v8_script *v8_script_read(struct v8_objects *objects, uint64_t object)
{
	const struct v8_layout *layout = objects->layout;
	auto_buffer struct buffer name = { 0 };

	if (!read_name(objects, object, layout->script.name, &name))
		return NULL;
	/* That is what the vm module calls all of its scripts by default. */
	if (text_equal(buffer_text(&name), "evalmachine.<anonymous>"))
		buffer_truncate(&name, 0);
	if (!name.length && !read_name(objects, object, layout->script.source_url, &name))
		return NULL;
	struct v8_script *script = xcalloc(1, sizeof *script);
	uint64_t hash = read_lines(objects, object, script);

	script->first_line = v8_integer(v8_field(objects, object, layout->script.line_offset));
	script->file = path_of(buffer_text(&name));
	script->source_hash = (uint32_t)(hash >> 32);
	if (hash)
		return script;
	v8_script_destroy(script);
	return NULL;
}

void v8_script_destroy(struct v8_script *script)
{
	free(script->file);
	vec_free(&script->line_starts);
	free(script);
}

size_t v8_script_bytes(const struct v8_script *script)
{
	return sizeof *script + strlen(script->file) +
	       script->line_starts.capacity * sizeof(uint32_t);
}

struct v8_place v8_script_place(const struct v8_script *script, int64_t position, size_t *hint)
{
	const uint32_t *starts = script->line_starts.items;
	size_t count = script->line_starts.count;

	if (!count || position < 0)
		return (struct v8_place){ 0 };
	size_t low = MIN(*hint, count - 1), high = low + 1;

	for (size_t stride = 1; starts[low] > position; stride *= 4) {
		high = low;
		low = subtract_or_zero(low, stride);
	}
	for (size_t stride = 1; high < count && starts[high] <= position; stride *= 4) {
		low = high;
		high = MIN(high + stride, count);
	}
	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		*(starts[middle] <= position ? &low : &high) = middle;
	}
	int64_t line = (int64_t)low + script->first_line + 1;

	*hint = low;
	return (struct v8_place){ (uint32_t)MAX(line, 0), (uint32_t)(position - starts[low] + 1) };
}
