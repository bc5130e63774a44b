#include "cli/config.h"

#include "base/i18n.h"
#include "base/text.h"
#include "cli/mistakes.h"
#include "os/file.h"
#include "os/safe_open.h"

#include <ctype.h>
#include <errno.h>

enum {
	MAX_CONFIG_SIZE = MIB
};

char *config_path(void)
{
	const char *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");

	if (base && *base == '/')
		return xasprintf("%s/heattop/config", base);
	return home && *home ? xasprintf("%s/.config/heattop/config", home) : NULL;
}

bool config_blame(const char *path, int line, struct error *error)
{
	auto_free char *cause = xstrdup(error->message);

	error_set(error, error->usage, _("%s, line %d: %s"), path, line, cause);
	return false;
}

static const struct option_entry *find_entry(const char *prefix, const char *name)
{
	for (const struct option_entry *entry = option_table; entry < option_table + option_count;
	     entry++)
		if (entry->name && text_after(entry->name, prefix) &&
		    text_equal(entry->name + strlen(prefix), name))
			return entry;
	return NULL;
}

/* Strips a value's quotes or its trailing comment. Returns NULL if a quote is left open. */
static char *unquote(char *value)
{
	char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : value;

	if (end != value) {
		if (!end || !strchr("#;", *text_trim(end + 1)))
			return NULL;
		*end = '\0';
		return value + 1;
	}
	while (*end && !(strchr("#;", *end) && (end == value || isspace((unsigned char)end[-1]))))
		end++;
	*end = '\0';
	return text_trim(value);
}

static bool read_switch(struct given *given, struct error *error)
{
	static const char *const on[] = { "yes", "true", "on", "1", NULL };
	static const char *const off[] = { "no", "false", "off", "0", NULL };

	if (text_find_word(given->value, off) >= 0)
		given->entry = find_entry("no-", given->entry->name);
	else if (*given->value && text_find_word(given->value, on) < 0)
		return fail_usage(error, _("%s is yes or no, not '%s'"), given->entry->name,
				  given->value);
	return true;
}

/* A line that sets nothing leaves `given->entry` NULL. */
static bool read_line(char *line, struct given *given, struct error *error)
{
	static const int actions[] = { 'h',
				       'V',
				       'i',
				       OPTION_DAEMON,
				       OPTION_PAST,
				       OPTION_CHECK,
				       OPTION_LIST_EVENTS,
				       OPTION_NO_CONFIG };

	if (strchr("#;", *line) || strcasecmp(line, "[heattop]") == 0)
		return true;
	line += strspn(line, "-");
	size_t length = strcspn(line, "=: \t#;");
	auto_free char *name = xstrndup(line, length);
	char *value = text_trim(line + length);

	for (char *letter = name; *letter; letter++)
		*letter = (char)(*letter == '_' ? '-' : tolower((unsigned char)*letter));
	given->entry = find_entry("", name);
	given->value = unquote(text_trim(value + (*value == '=' || *value == ':')));
	if (!given->entry)
		return *name ? refuse_option_name(name, error)
			     : fail_usage(error, _("an option's name must come first"));
	for (size_t i = 0; i < COUNT_OF(actions); i++)
		if (given->entry->id == actions[i])
			return fail_usage(error, _("--%s is only for the command line"), name);
	if (!given->value)
		return fail_usage(error, _("the quotes do not enclose the whole value"));
	if (!given->entry->value)
		return read_switch(given, error);
	return *given->value || fail_usage(error, _("%s needs a value; see heattop --help"), name);
}

/* No shell has expanded the value, so "~/" is expanded here. */
static const char *keep_value(const struct given *given, struct arena *strings)
{
	auto_free char *value = file_expand_home(given->value);

	return arena_string(strings, value);
}

bool config_read(const char *path, given_vec *options, struct arena *strings, struct error *error)
{
	auto_close int fd = open_regular(path);

	/* An unreachable home directory, as under sudo -u, counts as having no config file. */
	if (fd < 0)
		return errno == ENOENT || errno == ENOTDIR || access(path, F_OK) != 0 ||
		       fail(error, _("cannot read %s: %s"), path, strerror(errno));
	size_t size = (size_t)lseek(fd, 0, SEEK_END);

	if (size > MAX_CONFIG_SIZE)
		return fail_usage(error, _("%s is larger than 1 MiB, the limit for a config file"),
				  path);
	auto_free char *text = xcalloc(size + 1, 1);

	if (file_read_at(fd, text, size, 0) > strlen(text))
		return fail_usage(error, _("%s is in UTF-16 or is no text; save it as UTF-8"),
				  path);
	char *rest = text + text_mark_length(text);
	const char *ending = strchr(text, '\n') ? "\n" : "\r";

	for (int line = 1; rest; line++) {
		struct given given = { .line = line };

		if (!read_line(text_trim(strsep(&rest, ending)), &given, error))
			return config_blame(path, line, error);
		if (given.entry)
			vec_push(options, { given.entry, keep_value(&given, strings), line });
	}
	return true;
}
