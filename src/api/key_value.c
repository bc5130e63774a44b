#include "api/key_value.h"

#include "base/hash.h"
#include "base/text.h"

static bool same_text(const char *a, const char *b)
{
	return a == b || (a && b && text_equal(a, b));
}

bool key_value_equal(struct key_value a, struct key_value b)
{
	return a.number == b.number && same_text(a.text, b.text) &&
	       same_text(a.qualifier, b.qualifier);
}

uint64_t key_value_hash(struct key_value value)
{
	uint64_t hash = value.text ? hash_string(value.text) : 0;

	if (!value.qualifier)
		return hash + value.number;
	return hash_mix(hash_mix(hash_string(value.qualifier), hash), value.number);
}

struct key_value key_value_copy(struct key_value value, struct arena *strings)
{
	if (value.text)
		value.text = arena_string(strings, value.text);
	if (value.qualifier)
		value.qualifier = arena_string(strings, value.qualifier);
	return value;
}

static bool has_member(const key_member_vec *members, const char *name)
{
	vec_foreach(member, members)
		if (text_equal(member->name, name))
			return true;
	return false;
}

void key_members_add_text(key_member_vec *members, const char *name, const char *text)
{
	if (!has_member(members, name))
		vec_push(members, { name, xstrdup(text) });
}

void key_members_add_number(key_member_vec *members, const char *name, int64_t number)
{
	if (!has_member(members, name))
		vec_push(members, { name, .number = number });
}

void key_members_add_flag(key_member_vec *members, const char *name, bool flag)
{
	vec_push(members, { name, .number = flag, .is_flag = true });
}

void key_members_free(key_member_vec *members)
{
	vec_foreach(member, members)
		free(member->text);
	vec_free(members);
}
