/* A report on a made-up world, whose answers a test may alter before it is written. */
#pragma once

#include "report/report.h"
#include "tests/support/world.h"

/* It is of the process "app" (10) on the host "web1", from 2026-03-01 00:00:00 UTC on. */
struct made_report {
	struct report report;
	struct scope scope;
	struct engine_status status;
	struct query query, further_queries[SUPPLEMENTS];
	struct result *result, *further_results[SUPPLEMENTS];
};

/* Markup, quotes, control bytes, invalid UTF-8, what XML forbids, and bidirectional controls. */
#define HOSTILE_NAME                                                                        \
	"]]></title></text></svg></script><img src=x>&amp;\"'\n\033[2J\xff\xc0\xef\xbf\xbe" \
	"\xef\xbf\xbf\xed\xa0\x80\xe2\x80\xae\xe2\x81\xa6\xd8\x9c\xe2\x81\xa9\xe2\x80\xac"

void made_report_ask(struct made_report *made, struct world *world, enum format format,
		     struct query query);

/* Replaces the start of the name of every function that has that prefix. */
void made_report_rename(struct made_report *made, const char *prefix, const char *name);

/* Writes the document, which lasts until the test ends, and frees the answers. */
const char *made_report_write(struct made_report *made);

/* Asks and writes. */
const char *made_report(struct world *world, enum format format, struct query query);

/* Opens a file in a headless browser, and returns its document as the scripts have left it. */
const char *browse(const char *name);
