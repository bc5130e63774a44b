/*
 * A sort key is a way to tell samples apart, such as by thread or by function. Each key is one
 * descriptor, which grouping, filters, searching, the screen and the reports all work from.
 * To add a key, name it in the enum and describe it in key_descriptors.c or wait_keys.c.
 */
#pragma once

#include "api/facts.h"
#include "api/key_value.h"
#include "base/buffer.h"

/* The screen's menu lists the keys in this order. Those of waits come last. */
enum sort_key {
	KEY_COMM,
	KEY_TID,
	KEY_TGID,
	KEY_DSO,
	KEY_SYMBOL,
	KEY_CPU,
	KEY_CGROUP,
	KEY_CMDLINE,
	KEY_STATE,
	KEY_MACHINE,
	KEY_DSO_DADDR,
	KEY_SYMBOL_DADDR,
	KEY_SRCLINE,
	KEY_SRCFILE,
	KEY_LANGUAGE,
	KEY_TIER,
	KEY_REASON,
	KEY_CALLER,
	KEY_RESOURCE,
	KEY_WAKER,
	KEY_IDLE,
	KEY_COUNT
};

enum key_flags {
	KEY_PLAIN = 0,
	KEY_ALWAYS_SEARCHED = 1, /* a filter's text is looked for even if the column is not shown */
	KEY_FILTERS_ONLY_WAITS = 2,
};

struct key_descriptor {
	const char *name, *alias; /* as --sort takes them */

	/* These three are untranslated. */
	const char *title, *help;
	const char *zoom_word; /* precedes the label in the trail of zooms; or NULL */

	enum fact_group group; /* the only facts that `value` may read */
	unsigned flags;
	enum sort_key next_level; /* Enter on a row opens the view that lists by this key */

	struct key_value (*value)(const struct facts *facts);
	/* Appends the text of a cell in the key's column, cleaned for a terminal. */
	void (*label)(struct buffer *out, const struct facts *facts);
	/* Adds what the key contributes to a row in JSON. */
	void (*members)(key_member_vec *members, const struct facts *facts);
};

/* It takes exactly one argument for each member, so leaving one out does not compile. */
#define KEY(a, b, c, d, e, f, g, h, i, j, k)    \
	{                                       \
		a, b, c, d, e, f, g, h, i, j, k \
	}
