#include "perfdata/recorder.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "base/u64map.h"
#include "perfdata/perf_data.h"
#include "record/encode.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define FLUSH_EVERY (400 * MILLISECOND)

enum {
	FLUSH_AT = MIB,
	/* The smallest that has the clock, as perf refuses one that is larger than its own. */
	ATTR_SIZE = PERF_ATTR_SIZE_VER3,
};

struct recorder {
	int fd, problem;
	struct perf_data_header header;
	uint64_t sample_type, first_id;
	bool waits;
	size_t cpus;
	struct utsname here;
	uint64_t start_time, started_at, time, flushed_at;
	struct buffer pending, event_names;
	struct buffer kernel_id,
		file_ids; /* the latter are in the maps too, and written only at the end */
	struct u64map files_seen;
};

static bool write_at(struct recorder *recorder, const void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = pwrite(recorder->fd, (const char *)bytes + done, size - done,
					 (off_t)(offset + done));

		if (written <= 0) {
			recorder->problem = written < 0 ? errno : ENOSPC;
			return false;
		}
		done += (size_t)written;
	}
	return true;
}

static void encode_string(struct buffer *out, const char *text)
{
	encode_u32(out, (uint32_t)padded_size(text));
	encode_padded(out, text);
}

static void encode_feature(const struct recorder *recorder, enum feature feature, bool is_last,
			   struct buffer *out)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		buffer_append(out, buffer_text(&recorder->kernel_id), recorder->kernel_id.length);
		buffer_append(out, buffer_text(&recorder->file_ids),
			      is_last ? recorder->file_ids.length : 0);
		break;
	case FEATURE_HOSTNAME:
		encode_string(out, recorder->here.nodename);
		break;
	case FEATURE_RELEASE:
		encode_string(out, recorder->here.release);
		break;
	case FEATURE_VERSION:
		encode_string(out, PACKAGE_STRING);
		break;
	case FEATURE_ARCH:
		encode_string(out, recorder->here.machine);
		break;
	case FEATURE_CPUS:
		encode_u32(out, (uint32_t)sysconf(_SC_NPROCESSORS_CONF));
		encode_u32(out, (uint32_t)recorder->cpus);
		break;
	case FEATURE_EVENT_NAMES:
		buffer_append(out, recorder->event_names.bytes, recorder->event_names.length);
		break;
	case FEATURE_SAMPLE_TIME:
		encode_u64(out, recorder->start_time);
		encode_u64(out, recorder->flushed_at);
		break;
	case FEATURE_CLOCK:
		encode_u32(out, 1);
		encode_u32(out, CLOCK_MONOTONIC);
		encode_u64(out, recorder->started_at);
		encode_u64(out, recorder->start_time);
		break;
	}
}

/* The features follow the data, and the header tells of them only once they are there. */
static void write_features(struct recorder *recorder, bool is_last)
{
	static const enum feature features[] = { FEATURE_BUILD_ID,    FEATURE_HOSTNAME,
						 FEATURE_RELEASE,     FEATURE_VERSION,
						 FEATURE_ARCH,        FEATURE_CPUS,
						 FEATURE_EVENT_NAMES, FEATURE_SAMPLE_TIME,
						 FEATURE_CLOCK };
	struct perf_data_section table[COUNT_OF(features)] = { 0 };
	struct perf_data_header header = recorder->header;
	uint64_t start = header.data.offset + header.data.size;
	auto_buffer struct buffer out = { 0 };

	buffer_append(&out, (const char *)table, sizeof table);
	for (size_t i = 0; i < COUNT_OF(features); i++) {
		table[i].offset = start + out.length;
		encode_feature(recorder, features[i], is_last, &out);
		table[i].size = start + out.length - table[i].offset;
		header.features[0] |= UINT64_C(1) << features[i];
	}
	memcpy(out.bytes, table, sizeof table);
	bool written = write_at(recorder, out.bytes, out.length, start);

	write_at(recorder, written ? &header : &recorder->header, sizeof header, 0);
}

static void flush(struct recorder *recorder, bool is_last)
{
	struct perf_data_section *data = &recorder->header.data;
	struct perf_event_header end_of_round = { TOOL_END_OF_ROUND, 0, sizeof end_of_round };
	struct buffer *pending = &recorder->pending;

	if (recorder->problem)
		return;
	buffer_append(pending, (const char *)&end_of_round, sizeof end_of_round);
	/* Room for the features is taken first, so that a full disk leaves a whole file. */
	size_t size = pending->length;

	buffer_printf(pending, "%*s", (int)(KIB + recorder->event_names.length), "");
	if (write_at(recorder, &recorder->header, sizeof recorder->header, 0) &&
	    write_at(recorder, pending->bytes, pending->length, data->offset + data->size)) {
		data->size += size;
		recorder->flushed_at = recorder->time;
	}
	buffer_truncate(pending, 0);
	write_features(recorder, is_last && !recorder->problem);
}

static struct perf_event_attr stored_attr(const struct recorder *recorder,
					  struct perf_event_attr attr)
{
	/* perf refuses a tracepoint without its format, of which the samples hold nothing. */
	if (attr.type == PERF_TYPE_TRACEPOINT)
		attr.type = PERF_TYPE_RAW;
	attr.size = ATTR_SIZE;
	attr.sample_type = recorder->sample_type;
	attr.sample_id_all = attr.use_clockid = attr.mmap = attr.mmap2 = attr.comm = attr.task = 1;
	attr.clockid = CLOCK_MONOTONIC;
	return attr;
}

/* The ids, and then the attributes, which each point to theirs. */
static void write_events(struct recorder *recorder, const event_spec_vec *events)
{
	static const struct event_spec waits = { "context-switches",
						 { .type = PERF_TYPE_SOFTWARE,
						   .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
						   .sample_period = 1,
						   .context_switch = 1 } };
	struct perf_data_header *header = &recorder->header;
	size_t count = events->count + recorder->waits;
	auto_buffer struct buffer ids = { 0 }, attrs = { 0 };
	struct buffer *names = &recorder->event_names;

	encode_u32(names, (uint32_t)count);
	encode_u32(names, ATTR_SIZE);
	for (size_t i = 0; i < count; i++) {
		const struct event_spec *event = i < events->count ? &events->items[i] : &waits;
		struct perf_event_attr attr = stored_attr(recorder, event->attr);
		uint64_t id = OWN_ID(i < events->count ? i : OWN_WAITS);

		buffer_append(&attrs, (const char *)&attr, ATTR_SIZE);
		encode_u64(&attrs, sizeof *header + ids.length);
		encode_u64(&attrs, sizeof id);
		encode_u64(&ids, id);
		buffer_append(names, (const char *)&attr, ATTR_SIZE);
		encode_u32(names, 1);
		encode_string(names, event->name);
		encode_u64(names, id);
	}
	*header = (struct perf_data_header){ .size = sizeof *header,
					     .attr_size =
						     ATTR_SIZE + sizeof(struct perf_data_section),
					     .attrs = { sizeof *header + ids.length, attrs.length },
					     .data.offset =
						     sizeof *header + ids.length + attrs.length };
	memcpy(header->magic, PERF_DATA_MAGIC, sizeof header->magic);
	recorder->first_id = OWN_ID(events->count ? 0 : OWN_WAITS);
	if (write_at(recorder, ids.bytes, ids.length, sizeof *header))
		write_at(recorder, attrs.bytes, attrs.length, header->attrs.offset);
}

static int create_file(const char *path)
{
	auto_free char *old = xasprintf("%s.old", path);
	struct stat status;
	bool exists = stat(path, &status) == 0;

	if (exists && S_ISCHR(status.st_mode))
		return open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (exists && !S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
		return -1;
	}
	/* An empty file must not displace the recording before it. */
	if ((exists && !status.st_size ? unlink(path) : rename(path, old)) != 0 && errno != ENOENT)
		return -1;
	return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

struct recorder *recorder_open(const struct recorder_settings *settings, struct error *error)
{
	struct recorder recorder = {
		.fd = create_file(settings->path),
		.sample_type = ENCODED_FIELDS | settings->optional_fields,
		.waits = settings->waits,
		.cpus = settings->cpus,
		.start_time = settings->start_time,
		.time = settings->start_time,
	};

	if (recorder.fd < 0) {
		error_set(error, false, _("cannot write %s: %s"), settings->path, strerror(errno));
		return NULL;
	}
	uname(&recorder.here);
	recorder.started_at = clock_to_wall(settings->start_time);
	write_events(&recorder, settings->events);
	flush(&recorder, false);
	return xcopy(&recorder, sizeof recorder);
}

static void list_build_id(struct recorder *recorder, const struct record *record)
{
	bool is_kernel = record->mode == MODE_KERNEL;
	const char *path = is_kernel ? KERNEL_MAP_NAME : record->map.path;
	const struct build_id *id = &record->map.identity.build_id;
	struct buffer *out = is_kernel ? &recorder->kernel_id : &recorder->file_ids;
	struct perf_event_header header = {
		0,
		BUILD_ID_HAS_SIZE | (is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER),
		(uint16_t)(sizeof header + sizeof(uint32_t) + BUILD_ID_ROOM + padded_size(path))
	};

	if (!id->size || u64map_get(&recorder->files_seen, hash_string(path)))
		return;
	u64map_set(&recorder->files_seen, hash_string(path), 1);
	buffer_append(out, (const char *)&header, sizeof header);
	encode_u32(out, UINT32_MAX); /* the host */
	buffer_append(out, (const char *)id->bytes, MAX_BUILD_ID);
	buffer_append(out, (const char[4]){ (char)id->size }, BUILD_ID_ROOM - MAX_BUILD_ID);
	encode_padded(out, path);
}

void recorder_write(struct recorder *recorder, const struct record *record)
{
	bool is_sample = record->type == RECORD_SAMPLE;
	bool is_of_waits =
		record->type == RECORD_SWITCH || (is_sample && record->sample.begins_wait);
	struct record stored = *record;

	if (recorder->problem || (is_of_waits && !recorder->waits) ||
	    (record->type == RECORD_LOST && !record->lost.count))
		return;
	/* perf sorts by time, so that must follow the order. */
	if (!record->synthetic)
		recorder->time = MAX(recorder->time, record->time);
	stored.time = recorder->time;
	stored.id = is_of_waits ? OWN_ID(OWN_WAITS)
		    : is_sample ? OWN_ID(record->sample.event)
				: recorder->first_id;
	if (record->type == RECORD_MAP)
		list_build_id(recorder, record);
	record_encode(&recorder->pending, recorder->sample_type, &stored);
	if (recorder->pending.length >= FLUSH_AT)
		flush(recorder, false);
}

int recorder_advance(struct recorder *recorder, uint64_t time)
{
	recorder->time = MAX(recorder->time, time);
	if (recorder->time >= recorder->flushed_at + FLUSH_EVERY)
		flush(recorder, false);
	return recorder->problem;
}

int recorder_close(struct recorder *recorder, uint64_t time)
{
	recorder->time = MAX(recorder->time, time);
	flush(recorder, true);
	int problem = close(recorder->fd) != 0 && !recorder->problem ? errno : recorder->problem;

	buffer_deinit(&recorder->pending);
	buffer_deinit(&recorder->event_names);
	buffer_deinit(&recorder->kernel_id);
	buffer_deinit(&recorder->file_ids);
	u64map_deinit(&recorder->files_seen);
	free(recorder);
	return problem;
}
