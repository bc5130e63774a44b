/* The slow parts of reading a DSO. Each starts a job, whose result dso_set_collect() takes in. */
#pragma once

#include "dso/dso.h"

void dso_load_symbols(struct dso_set *set, struct dso *dso);

/* Waits for the symbols, for a quarter of a second at most and only the first time. */
void dso_await_symbols(struct dso_set *set, struct dso *dso);

/* Looks up the offsets in `places_wanted`. */
void dso_load_places(struct dso_set *set, struct dso *dso);

/* Asks debuginfod, once and if it is configured, and then loads the symbols again. */
void dso_download(struct dso_set *set, struct dso *dso);

/* Appends a notice for each download that is under way. */
void dso_describe_downloads(const struct dso_set *set, string_vec *notices);
