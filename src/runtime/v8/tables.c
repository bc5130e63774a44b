#include "runtime/v8/tables.h"

enum {
	IS_EXTERNAL = 1, /* a line of V8's own source */
	CHARACTER_SHIFT = 1,
	CHARACTER_MASK = (1 << 30) - 1,
	INLINING_SHIFT = 31,
	INLINING_MASK = (1 << 16) - 1,

	/* Wide, ExtraWide and their forms with a break point scale the next one's operands. */
	PREFIX_BYTECODES = 4,
};

struct v8_position v8_position_unpack(uint64_t bits)
{
	return (struct v8_position){
		bits & IS_EXTERNAL ? -1 : (int32_t)(bits >> CHARACTER_SHIFT & CHARACTER_MASK) - 1,
		(int32_t)(bits >> INLINING_SHIFT & INLINING_MASK) - 1,
	};
}

/* Each entry has two differences in zigzag coding. The sign of the first marks a statement. */
bool v8_next_position(struct v8_position_reader *reader)
{
	uint64_t offset = cursor_uleb128(&reader->in), bits = cursor_uleb128(&reader->in);

	reader->offset += (int64_t)(offset >> 1 & INT32_MAX);
	reader->bits += bits >> 1 ^ -(bits & 1);
	reader->position = v8_position_unpack(reader->bits);
	return !reader->in.failed;
}

/* The table has the size of the prologue, and then that of each bytecode's machine code. */
bool v8_next_bytecode(struct v8_baseline_reader *reader, const struct v8_layout *layout)
{
	uint8_t first = cursor_u8(&reader->bytecode);
	bool is_prefix = first < PREFIX_BYTECODES;
	uint8_t size = is_prefix
			       ? layout->bytecode_sizes[1 + first % 2][cursor_u8(&reader->bytecode)]
			       : layout->bytecode_sizes[0][first];

	reader->pc += cursor_uleb128(&reader->table);
	reader->offset += reader->size;
	reader->size = size + is_prefix;
	return size && cursor_take(&reader->bytecode, size - 1U) && !reader->table.failed;
}
