/* Turns the profile's ids into the facts that sort keys read. */
#pragma once

#include "api/facts.h"
#include "query/namer.h"

/* Each fills in its own part of the facts. The strings stay valid until the query ends. */

/* Context 0 stands for no task. Naming data costs a lookup, so it is done only on request. */
void describe_context(struct namer *namer, uint32_t id, bool with_data, struct facts *facts);
void describe_function(const struct namer *namer, uint32_t id, struct facts *facts);
