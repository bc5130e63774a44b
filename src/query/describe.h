/* Fills in the facts that the sort keys read, from the ids that a query works with. */
#pragma once

#include "query/wait_causes.h"

/* The task's facts are always filled in. The others cost more, so they must be among `groups`. */
void describe_context(struct namer *namer, uint32_t id, unsigned groups, struct facts *facts);
void describe_function(const struct namer *namer, uint32_t id, struct facts *facts);
void describe_cause(const struct namer *namer, uint32_t id, struct facts *facts);

/*
 * These copy strings into a result's arena, with "" for NULL. Rows share most of theirs, so
 * `copies` remembers each by its address.
 */
const char *copy_once(const char *text, struct arena *strings, struct u64map *copies);
void copy_facts(struct facts *facts, struct arena *strings, struct u64map *copies);
