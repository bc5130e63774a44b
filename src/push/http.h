/*
 * POST requests through libcurl, which is loaded only when a client is made. A client keeps its
 * connection open, and follows no redirect, as that would hand its headers to another server.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

#include <stdint.h>

struct http;

struct http_answer {
	long status;          /* 0 if there was no answer */
	uint64_t retry_after; /* or 0 */
	struct buffer text;   /* the start of the body, or else why there was no answer */
};

/* NULL on failure. */
struct http *http_create(struct error *error);
void http_destroy(struct http *http);

/* It may overrun a deadline while the system's resolver does not return. Free the text. */
struct http_answer http_post(struct http *http, const char *url, const string_vec *headers,
			     const struct buffer *body);

/* Ends the present request and later ones at that time. Any thread may call it. */
void http_set_deadline(struct http *http, uint64_t deadline);
