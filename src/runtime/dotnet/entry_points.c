#include "runtime/dotnet/entry_points.h"

#include "runtime/dotnet/spelling.h"

enum {
	BLOCK_SIZE = 16, /* the elements in each tree of the array */
	HAS_LOW_HALF = 1,
	HAS_HIGH_HALF = 2,
	HAS_FIXUPS = 1,
};

/* The count of low one bits in the first byte is that of the bytes after it. */
static uint32_t take_number(struct cursor *in, unsigned *bits)
{
	uint32_t value = cursor_u8(in);
	unsigned more = (unsigned)__builtin_ctz(~value);

	*bits = more < 4 ? 7 * (more + 1) : 32;
	if (more >= 4)
		return cursor_u32(in);
	for (unsigned i = 1; i <= more; i++)
		value |= (uint32_t)cursor_u8(in) << 8 * i;
	return value >> (more + 1);
}

static uint32_t take_unsigned(struct cursor *in)
{
	return take_number(in, &(unsigned){ 0 });
}

static int64_t take_signed(struct cursor *in)
{
	unsigned bits;
	int64_t value = take_number(in, &bits);

	return value >> (bits - 1) ? value - (INT64_C(1) << bits) : value;
}

/* Both tables start with offsets from that start, each of 1, 2 or 4 bytes. */
static uint32_t offset_at(struct cursor index, unsigned width_bits, uint64_t number)
{
	struct cursor in = cursor_from(index, number << width_bits);

	return width_bits == 0   ? cursor_u8(&in)
	       : width_bits == 1 ? cursor_u16(&in)
				 : cursor_u32(&in);
}

static void add_entry(struct entry_points *points, struct cursor in, uint32_t entry)
{
	uint32_t coded = take_unsigned(&in), function = coded >> (coded & HAS_FIXUPS ? 2 : 1);

	if (!in.failed && function < points->count)
		points->entries[function] = points->entries[function] ? ENTRY_SHARED : entry;
}

/* A node has the low half of its elements after it and the high half further on, or only one. */
static void add_tree(struct entry_points *points, struct cursor node, uint32_t first, uint32_t size)
{
	if (size == 1) {
		add_entry(points, node, first + 1);
		return;
	}
	struct cursor next = node;
	uint32_t coded = take_unsigned(&next), value = coded >> 2;
	uint32_t only = first - first % BLOCK_SIZE + value;

	if (coded & HAS_LOW_HALF)
		add_tree(points, next, first, size / 2);
	if (coded & HAS_HIGH_HALF)
		add_tree(points, cursor_from(node, value), first + size / 2, size / 2);
	if (!(coded & (HAS_LOW_HALF | HAS_HIGH_HALF)) && only - first < size)
		add_entry(points, next, only + 1);
}

void entry_points_add_methods(struct entry_points *points, struct cursor array)
{
	uint32_t header = take_unsigned(&array), count = header >> 2;

	for (uint32_t block = 0; block * BLOCK_SIZE < count && block < array.left; block++)
		add_tree(points, cursor_from(array, offset_at(array, header & 3, block)),
			 block * BLOCK_SIZE, BLOCK_SIZE);
}

/* The buckets lie one after another. Each item is a byte of its hash, and the way to its entry. */
void entry_points_add_instances(struct entry_points *points, struct cursor table)
{
	struct cursor index = table;
	uint8_t header = cursor_u8(&index);

	if (header >> 2 >= 32)
		return;
	uint32_t start = offset_at(index, header & 3, 0),
		 end = offset_at(index, header & 3, UINT64_C(1) << (header >> 2));
	size_t work_left = 4 * table.left; /* signatures do not overlap, unless they are damaged */

	for (struct cursor in = cursor_from(index, start); in.left && index.left - in.left < end;) {
		cursor_u8(&in);
		uint64_t offset = table.left - in.left;

		offset += (uint64_t)take_signed(&in);
		struct cursor entry = cursor_from(table, offset);
		size_t before = entry.left =
			entry.left < LONGEST_SIGNATURE ? entry.left : LONGEST_SIGNATURE;

		skip_instance(&entry);
		if (before - entry.left > work_left)
			return;
		work_left -= before - entry.left;
		add_entry(points, entry, ENTRY_INSTANCE | (uint32_t)offset);
	}
}
