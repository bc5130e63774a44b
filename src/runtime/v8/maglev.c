#include "runtime/v8/maglev.h"

#include "base/ranges.h"

/* An exit has four relocations in a row: each a byte for its kind, one for its distance, and data.
 */
enum {
	CHARACTER_AT = 0,
	INLINING_AT = 6,
	REASON_AT = 12,
	INDEX_AT = 15,
	RECORDS_SIZE = 21,
	LONG_RECORD = 3, /* in the two lowest bits of the kind */
	NEXT_KIND = 4,
};

enum {
	HEADER_WORDS = 4,
	LARGEST_SAFEPOINTS = MIB,
};

struct exit_position {
	struct v8_position position;
	bool is_known;
};

/* Relocations are written from the end of their array downwards. */
static uint8_t byte_at(const uint8_t *end, size_t at)
{
	return *(end - 1 - at);
}

static int32_t data_at(const uint8_t *end, size_t at)
{
	uint32_t value = 0;

	for (size_t i = 0; i < sizeof value; i++)
		value |= (uint32_t)byte_at(end, at + 2 + i) << 8 * i;
	return (int32_t)value;
}

/* The kinds' numbers vary with the version, but they are consecutive. */
static bool starts_exit(const uint8_t *end)
{
	static const size_t later[] = { INLINING_AT, REASON_AT, INDEX_AT };
	size_t kind = byte_at(end, CHARACTER_AT);

	for (size_t i = 0; i < COUNT_OF(later); i++)
		if (byte_at(end, later[i]) != kind + (i + 1) * NEXT_KIND ||
		    byte_at(end, later[i] + 1))
			return false;
	return kind % NEXT_KIND == LONG_RECORD;
}

static void read_exit_positions(struct cursor relocations, struct exit_position *exits,
				size_t count)
{
	for (size_t left = relocations.left; left >= RECORDS_SIZE;) {
		const uint8_t *end = relocations.at + left;

		if (!starts_exit(end)) {
			left--;
			continue;
		}
		uint32_t index = (uint32_t)data_at(end, INDEX_AT);
		struct v8_position position = { data_at(end, CHARACTER_AT),
						data_at(end, INLINING_AT) };

		if (index < count && position.inlining >= V8_NOT_INLINED)
			exits[index] = (struct exit_position){ position, true };
		left -= RECORDS_SIZE;
	}
}

struct safepoint_format {
	uint32_t count;
	size_t pc_size, index_size, entry_size;
};

/* The header has the count and then the sizes of an entry's parts; later, after one more word. */
static struct safepoint_format format_of(const uint32_t header[HEADER_WORDS], size_t skipped)
{
	uint32_t sizes = header[skipped + 1];
	struct safepoint_format format = { header[skipped], sizes >> 4 & 7, sizes >> 7 & 7 };

	format.entry_size = 2 * format.pc_size + format.index_size + 1 + (sizes >> 1 & 7);
	if (!(sizes & 1) || sizes >> 10 || !format.pc_size || !format.index_size ||
	    format.count > LARGEST_SAFEPOINTS / format.entry_size)
		format.count = 0;
	return format;
}

size_t v8_safepoints_size(struct process_memory *memory, uint64_t address)
{
	uint32_t header[HEADER_WORDS];

	memory_read(memory, address, header, sizeof header);
	struct safepoint_format old = format_of(header, 0), new = format_of(header, 1);

	return sizeof header + MAX(old.count * old.entry_size, new.count *new.entry_size);
}

static uint64_t read_number(struct cursor *in, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value |= (uint64_t)cursor_u8(in) << 8 * i;
	return value;
}

/* Each entry has a return address, and one more than its exit's index and offset. */
static bool add_calls(const struct v8_maglev_code *code, size_t skipped,
		      const struct exit_position *exits, v8_point_vec *points)
{
	struct cursor in = code->safepoints;
	uint32_t header[HEADER_WORDS];

	cursor_copy(&in, header, sizeof header);
	struct safepoint_format format = format_of(header, skipped);

	points->count = 0;
	for (uint32_t i = 0; i < format.count; i++) {
		struct cursor entry =
			cursor_over(cursor_take(&in, format.entry_size), format.entry_size);
		uint64_t end = read_number(&entry, format.pc_size);
		uint64_t index = read_number(&entry, format.index_size) - 1;
		uint64_t exit = read_number(&entry, format.pc_size) - 1;

		if (index == UINT64_MAX)
			continue;
		if (index - code->exits.eager >= code->exits.lazy || !exits[index].is_known ||
		    exit != v8_deopt_exit_at(&code->exits, index))
			return false;
		vec_push(points, (struct v8_point){ end, exits[index].position });
		vec_push(points, (struct v8_point){ exit, exits[index].position });
	}
	return points->count == 2 * (size_t)code->exits.lazy;
}

/* A check's exit resumes at the last side effect, which is in its function but not on its line. */
static void add_checks(const struct v8_maglev_code *code, const struct exit_position *exits,
		       v8_point_vec *points)
{
	const uint8_t *bytes = code->instructions.at;
	int32_t distance;

	for (size_t end = 2 + sizeof distance;
	     end <= MIN(code->exits.start, code->instructions.left); end++) {
		const uint8_t *branch = bytes + end - sizeof distance - 2;

		if (branch[0] != 0x0f || (branch[1] & 0xf0) != 0x80)
			continue;
		memcpy(&distance, branch + 2, sizeof distance);
		uint64_t target = end + (uint64_t)(int64_t)distance;
		uint64_t index = (target - code->exits.start) / V8_DEOPT_EXIT_SIZE;

		if (index < code->exits.eager && target == v8_deopt_exit_at(&code->exits, index) &&
		    exits[index].is_known)
			vec_push(points,
				 (struct v8_point){ end, { -1, exits[index].position.inlining } });
	}
}

bool v8_maglev_points(const struct v8_maglev_code *code, v8_point_vec *points)
{
	size_t count = (size_t)code->exits.eager + code->exits.lazy;
	auto_free struct exit_position *exits = xcalloc(count + 1, sizeof *exits);

	read_exit_positions(code->relocations, exits, count);
	if (!add_calls(code, 1, exits, points) && !add_calls(code, 0, exits, points)) {
		points->count = 0;
		return false;
	}
	add_checks(code, exits, points);
	vec_sort(points, compare_starts);
	return true;
}
