#include "api/sort_keys.h"

#include "base/i18n.h"
#include "base/parse.h"

#include <strings.h>

const char *sort_key_title(enum sort_key key)
{
	return _(key_descriptor(key)->title);
}

bool sort_keys_have(const struct sort_keys *keys, enum sort_key key)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->keys[i] == key)
			return true;
	return false;
}

void sort_keys_add(struct sort_keys *keys, enum sort_key key)
{
	if (!sort_keys_have(keys, key))
		keys->keys[keys->count++] = key;
}

enum sort_key sort_key_named(const char *name, struct nearest *nearest)
{
	for (enum sort_key key = 0; key < KEY_COUNT; key++) {
		const struct key_descriptor *descriptor = key_descriptor(key);

		if (strcasecmp(name, descriptor->name) == 0 ||
		    strcasecmp(name, descriptor->alias) == 0)
			return key;
		nearest_consider(nearest, descriptor->name);
		nearest_consider(nearest, descriptor->alias);
	}
	return KEY_COUNT;
}

static bool refuse_key(const char *name, const char *suggestion, struct error *error)
{
	auto_buffer struct buffer others = { 0 };

	if (*suggestion)
		return fail_usage(error, _("unknown sort key '%s'; did you mean %s?"), name,
				  suggestion);
	for (enum sort_key key = 0; key < KEY_COUNT - 1; key++)
		buffer_printf(&others, "%s%s", key ? ", " : "", key_descriptor(key)->name);
	return fail_usage(error, _("unknown sort key '%s'; choose from %s and %s"), name,
			  others.bytes, key_descriptor(KEY_COUNT - 1)->name);
}

bool sort_keys_parse(const char *list, struct sort_keys *keys, struct error *error)
{
	CLEANUP(string_vec_free) string_vec names = { 0 };

	split_list(list, ", ", &names);
	vec_foreach(name, &names) {
		struct nearest nearest = { *name };
		enum sort_key key = sort_key_named(*name, &nearest);

		if (key == KEY_COUNT)
			return refuse_key(*name, nearest.best, error);
		sort_keys_add(keys, key);
	}
	return names.count || fail_usage(error, _("the list of sort keys is empty"));
}

struct sort_keys sort_keys_default(bool waits)
{
	if (waits)
		return (struct sort_keys){ { KEY_TID, KEY_STATE, KEY_REASON, KEY_DSO, KEY_SYMBOL },
					   5 };
	return FUNCTION_KEYS;
}

unsigned sort_keys_groups(const struct sort_keys *keys)
{
	unsigned groups = 0;

	for (size_t i = 0; i < keys->count; i++)
		groups |= key_descriptor(keys->keys[i])->group;
	return groups;
}
