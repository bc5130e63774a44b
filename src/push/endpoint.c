#include "push/endpoint.h"

#include "base/i18n.h"
#include "base/text.h"

#include <ctype.h>

#define METHOD "/push.v1.PusherService/Push"
#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-._"

/* The codes of control characters are left as they are. */
static char *percent_decode(const char *text, const char *end)
{
	struct buffer plain = { 0 };

	for (; text < end; text++) {
		bool is_code = *text == '%' && end - text > 2 && isxdigit((uint8_t)text[1]) &&
			       isxdigit((uint8_t)text[2]);
		long byte = is_code ? strtol((char[]){ text[1], text[2], 0 }, NULL, 16) : 0;

		buffer_append(&plain, byte >= ' ' ? &(char){ (char)byte } : text, 1);
		text += byte >= ' ' ? 2 : 0;
	}
	return buffer_take(&plain);
}

static bool is_host_and_port(const char *host, const char *end)
{
	const char *at = host + strspn(host, NAME_CHARACTERS);

	if (*host == '[') {
		at = host + 1 + strspn(host + 1, NAME_CHARACTERS ":%");
		if (at == host + 1 || *at++ != ']')
			return false;
	}
	if (at == host || at == end)
		return at != host;
	unsigned long port = strtoul(at + 1, NULL, 10);

	return *at == ':' && at + 1 + strspn(at + 1, DIGITS) == end && port && port <= UINT16_MAX;
}

static bool has_spaces(const char *text)
{
	for (; *text; text++)
		if ((uint8_t)*text <= ' ' || *text == '\x7f')
			return true;
	return false;
}

static void take_credentials(struct endpoint *endpoint, const char *start, const char *end)
{
	auto_free char *plain = percent_decode(start, end);

	endpoint->credentials = xasprintf("%s%s", plain, strchr(plain, ':') ? "" : ":");
}

bool endpoint_parse(struct endpoint *endpoint, const char *text, struct error *error)
{
	*endpoint = (struct endpoint){ 0 };
	if (strncasecmp(text, "http://", 7) != 0 && strncasecmp(text, "https://", 8) != 0)
		return fail_usage(error,
				  _("--push takes a URL that begins with http:// or https://"));
	const char *authority = strstr(text, "//") + 2;
	const char *path = authority + strcspn(authority, "/?"), *query = strchrnul(path, '?');
	const char *sign = strrchr(authority, '@'), *host = sign ? sign + 1 : authority;

	/* With a bare / or ? in a password, its start would be taken for the host. */
	if (host > path || strchr(text, '#') || has_spaces(text))
		return fail_usage(
			error,
			_("the URL of --push has a space, or a #, /, ? or @ out of place; write those in percent-encoding"));
	if (!is_host_and_port(host, path))
		return fail_usage(error, _("the URL of --push has no valid host and port"));
	const char *end = query;

	while (end > path && end[-1] == '/')
		end--;
	endpoint->shown =
		xasprintf("%.*s%.*s", (int)(authority - text), text, (int)(end - host), host);
	endpoint->url = xasprintf("%s%s%s", endpoint->shown,
				  text_ends_with(endpoint->shown, METHOD) ? "" : METHOD, query);
	if (sign && sign > authority)
		take_credentials(endpoint, authority, sign);
	if (*query && query[1])
		endpoint->query = percent_decode(query + 1, query + strlen(query));
	return true;
}

void endpoint_release(struct endpoint *endpoint)
{
	free(endpoint->url);
	free(endpoint->shown);
	free(endpoint->credentials);
	free(endpoint->query);
}

void endpoint_hide_secrets(struct buffer *out, const char *word)
{
	const char *slashes = strstr(word, "://");

	if (!slashes) {
		buffer_add(out, word);
		return;
	}
	const char *authority = slashes + 3, *query = authority + strcspn(authority, "?#");
	const char *sign = strrchr(authority, '@'), *host = sign ? sign + 1 : authority;

	buffer_append(out, word, (size_t)(authority - word));
	if (host > query)
		buffer_add(out, "***");
	else
		buffer_printf(out, "%s%.*s%s", sign ? "***@" : "", (int)(query - host), host,
			      *query ? "?***" : "");
}

void endpoint_erase_secrets(char *url)
{
	char *authority = strstr(url, "//") + 2, *sign = strrchr(url, '@');
	char *query = strchr(url, '?');

	if (sign)
		memset(authority, '*', (size_t)(sign - authority));
	if (query)
		memset(query + 1, '*', strlen(query + 1));
}
