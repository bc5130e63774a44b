/*
 * Reports turn the result of a query into a document. The caller fits its query to the format with
 * report_fit_query(), asks the engine, and has report_write() render the result into memory; then
 * output.h puts the document in a file. Each format is one module (text, summary, json, folded,
 * pprof, html and svg), and all say where their figures come from (provenance.h). The words and
 * numbers that they share with the screen are in labels.h and figures.h. This folder sees only the
 * plain data of src/api, and never calls the engine.
 */
#pragma once

#include "report/contents.h"

/* Changes a query into the one that the format needs. */
void report_fit_query(enum format format, struct query *query);

/*
 * Makes the query for one of the report's supplements, from its fitted query. Returns false if the
 * format has no such supplement, or the run has nothing for it.
 */
bool report_supplement_query(enum format format, const struct engine_status *status,
			     enum supplement_kind kind, struct query *query);

/* Appends the document. */
void report_write(const struct report *report, struct buffer *out);
