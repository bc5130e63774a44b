#include "runtime/v8/objects.h"

#include "base/number.h"
#include "base/text.h"

/* These are the same in every version. */
enum {
	MAP_TYPE = 12,
	ODDBALL_TYPE = 131,
	FIRST_MORTAL_TYPE = 1024, /* the maps of the types below it are never freed */

	STRING_LENGTH = 12,
	STRING_BODY = 16, /* the characters, the resource, or the first string it is made of */
	STRING_EXTRA = 24,
	RESOURCE_DATA = 8,

	FORM_MASK = 7,
	FORM_SEQUENTIAL = 0,
	FORM_CONS = 1,
	FORM_EXTERNAL = 2,
	FORM_SLICED = 3,
	FORM_THIN = 5,
	IS_ONE_BYTE = 8,
	IS_UNCACHED = 16,
};

enum {
	MOST_STRING_PARTS = 256,
	RUN_SIZE = 64 * KIB,
};

uint64_t v8_field(struct v8_objects *objects, uint64_t object, int64_t offset)
{
	return v8_is_object(object) ? memory_u64(objects->memory, v8_address(object, offset)) : 0;
}

static int type_in(struct v8_objects *objects, uint64_t map)
{
	uint16_t type;

	return v8_is_object(map) && memory_read(objects->memory, v8_address(map, MAP_TYPE), &type,
						sizeof type)
		       ? type
		       : V8_NO_TYPE;
}

int v8_type_of_map(struct v8_objects *objects, uint64_t map)
{
	if (!v8_is_object(map))
		return V8_NO_TYPE;
	uint64_t known = u64map_get(&objects->types, map);

	if (known)
		return (int)known - 1;
	int type = type_in(objects, map);

	if (type == V8_NO_TYPE ||
	    type_in(objects, v8_field(objects, map, 0)) != objects->layout->types.map)
		return V8_NO_TYPE;
	if (type < FIRST_MORTAL_TYPE)
		u64map_set(&objects->types, map, (uint64_t)type + 1);
	return type;
}

int v8_type(struct v8_objects *objects, uint64_t value)
{
	return v8_type_of_map(objects, v8_field(objects, value, 0));
}

uint32_t v8_length(struct v8_objects *objects, uint64_t array)
{
	int type = v8_type(objects, array);
	uint64_t length = v8_field(objects, array, V8_WORD);

	return type > ODDBALL_TYPE && type < FIRST_MORTAL_TYPE && v8_is_integer(length)
		       ? (uint32_t)MAX(v8_integer(length), 0)
		       : 0;
}

uint64_t v8_element(struct v8_objects *objects, uint64_t array, int64_t index)
{
	return index >= 0 && index < v8_length(objects, array)
		       ? v8_field(objects, array, V8_ARRAY_HEADER + index * V8_WORD)
		       : 0;
}

void *v8_copy_array(struct v8_objects *objects, uint64_t array, size_t element_size, size_t limit,
		    size_t *count)
{
	size_t length = v8_length(objects, array);
	void *copy = length <= limit / element_size
			     ? memory_copy(objects->memory, v8_address(array, V8_ARRAY_HEADER),
					   length * element_size)
			     : NULL;

	*count = copy ? length : 0;
	return copy;
}

uint64_t v8_bytecode_in(struct v8_objects *objects, uint64_t value)
{
	return v8_has_type(objects, value, objects->layout->types.interpreter_data)
		       ? v8_field(objects, value, V8_WORD)
		       : value;
}

bool v8_is_string(struct v8_objects *objects, uint64_t value)
{
	int type = v8_type(objects, value);

	return type != V8_NO_TYPE && type < objects->layout->types.first_nonstring;
}

struct string_walk {
	struct v8_objects *objects;
	v8_string_visitor *visit;
	void *context;
	unsigned parts;
};

static uint32_t string_length(struct v8_objects *objects, uint64_t string)
{
	return memory_u32(objects->memory, v8_address(string, STRING_LENGTH));
}

static bool visit_flat(struct string_walk *walk, uint64_t address, bool is_wide, uint64_t from,
		       uint64_t count)
{
	auto_free uint8_t *bytes = xmalloc(MIN(count << is_wide, RUN_SIZE));

	for (size_t part; count; from += part, count -= part) {
		part = MIN(count, (size_t)RUN_SIZE >> is_wide);
		if (!memory_read(walk->objects->memory, address + (from << is_wide), bytes,
				 part << is_wide))
			return false;
		walk->visit(walk->context, &(struct v8_characters){ bytes, part, is_wide });
	}
	return true;
}

static bool visit_part(struct string_walk *walk, uint64_t string, uint64_t from, uint64_t count)
{
	struct v8_objects *objects = walk->objects;

	if (!count)
		return true;
	if (++walk->parts > MOST_STRING_PARTS || !v8_is_string(objects, string) ||
	    from + count > string_length(objects, string))
		return false;
	int type = v8_type(objects, string);
	bool is_wide = !(type & IS_ONE_BYTE);

	if ((type & FORM_MASK) == FORM_SEQUENTIAL)
		return visit_flat(walk, v8_address(string, STRING_BODY), is_wide, from, count);
	uint64_t body = v8_field(objects, string, STRING_BODY), split, head;

	switch (type & FORM_MASK) {
	case FORM_EXTERNAL:
		return visit_flat(walk,
				  type & IS_UNCACHED
					  ? memory_u64(objects->memory, body + RESOURCE_DATA)
					  : v8_field(objects, string, STRING_EXTRA),
				  is_wide, from, count);
	case FORM_CONS:
		split = string_length(objects, body);
		head = MIN(count, subtract_or_zero(split, from));
		return visit_part(walk, body, from, head) &&
		       visit_part(walk, v8_field(objects, string, STRING_EXTRA),
				  from + head - split, count - head);
	case FORM_SLICED:
		from += (uint32_t)v8_integer(v8_field(objects, string, STRING_EXTRA));
		return visit_part(walk, body, from, count);
	case FORM_THIN:
		return visit_part(walk, body, from, count);
	default:
		return false;
	}
}

bool v8_visit_string(struct v8_objects *objects, uint64_t string, uint32_t limit,
		     v8_string_visitor *visit, void *context)
{
	if (!v8_is_string(objects, string))
		return false;
	uint32_t length = string_length(objects, string);

	return visit_part(&(struct string_walk){ objects, visit, context }, string, 0,
			  MIN(length, limit));
}

typedef VEC(uint16_t) unit_vec;

static void add_units(void *context, const struct v8_characters *run)
{
	for (size_t i = 0; i < run->count; i++)
		vec_push((unit_vec *)context, v8_character(run, i));
}

bool v8_read_string(struct v8_objects *objects, uint64_t string, uint32_t limit,
		    struct buffer *text)
{
	unit_vec units = { 0 };
	bool is_read = v8_visit_string(objects, string, limit, add_units, &units);

	for (size_t i = 0; is_read && i < units.count; i++) {
		uint32_t character = units.items[i];

		if (character >> 10 == 0xd800 >> 10 && i + 1 < units.count &&
		    units.items[i + 1] >> 10 == 0xdc00 >> 10)
			character =
				0x10000 + ((character & 0x3ff) << 10) + (units.items[++i] & 0x3ff);
		utf8_append(text, character);
	}
	vec_free(&units);
	return is_read;
}
