/*
 * The names of script functions as they are shown. A function goes by its bare name until a
 * namesake is met. From then on each has as much of its origin as tells them apart, as in
 * "parse [json.js]" and "parse [url/index.js]".
 */
#pragma once

#include "api/facts.h"
#include "base/interner.h"
#include "base/strpool.h"
#include "base/u64map.h"

/* All zeros is an empty one. */
struct script_names {
	struct strpool strings;
	struct interner functions;
	struct u64map claims; /* from a spelling to the last function that was given it */
};

void script_names_deinit(struct script_names *names);

/* Returns the function's id, which is never 0. The strings are copied. */
uint32_t script_names_meet(struct script_names *names, struct script_identity identity);

/* These strings last as long as the table does. For id 0 they are empty. */
struct script_identity script_names_identity(const struct script_names *names, uint32_t id);
const char *script_names_shown(const struct script_names *names, uint32_t id);
