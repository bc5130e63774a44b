/*
 * The URL of --push, split into what may be shown and what may not. This is done without libcurl,
 * because the options are checked before it is loaded. No message repeats the URL.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct endpoint {
	char *url;         /* of the API's method, with the query but without the credentials */
	char *shown;       /* as it was given, without either */
	char *credentials; /* "user:password", decoded; or NULL */
	char *query;       /* decoded; or NULL */
};

/* The text is the server's base URL, or that of the method. Release it even after a failure. */
bool endpoint_parse(struct endpoint *endpoint, const char *text, struct error *error);
void endpoint_release(struct endpoint *endpoint);

#define auto_endpoint CLEANUP(endpoint_release)

/* Appends a word of the command line, without the credentials and the query of a URL in it. */
void endpoint_hide_secrets(struct buffer *out, const char *word);

/* Overwrites them with asterisks, in a URL that endpoint_parse() takes. */
void endpoint_erase_secrets(char *url);
