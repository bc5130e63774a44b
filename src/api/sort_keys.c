#include "api/sort_keys.h"

#include "base/i18n.h"
#include "base/parse.h"

#include <strings.h>

static const struct {
	const char *name, *alias, *title;
} known_keys[KEY_COUNT] = {
	[KEY_COMM] = { "comm", "command", N_("Command") },
	[KEY_TID] = { "tid", "pid", N_("Thread") },
	[KEY_TGID] = { "tgid", "process", N_("Process") },
	[KEY_DSO] = { "dso", "dso", N_("Shared object") },
	[KEY_SYMBOL] = { "symbol", "sym", N_("Symbol") },
	[KEY_CPU] = { "cpu", "cpu", N_("CPU") },
	[KEY_CGROUP] = { "cgroup", "cgroup", N_("Cgroup") },
	[KEY_STATE] = { "state", "state", N_("State") },
	[KEY_MACHINE] = { "machine", "guest", N_("Machine") },
	[KEY_DSO_DADDR] = { "dso_daddr", "dso_daddr", N_("Data object") },
	[KEY_SYMBOL_DADDR] = { "symbol_daddr", "sym_daddr", N_("Data symbol") },
	[KEY_SRCLINE] = { "srcline", "line", N_("Source line") },
};

const char *sort_key_name(enum sort_key key)
{
	return known_keys[key].name;
}

const char *sort_key_title(enum sort_key key)
{
	return _(known_keys[key].title);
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
	enum sort_key key = 0;

	for (; key < KEY_COUNT && strcasecmp(name, known_keys[key].name) != 0 &&
	       strcasecmp(name, known_keys[key].alias) != 0;
	     key++) {
		nearest_consider(nearest, known_keys[key].name);
		nearest_consider(nearest, known_keys[key].alias);
	}
	return key;
}

bool sort_keys_parse(const char *list, struct sort_keys *keys, struct error *error)
{
	CLEANUP(string_vec_free) string_vec names = { 0 };

	split_list(list, ", ", &names);
	vec_foreach(name, &names) {
		struct nearest nearest = { *name };
		enum sort_key key = sort_key_named(*name, &nearest);

		if (key == KEY_COUNT && *nearest.best)
			return fail_usage(error, _("unknown sort key '%s'; did you mean %s?"),
					  *name, nearest.best);
		if (key == KEY_COUNT)
			return fail_usage(
				error,
				_("unknown sort key '%s'; choose from comm, tid, tgid, dso, symbol, srcline, cpu, cgroup, state, machine, dso_daddr and symbol_daddr"),
				*name);
		sort_keys_add(keys, key);
	}
	return names.count || fail_usage(error, _("the list of sort keys is empty"));
}

struct sort_keys sort_keys_default(bool waits)
{
	if (waits)
		return (struct sort_keys){ { KEY_TID, KEY_STATE, KEY_DSO, KEY_SYMBOL }, 4 };
	return FUNCTION_KEYS;
}

bool sort_keys_tell_code(const struct sort_keys *keys)
{
	return sort_keys_have(keys, KEY_DSO) || sort_keys_have(keys, KEY_SYMBOL) ||
	       sort_keys_have(keys, KEY_SRCLINE);
}

bool sort_keys_tell_tasks(const struct sort_keys *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		if (!sort_key_is_of_code(keys->keys[i]))
			return true;
	return false;
}

bool sort_keys_tell_data(const struct sort_keys *keys)
{
	return sort_keys_have(keys, KEY_DSO_DADDR) || sort_keys_have(keys, KEY_SYMBOL_DADDR);
}
