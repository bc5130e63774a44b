/* Lists of sort keys, and finding a key by its name. */
#pragma once

#include "api/key_descriptors.h"
#include "base/error.h"
#include "base/nearest.h"

/* A list of keys, in which none occurs twice. */
struct sort_keys {
	enum sort_key keys[KEY_COUNT];
	size_t count;
};

/* The keys that identify a stack frame. */
#define FUNCTION_KEYS ((struct sort_keys){ { KEY_DSO, KEY_SYMBOL }, 2 })

/* Returns the translated heading of a key's column. */
const char *sort_key_title(enum sort_key key);

/* Returns KEY_COUNT if no key has that name, after offering every name to `nearest`. */
enum sort_key sort_key_named(const char *name, struct nearest *nearest);

static inline bool sort_key_is_of_code(enum sort_key key)
{
	return key_descriptor(key)->group & FACTS_OF_CODE;
}

/* Returns the keys to use when the user names none. */
struct sort_keys sort_keys_default(bool waits);

/* Appends the keys of a list such as "comm,dso". */
bool sort_keys_parse(const char *list, struct sort_keys *keys, struct error *error);

/* Appends a key, unless the list has it already. */
void sort_keys_add(struct sort_keys *keys, enum sort_key key);
bool sort_keys_have(const struct sort_keys *keys, enum sort_key key);

/* Returns the groups of facts that the keys read, as bits of enum fact_group. */
unsigned sort_keys_groups(const struct sort_keys *keys);

static inline bool sort_keys_tell_code(const struct sort_keys *keys)
{
	return sort_keys_groups(keys) & FACTS_OF_CODE;
}

/* Whether a row with these keys takes its facts of code from its telling caller, not its leaf. */
static inline bool sort_keys_name_caller(const struct sort_keys *keys)
{
	return sort_keys_have(keys, KEY_CALLER) && !sort_keys_tell_code(keys);
}

/* Whether a row with these keys has any facts of code: its own, or its telling caller's. */
static inline bool sort_keys_give_code(const struct sort_keys *keys)
{
	return sort_keys_tell_code(keys) || sort_keys_have(keys, KEY_CALLER);
}

/* Whether a row with these keys has the facts of one function: its own, or its telling caller. */
static inline bool sort_keys_name_function(const struct sort_keys *keys)
{
	return sort_keys_have(keys, KEY_SYMBOL) || sort_keys_name_caller(keys);
}

static inline bool sort_keys_tell_tasks(const struct sort_keys *keys)
{
	return sort_keys_groups(keys) & ~FACTS_OF_CODE;
}

static inline bool sort_keys_tell_data(const struct sort_keys *keys)
{
	return sort_keys_groups(keys) & FACTS_OF_DATA;
}
