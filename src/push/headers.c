#include "push/headers.h"

#include "base/i18n.h"
#include "base/text.h"

#include <errno.h>

#define MAX_FILE_SIZE (64 * KIB)
#define NAME_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&*+-.^_|~"

static bool has_controls(const char *line, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (((uint8_t)line[i] < ' ' && line[i] != '\t') || line[i] == '\x7f')
			return true;
	return false;
}

/* Returns what is wrong with the line, or NULL. */
static const char *take_line(const char *bytes, size_t length, string_vec *headers)
{
	static const char *const reserved[] = { "Content-Type", "Content-Length",
						"Content-Encoding", "Transfer-Encoding", NULL };
	auto_free char *copy = xstrndup(bytes, length);
	char *name = text_trim(copy + text_mark_length(copy)), *colon = strchr(name, ':');

	if (has_controls(bytes, length))
		return _("it has a control character; save the file as plain UTF-8 text");
	if (!*name || *name == '#')
		return NULL;
	if (colon)
		*colon = '\0';
	name = text_trim(name);
	if (!colon || !*name || name[strspn(name, NAME_CHARACTERS)])
		return _("write a header as Name: value, on one line and without quotes");
	const char *value = text_trim(colon + 1);

	if (!*value)
		return _("the header has no value");
	if (text_find_word(name, reserved) >= 0)
		return _("heattop sets the headers that describe the body");
	vec_push(headers, xasprintf("%s: %s", name, value));
	return NULL;
}

bool headers_parse(const char *bytes, size_t size, const char *path, string_vec *headers,
		   struct error *error)
{
	for (size_t at = 0, number = 1; at < size; number++) {
		size_t end = at;

		while (end < size && bytes[end] != '\n' && bytes[end] != '\r')
			end++;
		const char *problem = take_line(bytes + at, end - at, headers);

		if (problem)
			return fail(error, _("%s, line %zu: %s"), path, number, problem);
		at = end + 1 + (end + 1 < size && bytes[end] == '\r' && bytes[end + 1] == '\n');
	}
	return true;
}

bool headers_read(int fd, const char *path, string_vec *headers, struct error *error)
{
	ssize_t got = fd < 0 ? -1 : 1;
	auto_buffer struct buffer text = { 0 };
	char block[4 * KIB];

	while (got > 0 && text.length <= MAX_FILE_SIZE)
		if ((got = read(fd, block, sizeof block)) > 0)
			buffer_append(&text, block, (size_t)got);
	if (got)
		return fail(error, _("cannot read the headers in %s: %s"), path,
			    strerror(got < 0 ? errno : EFBIG));
	return headers_parse(buffer_text(&text), text.length, path, headers, error);
}

bool headers_have(const string_vec *headers, const char *name)
{
	size_t length = strlen(name);

	vec_foreach(header, headers)
		if (strncasecmp(*header, name, length) == 0 && (*header)[length] == ':')
			return true;
	return false;
}
