/* Everything that goes into a report. It is plain data, so any thread can render it. */
#pragma once

#include "api/status.h"
#include "report/figures.h"
#include "report/format.h"

/* What a summary has besides the answer to its own query. */
enum supplement_kind {
	SUPPLEMENT_OTHER_MEASURE, /* the waits if the query is of samples, and the reverse */
	SUPPLEMENT_PROCESSES,     /* a list by process of what the query itself counts */
	SUPPLEMENTS
};

struct supplement {
	const struct query *query;
	const struct result *result; /* NULL if the report lacks it */
};

struct report {
	enum format format;
	const struct scope *scope;
	const struct engine_status *status;
	const struct query *query; /* as report_fit_query() left it */
	const struct result *result;
	struct columns columns;
	const char *path; /* where it goes, or NULL; a name that ends in .gz has it compressed */
	/* By key, the labels of the filter's terms, whose values may be mere serials; or NULL. */
	const char *zoom_labels[KEY_COUNT];
	struct supplement supplements[SUPPLEMENTS];
};
