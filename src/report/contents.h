/* Everything that goes into a report. It is plain data, so any thread can render it. */
#pragma once

#include "api/status.h"
#include "report/figures.h"
#include "report/format.h"

struct report {
	enum format format;
	const struct scope *scope;
	const struct engine_status *status;
	const struct query *query; /* as report_fit_query() left it */
	const struct result *result;
	struct columns columns;
	const char *path; /* where it goes, or NULL; a name that ends in .gz has it compressed */
};
