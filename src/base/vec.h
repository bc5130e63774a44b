/* A growable array. All zeros is an empty one. The macros evaluate `vec` more than once. */
#pragma once

#include "base/mem.h"

#include <stdbool.h>
#include <string.h>

#define VEC(type)                       \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

static inline void *vec_grown(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	if (items && wanted <= *capacity)
		return items;
	size_t grown = *capacity + *capacity / 2 + 8;

	*capacity = grown > wanted ? grown : wanted;
	return xreallocarray(items, *capacity, item_size);
}

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

#define vec_reserve(vec, wanted) \
	((vec)->items = vec_grown((vec)->items, &(vec)->capacity, wanted, vec_item_size(vec)))

#define vec_push(vec, ...)                                       \
	do {                                                     \
		__typeof__(*(vec)->items) pushed_ = __VA_ARGS__; \
		vec_reserve(vec, (vec)->count + 1);              \
		(vec)->items[(vec)->count++] = pushed_;          \
	} while (0)

/* Lengthens the vector to at least `wanted` items; the new ones are zeros. */
#define vec_extend(vec, wanted)                                                \
	do {                                                                   \
		size_t wanted_ = wanted;                                       \
		if (wanted_ > (vec)->count) {                                  \
			vec_reserve(vec, wanted_);                             \
			memset((vec)->items + (vec)->count, 0,                 \
			       (wanted_ - (vec)->count) * vec_item_size(vec)); \
			(vec)->count = wanted_;                                \
		}                                                              \
	} while (0)

/* Puts an item at index `at`, moving the rest up. */
#define vec_insert(vec, at, ...)                                      \
	do {                                                          \
		__typeof__(*(vec)->items) inserted_ = __VA_ARGS__;    \
		size_t at_ = at;                                      \
		vec_reserve(vec, (vec)->count + 1);                   \
		memmove((vec)->items + at_ + 1, (vec)->items + at_,   \
			((vec)->count++ - at_) * vec_item_size(vec)); \
		(vec)->items[at_] = inserted_;                        \
	} while (0)

/* Removes `length` items from index `at` on, keeping the order of the rest. */
#define vec_remove(vec, at, length)                                               \
	do {                                                                      \
		size_t at_ = at, length_ = length;                                \
		(vec)->count -= length_;                                          \
		if (length_)                                                      \
			memmove((vec)->items + at_, (vec)->items + at_ + length_, \
				((vec)->count - at_) * vec_item_size(vec));       \
	} while (0)

#define vec_last(vec) ((vec)->items[(vec)->count - 1])

#define vec_sort(vec, compare) \
	((vec)->count ? qsort((vec)->items, (vec)->count, vec_item_size(vec), compare) : (void)0)

#define vec_shrink(vec)                                                                \
	((vec)->items = xreallocarray((vec)->items, (vec)->count, vec_item_size(vec)), \
	 (vec)->capacity = (vec)->count)

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* Declares `item` as a pointer to each item in turn. The vector must not grow meanwhile. */
#define vec_foreach(item, vec)                \
	for (__auto_type item = (vec)->items; \
	     (vec)->count && (item) < (vec)->items + (vec)->count; (item)++)

typedef VEC(int) int_vec;
typedef VEC(char *) string_vec; /* owns its strings */

static inline void int_vec_free(int_vec *numbers)
{
	vec_free(numbers);
}

static inline bool int_vec_contains(const int_vec *numbers, int wanted)
{
	vec_foreach(number, numbers)
		if (*number == wanted)
			return true;
	return false;
}

static inline bool string_vec_contains(const string_vec *strings, const char *wanted)
{
	vec_foreach(string, strings)
		if (strcmp(*string, wanted) == 0)
			return true;
	return false;
}

/* Adds a copy, unless it has that text already. */
static inline void string_vec_add_once(string_vec *strings, const char *text)
{
	if (!string_vec_contains(strings, text))
		vec_push(strings, xstrdup(text));
}

static inline void string_vec_free(string_vec *strings)
{
	vec_foreach(string, strings)
		free(*string);
	vec_free(strings);
}
