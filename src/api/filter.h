/*
 * Which samples a query counts. A condition on the task selects samples. A condition on code
 * selects frames: a list counts the frames that pass, and a tree the stacks that have one.
 */
#pragma once

#include "api/sort_keys.h"

struct filter_term {
	enum sort_key key;
	struct key_value value;
};

/* All zeros lets everything through but idle time. A filter owns none of its strings. */
struct filter {
	struct filter_term terms[KEY_COUNT]; /* all must hold; no key has two */
	size_t term_count;

	/* For each key, the texts that its value may have. NULL or an empty list allows any. */
	const string_vec *allowed[KEY_COUNT];

	const char *text; /* part of a name, or NULL; in lower case, it matches either case */
	bool text_in_code, text_in_tasks;

	bool kernel_only, hide_kernel, hide_user, show_idle;
	bool hide_idle_waits; /* those that are only for work */
};

/* Requires a key to have that value, in place of any that was required before. */
void filter_require(struct filter *filter, enum sort_key key, struct key_value value);

/* Whether the filter has a term or a list of allowed texts for the key. */
bool filter_restricts(const struct filter *filter, enum sort_key key);

/* Whether it searches code for a text or a list of names. */
bool filter_searches_code(const struct filter *filter);

/* Whether a sample may pass by the name of a caller. */
bool filter_tests_code(const struct filter *filter);

/* Whether it may select an inlined function by its name. */
bool filter_may_name_inlined(const struct filter *filter);

/* Returns the groups of facts that its terms and lists read, as bits of enum fact_group. */
unsigned filter_groups(const struct filter *filter);

/* Whether the facts meet every term and list that concerns those groups. */
bool filter_admits(const struct filter *filter, unsigned groups, const struct facts *facts,
		   enum measure measure);

/* Returns the keys in whose values the text is looked for, when `shown` are the columns. */
struct sort_keys filter_searched_keys(const struct filter *filter, const struct sort_keys *shown);

/* Whether one of those keys concerns those groups and has the filter's text in its value. */
bool filter_finds_text(const struct filter *filter, const struct sort_keys *searched,
		       unsigned groups, const struct facts *facts);

uint64_t filter_hash(const struct filter *filter);
