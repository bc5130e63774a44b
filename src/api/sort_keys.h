/* What tells the rows of a list apart. */
#pragma once

#include "base/error.h"
#include "base/nearest.h"

enum sort_key {
	KEY_COMM,
	KEY_TID,
	KEY_TGID,
	KEY_DSO,
	KEY_SYMBOL,
	KEY_CPU,
	KEY_CGROUP,
	KEY_STATE,
	KEY_MACHINE,
	KEY_DSO_DADDR,
	KEY_SYMBOL_DADDR,
	KEY_SRCLINE,
	KEY_COUNT
};

struct sort_keys {
	enum sort_key keys[KEY_COUNT];
	size_t count;
};

/* As it is typed and as it is in JSON; and as a column's heading, translated. */
const char *sort_key_name(enum sort_key key);
const char *sort_key_title(enum sort_key key);

/* KEY_COUNT if there is none of that name, which then makes `nearest` consider all. */
enum sort_key sort_key_named(const char *name, struct nearest *nearest);

/* Appends the keys of a list such as "comm,dso". One that is there already is skipped. */
bool sort_keys_parse(const char *list, struct sort_keys *keys, struct error *error);
void sort_keys_add(struct sort_keys *keys, enum sort_key key);
bool sort_keys_have(const struct sort_keys *keys, enum sort_key key);

/* Those that name a frame. */
#define FUNCTION_KEYS ((struct sort_keys){ { KEY_DSO, KEY_SYMBOL }, 2 })

/* The keys when none are asked for. */
struct sort_keys sort_keys_default(bool waits);

/* Whether it tells code apart, rather than tasks. */
static inline bool sort_key_is_of_code(enum sort_key key)
{
	return key == KEY_DSO || key == KEY_SYMBOL || key == KEY_SRCLINE;
}
bool sort_keys_tell_code(const struct sort_keys *keys);
bool sort_keys_tell_tasks(const struct sort_keys *keys);
bool sort_keys_tell_data(const struct sort_keys *keys);
