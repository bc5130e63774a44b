#include "perfdata/event_names.h"

#include "base/number.h"
#include "base/text.h"

#define TRACING_DATA_MAGIC "\x17\x08\x44tracing"

enum {
	UPDATE_OF_NAME = 2,
	NAME_SIZE = sizeof(struct event_spec){ 0 }.name,
};

static void give_name(struct recorded_event *event, const char *name, size_t size)
{
	if (!name || !size || !*name)
		return;
	snprintf(event->spec.name, NAME_SIZE, "%.*s", (int)MIN(size, NAME_SIZE - 1), name);
	event->is_named = true;
}

void event_names_add_descriptions(struct catalogue *catalogue, struct cursor in)
{
	uint32_t count = cursor_u32(&in), attr_size = cursor_u32(&in);

	string_vec_free(&catalogue->early_names);
	for (size_t i = 0; i < MIN(count, MAX_RECORDED_EVENTS) && !in.failed; i++) {
		cursor_take(&in, attr_size);
		uint64_t ids = cursor_u32(&in), size = cursor_u32(&in);
		const char *name = cursor_take(&in, size);

		if (i < catalogue->events.count)
			give_name(&catalogue->events.items[i], name, size);
		else if (name && !catalogue->events.count)
			vec_push(&catalogue->early_names,
				 xasprintf("%.*s", (int)MIN(size, NAME_SIZE - 1), name));
		cursor_take(&in, ids * sizeof(uint64_t));
	}
}

void event_names_apply_early(struct catalogue *catalogue)
{
	size_t last = catalogue->events.count - 1;

	if (last < catalogue->early_names.count)
		give_name(&catalogue->events.items[last], catalogue->early_names.items[last],
			  NAME_SIZE);
}

void event_names_add_update(struct catalogue *catalogue, struct cursor in)
{
	uint64_t kind = cursor_u64(&in);
	uint64_t number = u64map_get(&catalogue->event_of_id, cursor_u64(&in));

	if (kind == UPDATE_OF_NAME && number && !in.failed)
		give_name(&catalogue->events.items[number - 1], (const char *)in.at, in.left);
}

/* A name that the user gave, which the other sources have, comes first. */
static void name_tracepoint(struct catalogue *catalogue, uint64_t id, const char *name, size_t size)
{
	vec_foreach(event, &catalogue->events)
		if (!event->is_named && event->spec.attr.type == PERF_TYPE_TRACEPOINT &&
		    event->spec.attr.config == id)
			give_name(event, name, size);
}

void event_names_add_type(struct catalogue *catalogue, struct cursor in)
{
	uint64_t id = cursor_u64(&in);

	if (!in.failed)
		name_tracepoint(catalogue, id, (const char *)in.at, in.left);
}

static struct cursor take_sized(struct cursor *in)
{
	uint64_t size = cursor_u64(in);
	const void *bytes = cursor_take(in, size);

	return cursor_over(bytes, bytes ? size : 0);
}

/* Each is a copy of a tracepoint's `format` file, whose first two lines have its name and id. */
static void read_formats(struct catalogue *catalogue, struct cursor *in, const char *system)
{
	for (uint32_t count = cursor_u32(in); count && !in->failed; count--) {
		struct cursor format = take_sized(in);
		char head[2 * NAME_SIZE] = "";

		if (format.left)
			memcpy(head, format.at, MIN(format.left, sizeof head - 1));
		char *rest = head;
		const char *event = text_after(strsep(&rest, "\n"), "name: ");
		const char *number = rest ? text_after(rest, "ID: ") : NULL;

		if (!event || !number)
			continue;
		auto_free char *name = xasprintf("%.*s:%s", NAME_SIZE, system, event);

		name_tracepoint(catalogue, strtoull(number, NULL, 10), name, strlen(name));
	}
}

void event_names_add_tracing_data(struct catalogue *catalogue, struct cursor in)
{
	const char *magic = cursor_take(&in, strlen(TRACING_DATA_MAGIC));

	if (!magic || memcmp(magic, TRACING_DATA_MAGIC, strlen(TRACING_DATA_MAGIC)) != 0)
		return;
	cursor_string(&in);                     /* a version */
	cursor_take(&in, 2 + sizeof(uint32_t)); /* byte order, and sizes of a word and a page */
	for (int header = 0; header < 2; header++) {
		cursor_string(&in);
		take_sized(&in);
	}
	read_formats(catalogue, &in, "ftrace");
	for (uint32_t systems = cursor_u32(&in); systems && !in.failed; systems--)
		read_formats(catalogue, &in, cursor_string(&in));
}

/* A generic event keeps its name, as it may stand for one event of each kind of core. */
void event_names_refresh(const struct catalogue *catalogue, event_spec_vec *shown)
{
	vec_foreach(event, &catalogue->events)
		if (event->is_named && !event->of_waits && event->place < shown->count &&
		    event->spec.attr.type != PERF_TYPE_HARDWARE &&
		    event->spec.attr.type != PERF_TYPE_HW_CACHE)
			memcpy(shown->items[event->place].name, event->spec.name, NAME_SIZE);
}
