/* The screen. */
#pragma once

#include "api/engine.h"
#include "report/figures.h"

struct ui_settings {
	const struct scope *scope;
	struct query query; /* what the command line says; no keys for the default ones */
	uint64_t window, tick;
	uint64_t duration; /* after which the screen closes; 0 for never */
	struct columns columns;
	bool no_source;
	/* When one of these is readable, `attend` is called and says whether to quit. */
	int signals[2];
	bool (*attend)(void *context);
	void *context;
};

/* Whether standard output is a terminal that can show it. */
bool ui_can_run(void);

/* Returns when the user quits, with the terminal as it was. */
bool ui_run(struct engine *engine, const struct ui_settings *settings, struct error *error);
