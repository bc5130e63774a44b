/* What a sort key makes of a sample's facts: a value to compare, and members for JSON. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <stdint.h>

/* Two samples share a row if all three parts are equal. A key uses only the parts it needs. */
struct key_value {
	const char *text;      /* what a search looks at; NULL to search the label instead */
	const char *qualifier; /* tells equal texts apart, as a DSO does for a symbol; or NULL */
	uint64_t number;
};

bool key_value_equal(struct key_value a, struct key_value b);

/* The hash depends only on the contents, so it is the same in every query. */
uint64_t key_value_hash(struct key_value value);

/* Returns the same value with its strings in the arena. */
struct key_value key_value_copy(struct key_value value, struct arena *strings);

struct key_member {
	const char *name;
	char *text;     /* NULL if the member is a number */
	int64_t number; /* negative if it is unknown */
	bool is_flag;   /* the number is 0 or 1, for false or true */
};

typedef VEC(struct key_member) key_member_vec;

/* Several keys may give a member of the same name. The first one stays. */
void key_members_add_text(key_member_vec *members, const char *name, const char *text);
void key_members_add_number(key_member_vec *members, const char *name, int64_t number);
void key_members_add_flag(key_member_vec *members, const char *name, bool flag);
void key_members_free(key_member_vec *members);
