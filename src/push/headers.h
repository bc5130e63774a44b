/*
 * The file of --push-headers: a "Name: value" on each line. It may have comments, blank lines, CRLF
 * and a byte order mark. It holds secrets, so a message gives a line's number and never its text.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Both append each header as "Name: value". The path is for messages. */
bool headers_parse(const char *bytes, size_t size, const char *path, string_vec *headers,
		   struct error *error);
/* A negative descriptor stands for an open that has just failed. */
bool headers_read(int fd, const char *path, string_vec *headers, struct error *error);

bool headers_have(const string_vec *headers, const char *name);
