#include "perfdata/catalogue.h"

#include "base/number.h"
#include "base/text.h"
#include "perfdata/perf_data.h"
#include "sampling/events/event_list.h"
#include "sampling/events/rate.h"

enum {
	MAX_IDS = 4 * MIB,
	MAX_FILES = MIB,
};

void catalogue_deinit(struct catalogue *catalogue)
{
	u64map_foreach(slot, &catalogue->files) {
		free(((struct recorded_file *)slot->pointer)->path);
		free(slot->pointer);
	}
	u64map_deinit(&catalogue->files);
	u64map_deinit(&catalogue->event_of_id);
	vec_free(&catalogue->events);
	string_vec_free(&catalogue->early_names);
}

bool catalogue_add_event(struct catalogue *catalogue, struct cursor attr, struct cursor ids)
{
	struct recorded_event event = { 0 };

	if (attr.left < PERF_ATTR_SIZE_VER0 || catalogue->events.count == MAX_RECORDED_EVENTS)
		return false;
	cursor_copy(&attr, &event.spec.attr, MIN(attr.left, sizeof event.spec.attr));
	event_name_by_attr(&event.spec);
	event.layout = record_layout_of(&event.spec.attr);
	event.layout.build_ids = true;
	event.spec.lacks_times = !(event.layout.sample_type & PERF_SAMPLE_TIME);
	event.spec.lacks_periods = !(event.layout.sample_type & PERF_SAMPLE_PERIOD) &&
				   event.spec.attr.freq && !event_is_clock(&event.spec.attr);
	while (ids.left >= sizeof(uint64_t) && catalogue->event_of_id.count < MAX_IDS) {
		uint64_t id = cursor_u64(&ids);

		u64map_set(&catalogue->event_of_id, id, catalogue->events.count + 1);
		if (id >> 16 != OWN_ID_PREFIX >> 16)
			continue;
		catalogue->own_version = (uint8_t)(id >> 8);
		event.layout.has_own_marks = true;
		event.of_waits = (uint8_t)id == OWN_WAITS;
		event.of_wakers = (uint8_t)id == OWN_WAKERS;
		event.spec.timed = event.spec.attr.inherit_stat;
	}
	vec_push(&catalogue->events, event);
	return true;
}

static void read_string(struct cursor *in, char *text, size_t room)
{
	uint32_t size = cursor_u32(in);
	const char *bytes = cursor_take(in, size);

	if (bytes && size && *bytes)
		snprintf(text, room, "%.*s", (int)MIN(size, room), bytes);
}

/* Older files pad a short one with zeros, and do not give its size. */
static size_t unpadded_size(const uint8_t *bytes)
{
	static const uint8_t zeros[MAX_RECORDED_BUILD_ID];

	for (size_t size = 0; size < MAX_RECORDED_BUILD_ID; size += 8)
		if (memcmp(bytes + size, zeros, MAX_RECORDED_BUILD_ID - size) == 0)
			return size;
	return MAX_RECORDED_BUILD_ID;
}

static void add_build_id(struct catalogue *catalogue, uint16_t misc, struct cursor in)
{
	cursor_u32(&in); /* the machine's pid */
	const uint8_t *bytes = cursor_take(&in, BUILD_ID_ROOM);
	const char *path = cursor_string(&in);
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (in.failed)
		return;
	struct build_id id =
		build_id_of(bytes, misc & BUILD_ID_HAS_SIZE ? MIN(bytes[MAX_RECORDED_BUILD_ID],
								  MAX_RECORDED_BUILD_ID)
							    : unpadded_size(bytes));

	/* The kernel goes by its vmlinux, if perf found one. */
	if (mode == PERF_RECORD_MISC_KERNEL &&
	    (text_after(path, KERNEL_MAP_NAME) || strstr(text_base_name(path), "vmlinux")))
		catalogue->kernel = id;
	else if (mode < PERF_RECORD_MISC_GUEST_KERNEL && catalogue->files.count < MAX_FILES &&
		 !u64map_get(&catalogue->files, hash_string(path)))
		u64map_set_pointer(&catalogue->files, hash_string(path),
				   xcopy(&(struct recorded_file){ xstrdup(path), id },
					 sizeof(struct recorded_file)));
}

void catalogue_add_build_ids(struct catalogue *catalogue, struct cursor records)
{
	while (records.left) {
		struct perf_event_header header;

		cursor_copy(&records, &header, sizeof header);
		size_t size = header.size - sizeof header;
		const void *body = cursor_take(&records, size);

		if (body)
			add_build_id(catalogue, header.misc, cursor_over(body, size));
	}
}

void catalogue_add_feature(struct catalogue *catalogue, uint64_t feature, struct cursor in)
{
	struct origin *origin = &catalogue->origin;

	switch (feature) {
	case FEATURE_BUILD_ID:
		catalogue_add_build_ids(catalogue, in);
		break;
	case FEATURE_HOSTNAME:
		read_string(&in, origin->hostname, sizeof origin->hostname);
		break;
	case FEATURE_RELEASE:
		read_string(&in, origin->release, sizeof origin->release);
		break;
	case FEATURE_ARCH:
		read_string(&in, origin->arch, sizeof origin->arch);
		break;
	case FEATURE_CPUS:
		cursor_u32(&in); /* those that there could be */
		origin->cpus = cursor_u32(&in);
		break;
	case FEATURE_SAMPLE_TIME:
		catalogue->first_time = cursor_u64(&in);
		catalogue->last_time = cursor_u64(&in);
		break;
	case FEATURE_CLOCK:
		cursor_u64(&in); /* a version, and which clock */
		catalogue->wall_time = cursor_u64(&in);
		catalogue->time_then = cursor_u64(&in);
		break;
	default:
		break;
	}
}

/* On a hybrid CPU, a generic event is recorded once for each kind of core. */
static bool are_twins(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return (a->type == PERF_TYPE_HARDWARE || a->type == PERF_TYPE_HW_CACHE) &&
	       a->type == b->type && a->config != b->config &&
	       (uint32_t)a->config == (uint32_t)b->config && a->exclude_user == b->exclude_user &&
	       a->exclude_kernel == b->exclude_kernel;
}

size_t catalogue_place_events(struct catalogue *catalogue, event_spec_vec *shown)
{
	size_t left_out = 0;

	vec_foreach(event, &catalogue->events) {
		const struct perf_event_attr *attr = &event->spec.attr;
		size_t place = 0;

		if (event->of_waits || event->of_wakers)
			continue;
		event->place = NO_EVENT;
		if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY)
			continue;
		while (place < shown->count && !are_twins(&shown->items[place].attr, attr))
			place++;
		left_out += place == MAX_EVENTS;
		if (place == MAX_EVENTS)
			continue;
		event->place = (uint8_t)place;
		if (place < shown->count)
			event_name_by_attr(&shown->items[place]);
		else
			vec_push(shown, event->spec);
	}
	return left_out;
}

const struct recorded_event *catalogue_event_of(const struct catalogue *catalogue,
						const void *bytes, size_t size)
{
	const struct recorded_event *first = catalogue->events.items;

	if (catalogue->events.count == 1)
		return first;
	uint64_t id = record_peek_id(&first->layout, bytes, size);
	uint64_t number = u64map_get(&catalogue->event_of_id, id);

	if (number)
		return &first[number - 1];
	return id && ((const struct perf_event_header *)bytes)->type == PERF_RECORD_SAMPLE ? NULL
											   : first;
}

void catalogue_identify(const struct catalogue *catalogue, struct record *record)
{
	struct mapping *map = &record->map;
	const struct recorded_file *file =
		u64map_get_pointer(&catalogue->files, hash_string(map->path));

	/* heattop's maps have their own, and one path may have had several files. */
	if (map->identity.build_id.size)
		return;
	if (text_after(map->path, KERNEL_MAP_NAME))
		map->identity.build_id = catalogue->kernel;
	else if (file && text_equal(file->path, map->path) && !catalogue->own_version)
		map->identity.build_id = file->build_id;
}
