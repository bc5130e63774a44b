/* The values of options that take more than a number. */
#pragma once

#include "cli/options.h"

/* Adds ids, and for processes also names, to a scope of that kind. */
bool parse_targets(const struct host *host, const char *list, enum scope_kind kind,
		   struct scope *scope, struct error *error);
bool parse_user(const char *user, struct scope *scope, struct error *error);
bool parse_call_graph(const char *list, struct options *options, struct error *error);

bool parse_fields(const char *list, struct options *options, struct error *error);
bool parse_widths(const char *list, struct columns *columns, struct error *error);
bool parse_last_frames(const char *pattern, struct options *options, struct error *error);

/* Pages, or bytes with a unit. */
bool parse_ring_size(const char *text, size_t *size, struct error *error);

/* Names, or file://PATH for a file that has one on each line. */
bool parse_name_list(const char *list, string_vec *names, struct options *options,
		     struct error *error);

/* Makes it an absolute path. Free it. */
char *parse_directory(const char *path, struct error *error);
