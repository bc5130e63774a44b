/*
 * Reads the objects of V8's heap. A value is a tagged word: a small integer in its upper half, or
 * one more than the address of an object. An object starts with its map, which holds its type.
 *
 * Any value may be stale or garbage. So a read that fails gives 0, which is no object, and callers
 * check the type of what they find.
 */
#pragma once

#include "base/buffer.h"
#include "base/u64map.h"
#include "runtime/v8/layout.h"

enum {
	V8_WORD = 8,
	V8_FRAME_CONTEXT = -V8_WORD, /* or an integer that marks a frame which is no function's */
	V8_NO_TYPE = -1,
	V8_ARRAY_HEADER = 2 * V8_WORD, /* the map and the length */
};

struct v8_objects {
	struct process_memory *memory;
	const struct v8_layout *layout;
	struct u64map types; /* one more than each, by map */
};

static inline bool v8_is_in_job(const struct v8_objects *objects)
{
	return objects->memory->cache;
}

/* Outside a job it is false, and asks for one. */
static inline bool v8_may_read(struct v8_objects *objects)
{
	objects->memory->deferred |= !v8_is_in_job(objects);
	return v8_is_in_job(objects);
}

/* The word at that offset from the frame pointer, or 0 if the sample lacks it. */
static inline uint64_t v8_frame_word(const struct vm_frame *frame, int offset)
{
	uint64_t fp = frame->registers.values[arch.native->fp], word = 0;

	if (register_is_known(&frame->registers, arch.native->fp))
		stack_read(&frame->copy, fp + (uint64_t)(int64_t)offset, V8_WORD, &word);
	return word;
}

static inline bool v8_is_object(uint64_t value)
{
	return (value & 7) == 1 && value >> 47 == 0;
}

static inline bool v8_is_integer(uint64_t value)
{
	return (uint32_t)value == 0;
}

static inline int32_t v8_integer(uint64_t value)
{
	return (int32_t)(value >> 32);
}

/* What a weak reference refers to. Other objects stay as they are. */
static inline uint64_t v8_strong(uint64_t value)
{
	return value & ~UINT64_C(2);
}

static inline uint64_t v8_address(uint64_t object, int64_t offset)
{
	return object - 1 + (uint64_t)offset;
}

uint64_t v8_field(struct v8_objects *objects, uint64_t object, int64_t offset);

/* V8_NO_TYPE for what is no object, or one that has been moved. */
int v8_type(struct v8_objects *objects, uint64_t value);
int v8_type_of_map(struct v8_objects *objects, uint64_t map);

static inline bool v8_has_type(struct v8_objects *objects, uint64_t value, int type)
{
	return v8_type(objects, value) == type;
}

/* Of an array of values or of bytes. It is 0 for what has no length, such as `undefined`. */
uint32_t v8_length(struct v8_objects *objects, uint64_t array);

/* 0 beyond the array's end. */
uint64_t v8_element(struct v8_objects *objects, uint64_t array, int64_t index);

/* The elements of an array, or NULL if they take more than `limit` bytes. Free them. */
void *v8_copy_array(struct v8_objects *objects, uint64_t array, size_t element_size, size_t limit,
		    size_t *count);

/* A shared info's index in its script's list. */
static inline uint32_t v8_function_number(struct v8_objects *objects, uint64_t shared)
{
	return memory_u32(objects->memory, v8_address(shared, objects->layout->shared.literal_id));
}

/* The value itself, or the bytecode that it wraps if the interpreter's entry has been copied. */
uint64_t v8_bytecode_in(struct v8_objects *objects, uint64_t value);

bool v8_is_string(struct v8_objects *objects, uint64_t value);

/* A run of a string's characters, which are Latin-1 or else UTF-16. */
struct v8_characters {
	const uint8_t *bytes;
	size_t count;
	bool is_wide;
};

static inline uint16_t v8_character(const struct v8_characters *run, size_t index)
{
	return run->is_wide ? (uint16_t)(run->bytes[2 * index] | run->bytes[2 * index + 1] << 8)
			    : run->bytes[index];
}

typedef void v8_string_visitor(void *context, const struct v8_characters *run);

/* Visits up to `limit` characters in order. False if it is no string, or a damaged one. */
bool v8_visit_string(struct v8_objects *objects, uint64_t string, uint32_t limit,
		     v8_string_visitor *visit, void *context);

/* Appends up to `limit` characters as UTF-8. */
bool v8_read_string(struct v8_objects *objects, uint64_t string, uint32_t limit,
		    struct buffer *text);
