#include "perfdata/recording_writer.h"

#include "base/number.h"
#include "os/new_recording.h"
#include "record/encode.h"

#include <errno.h>
#include <time.h>

enum {
	LONGEST_WRITE = 256 * KIB, /* so that progress on a slow disk can be seen */
	/* The smallest that has the clock, as perf refuses one that is larger than its own. */
	ATTR_SIZE = PERF_ATTR_SIZE_VER3,
};

static bool write_at(struct recording_writer *writer, const void *bytes, size_t size,
		     uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = pwrite(writer->fd, (const char *)bytes + done,
					 MIN(size - done, LONGEST_WRITE), (off_t)(offset + done));

		if (written <= 0) {
			writer->problem = written < 0 ? errno : ENOSPC;
			return false;
		}
		done += (size_t)written;
		writer->unwritten = subtract_or_zero(writer->unwritten, (size_t)written);
	}
	return true;
}

static void encode_string(struct buffer *out, const char *text)
{
	encode_u32(out, (uint32_t)padded_size(text));
	encode_padded(out, text);
}

static void encode_feature(const struct recording_writer *writer, enum feature feature,
			   bool with_file_ids, struct buffer *out)
{
	switch (feature) {
	case FEATURE_TRACING_DATA:
		break;
	case FEATURE_BUILD_ID:
		buffer_append(out, buffer_text(&writer->kernel_id), writer->kernel_id.length);
		buffer_append(out, buffer_text(&writer->file_ids),
			      with_file_ids ? writer->file_ids.length : 0);
		break;
	case FEATURE_HOSTNAME:
		encode_string(out, writer->here.nodename);
		break;
	case FEATURE_RELEASE:
		encode_string(out, writer->here.release);
		break;
	case FEATURE_VERSION:
		encode_string(out, PACKAGE_STRING);
		break;
	case FEATURE_ARCH:
		encode_string(out, writer->here.machine);
		break;
	case FEATURE_CPUS:
		encode_u32(out, (uint32_t)sysconf(_SC_NPROCESSORS_CONF));
		encode_u32(out, (uint32_t)writer->cpus);
		break;
	case FEATURE_EVENT_NAMES:
		buffer_append(out, writer->event_names.bytes, writer->event_names.length);
		break;
	case FEATURE_SAMPLE_TIME:
		encode_u64(out, writer->start_time);
		encode_u64(out, writer->written_until);
		break;
	case FEATURE_CLOCK:
		encode_u32(out, 1);
		encode_u32(out, CLOCK_MONOTONIC);
		encode_u64(out, writer->started_at);
		encode_u64(out, writer->start_time);
		break;
	}
}

/* The features follow the data, and the header tells of them only once they are there. */
static void write_features(struct recording_writer *writer, bool with_file_ids)
{
	static const enum feature features[] = { FEATURE_BUILD_ID,    FEATURE_HOSTNAME,
						 FEATURE_RELEASE,     FEATURE_VERSION,
						 FEATURE_ARCH,        FEATURE_CPUS,
						 FEATURE_EVENT_NAMES, FEATURE_SAMPLE_TIME,
						 FEATURE_CLOCK };
	struct perf_data_section table[COUNT_OF(features)] = { 0 };
	struct perf_data_header header = writer->header;
	uint64_t start = header.data.offset + header.data.size;
	auto_buffer struct buffer out = { 0 };

	buffer_append(&out, (const char *)table, sizeof table);
	for (size_t i = 0; i < COUNT_OF(features); i++) {
		table[i].offset = start + out.length;
		encode_feature(writer, features[i], with_file_ids, &out);
		table[i].size = start + out.length - table[i].offset;
		header.features[0] |= UINT64_C(1) << features[i];
	}
	memcpy(out.bytes, table, sizeof table);
	bool written = write_at(writer, out.bytes, out.length, start);

	write_at(writer, written ? &header : &writer->header, sizeof header, 0);
}

void recording_writer_write(struct recording_writer *writer)
{
	struct perf_data_section *data = &writer->header.data;
	struct perf_event_header end_of_round = { TOOL_END_OF_ROUND, 0, sizeof end_of_round };
	struct buffer *pending = &writer->records;

	if (writer->problem)
		return;
	buffer_append(pending, (const char *)&end_of_round, sizeof end_of_round);
	/* Room for the features is taken first, so that a full disk leaves a whole file. */
	size_t size = pending->length;

	buffer_printf(pending, "%*s", (int)(KIB + writer->event_names.length), "");
	if (write_at(writer, &writer->header, sizeof writer->header, 0) &&
	    write_at(writer, pending->bytes, pending->length, data->offset + data->size)) {
		data->size += size;
		writer->written_until = writer->time;
	}
	buffer_truncate(pending, 0);
	write_features(writer, !writer->problem);
}

static struct perf_event_attr stored_attr(const struct recording_writer *writer,
					  const struct event_spec *event)
{
	struct perf_event_attr attr = event->attr;

	/* perf refuses a tracepoint without its format, of which the samples hold nothing. */
	if (attr.type == PERF_TYPE_TRACEPOINT)
		attr.type = PERF_TYPE_RAW;
	attr.size = ATTR_SIZE;
	attr.sample_type = writer->sample_type;
	attr.sample_id_all = attr.use_clockid = attr.mmap = attr.mmap2 = attr.comm = attr.task = 1;
	attr.clockid = CLOCK_MONOTONIC;
	/* The ticks of the timer are stored as the READ records that this flag announces. */
	attr.inherit_stat = event->timed;
	attr.read_format = 0;
	return attr;
}

/* The ids, and then the attributes, which each point to theirs. */
static void write_events(struct recording_writer *writer, const event_spec_vec *events)
{
	static const struct event_spec of_waits[] = {
		{ "context-switches",
		  { .type = PERF_TYPE_SOFTWARE,
		    .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		    .sample_period = 1,
		    .context_switch = 1 } },
		{ "wake-ups",
		  { .type = PERF_TYPE_SOFTWARE,
		    .config = PERF_COUNT_SW_BPF_OUTPUT,
		    .sample_period = 1 } },
	};
	struct perf_data_header *header = &writer->header;
	size_t count = events->count + (writer->waits ? COUNT_OF(of_waits) : 0);
	auto_buffer struct buffer ids = { 0 }, attrs = { 0 };
	struct buffer *names = &writer->event_names;

	buffer_truncate(names, 0);
	encode_u32(names, (uint32_t)count);
	encode_u32(names, ATTR_SIZE);
	for (size_t i = 0; i < count; i++) {
		const struct event_spec *event =
			i < events->count ? &events->items[i] : &of_waits[i - events->count];
		struct perf_event_attr attr = stored_attr(writer, event);
		uint64_t id = OWN_ID(i < events->count ? i : OWN_WAITS + i - events->count);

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

	if (write_at(writer, ids.bytes, ids.length, sizeof *header))
		write_at(writer, attrs.bytes, attrs.length, header->attrs.offset);
}

/* Makes the file, with what there is to write so far. */
static void create(struct recording_writer *writer, bool is_trial)
{
	CLEANUP(new_recording_release) struct new_recording recording;

	writer->problem = new_recording_create(&recording, writer->path, &writer->fd);
	if (writer->problem || (is_trial && !new_recording_is_draft(&recording)))
		return;
	uname(&writer->here);
	write_events(writer, &writer->events);
	recording_writer_write(writer);
	if (!writer->problem && !is_trial)
		writer->problem = new_recording_publish(&recording);
	if (new_recording_is_draft(&recording))
		recording_writer_close(writer);
}

void recording_writer_try(struct recording_writer *writer)
{
	create(writer, true);
	recording_writer_close(writer);
}

void recording_writer_open(struct recording_writer *writer)
{
	create(writer, false);
	if (writer->problem)
		writer->written_until = 0;
}

void recording_writer_close(struct recording_writer *writer)
{
	if (writer->fd >= 0 && close(take_fd(&writer->fd)) != 0 && !writer->problem)
		writer->problem = errno;
}

void recording_writer_deinit(struct recording_writer *writer)
{
	vec_free(&writer->events);
	buffer_deinit(&writer->records);
	buffer_deinit(&writer->kernel_id);
	buffer_deinit(&writer->file_ids);
	buffer_deinit(&writer->event_names);
}
