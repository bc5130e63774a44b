#include "api/task_names.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"

enum {
	CONTAINER_ID_LENGTH = 64,
	SHORT_ID_LENGTH = 12,
	LONGEST_TASK_NAME = 15, /* the kernel cuts the rest */
};

void label_task(struct buffer *out, const char *name, int id)
{
	text_clean(out, name);
	if (id >= 0)
		buffer_printf(out, " (%d)", id);
}

/* Servers that rewrite their command lines begin them with "name:". */
static bool repeats_name(const char *word, const char *name)
{
	const char *rest = text_after(text_base_name(word), name);

	return rest && (!*rest || text_equal(rest, ":") || strlen(name) == LONGEST_TASK_NAME);
}

void label_arguments(struct buffer *out, const char *name, const char *command_line)
{
	size_t length = strcspn(command_line, " ");
	auto_free char *first = xasprintf("%.*s", (int)length, command_line);

	if (repeats_name(first, name))
		command_line += length + strspn(command_line + length, " ");
	buffer_add(out, *command_line ? " " : "");
	text_clean(out, command_line);
}

const char *task_state_name(enum task_state state)
{
	static const char *const names[] = { N_("running"), N_("sleeping"), N_("preempted") };

	return names[state];
}

struct short_name machine_name(int32_t machine)
{
	struct short_name name = { "host" };

	if (machine)
		snprintf(name.text, sizeof name.text, "guest/%d", machine);
	return name;
}

static const char *last_container_id(const char *path)
{
	const char *found = NULL;

	for (size_t length; *path; path += MAX(length, 1)) {
		length = strspn(path, "0123456789abcdef");
		if (length == CONTAINER_ID_LENGTH)
			found = path;
	}
	return found;
}

struct short_name cgroup_name(const char *path)
{
	struct short_name name;
	auto_free char *copy = xstrdup(path);
	const char *id = last_container_id(path), *unit = *path ? path : "[unknown]";

	for (char *rest = copy, *part; (part = strsep(&rest, "/"));)
		if (text_ends_with(part, ".service") || text_ends_with(part, ".scope"))
			unit = part;
	snprintf(name.text, sizeof name.text, "%.*s", id ? SHORT_ID_LENGTH : (int)strlen(unit),
		 id ? id : unit);
	return name;
}
