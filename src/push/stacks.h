/*
 * A result's traces as the server keeps them: by service, and without threads or addresses. Those
 * that are then equal are added up. Their order depends only on their names, so the same interval
 * gives the same profiles after a restart.
 */
#pragma once

#include "api/result.h"
#include "base/strpool.h"

struct service_stack {
	const char *service;
	const char *reason;    /* of a wait, or "" */
	const uint32_t *steps; /* indexes into `sites`, from the leaf */
	size_t depth;
	struct amount amount;
};

struct service_stacks {
	VEC(struct service_stack) all;        /* those of a service are together */
	VEC(const struct trace_site *) sites; /* no two have the same file and frames */
	uint32_t *steps;
	struct strpool services;
};

/* The traces must outlive them. Equal services are the same pointer. */
void service_stacks_init(struct service_stacks *stacks, const struct traces *traces);
void service_stacks_deinit(struct service_stacks *stacks);
