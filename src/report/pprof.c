#include "report/pprof.h"

#include "api/task_names.h"
#include "base/gzip.h"
#include "base/interner.h"
#include "base/number.h"
#include "base/strpool.h"
#include "base/text.h"
#include "report/provenance.h"

/* The numbers of the fields, in each kind of message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,

	TYPE_NAME = 1,
	TYPE_UNIT,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL,

	LABEL_KEY = 1,
	LABEL_TEXT,
	LABEL_NUMBER,

	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_INLINE_FRAMES = 10,

	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE,

	SOURCE_FUNCTION = 1,
	SOURCE_LINE,

	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4,
};

/* Processes have a file at different addresses, so each file gets a range of its own. */
#define MAPPING_ROOM (UINT64_C(1) << 36)

struct function_names {
	uint32_t name, file;
};

struct writer {
	const struct report *report;
	struct buffer profile;
	struct strpool strings;
	struct interner functions;
	size_t program; /* the main binary, counted as in trace_site.mapping */
};

static void add_number(struct buffer *out, unsigned field, uint64_t value)
{
	buffer_add_uleb128(out, field << 3);
	buffer_add_uleb128(out, value);
}

static void add_bytes(struct buffer *out, unsigned field, const char *bytes, size_t size)
{
	buffer_add_uleb128(out, field << 3 | 2);
	buffer_add_uleb128(out, size);
	buffer_append(out, bytes, size);
}

/* Appends a nested message, and empties its buffer. */
static void add_message(struct buffer *out, unsigned field, struct buffer *message)
{
	add_bytes(out, field, buffer_text(message), message->length);
	buffer_deinit(message);
}

static uint32_t string_id(struct writer *writer, const char *text)
{
	auto_buffer struct buffer clean = { 0 };

	text_clean_utf8(&clean, text);
	return strpool_intern(&writer->strings, buffer_text(&clean));
}

static void add_type(struct writer *writer, unsigned field, const char *name, const char *unit)
{
	struct buffer type = { 0 };

	add_number(&type, TYPE_NAME, string_id(writer, name));
	add_number(&type, TYPE_UNIT, string_id(writer, unit));
	add_message(&writer->profile, field, &type);
}

static void add_types(struct writer *writer)
{
	const struct result *result = writer->report->result;
	bool is_time = result_counts_cores(result);
	const char *name = query_is_of_waits(writer->report->query) ? "off_cpu"
			   : is_time                                ? "cpu"
								    : result->event.name;
	const char *unit = is_time ? "nanoseconds" : "count";

	add_type(writer, PROFILE_SAMPLE_TYPE, "samples", "count");
	add_type(writer, PROFILE_SAMPLE_TYPE, name, unit);
	add_type(writer, PROFILE_PERIOD_TYPE, name, unit);
	add_number(&writer->profile, PROFILE_PERIOD,
		   is_time && result->event.frequency ? SECOND / result->event.frequency
						      : result->event.period);
}

static void add_label(struct writer *writer, struct buffer *sample, const char *key,
		      const char *text, int32_t number)
{
	struct buffer label = { 0 };

	if (text ? !*text : number <= 0)
		return;
	add_number(&label, LABEL_KEY, string_id(writer, key));
	add_number(&label, text ? LABEL_TEXT : LABEL_NUMBER,
		   text ? string_id(writer, text) : (uint64_t)number);
	add_message(sample, SAMPLE_LABEL, &label);
}

static void add_sample(struct writer *writer, const struct trace *trace)
{
	const struct result *result = writer->report->result;
	struct buffer sample = { 0 }, packed = { 0 };

	for (size_t i = 0; i < trace->depth; i++)
		buffer_add_uleb128(&packed,
				   result->traces.steps.items[trace->first_step + i] + UINT64_C(1));
	add_message(&sample, SAMPLE_LOCATIONS, &packed);
	buffer_add_uleb128(&packed, trace->amount.samples);
	buffer_add_uleb128(&packed,
			   result->event.timed
				   ? (uint64_t)result_value(result, &result->window, &trace->amount)
				   : trace->amount.weight);
	add_message(&sample, SAMPLE_VALUES, &packed);
	add_label(writer, &sample, "host", writer->report->status->hostname, 0);
	add_label(writer, &sample, "process", trace->process_name, 0);
	add_label(writer, &sample, "thread", trace->comm, 0);
	add_label(writer, &sample, "cgroup", trace->cgroup, 0);
	add_label(writer, &sample, "state", trace->state ? task_state_name(trace->state) : "", 0);
	add_label(writer, &sample, "reason", trace->reason, 0);
	add_label(writer, &sample, "resource", trace->resource, 0);
	add_label(writer, &sample, "waker", trace->waker, 0);
	add_label(writer, &sample, "pid", NULL, trace->pid);
	add_label(writer, &sample, "tid", NULL, trace->tid);
	add_message(&writer->profile, PROFILE_SAMPLE, &sample);
}

static bool is_program(const char *path)
{
	const char *name = text_base_name(path);

	return *path == '/' && !strstr(name, ".so.") && !strstr(name, ".ko.") &&
	       !text_ends_with(name, ".so") && !text_ends_with(name, ".ko") &&
	       !text_ends_with(name, ".map") && !text_ends_with(name, ".dump");
}

/*
 * The program with the most frames, and rather one that a process is named after than a plugin.
 * If only libraries have samples, it is a mapping after the last.
 */
static size_t find_program(const struct traces *traces)
{
	struct score {
		uint64_t as_namesake, frames;
	} best = { 0 };
	auto_free struct score *scores = xcalloc(traces->mappings.count + 1, sizeof *scores);
	size_t program = traces->mappings.count + 1;

	vec_foreach(trace, &traces->all) {
		for (size_t i = 0; i < trace->depth; i++) {
			size_t mapping =
				traces->sites.items[traces->steps.items[trace->first_step + i]]
					.mapping;
			const char *path = mapping ? traces->mappings.items[mapping - 1].path : "";

			scores[mapping].frames += trace->amount.samples;
			if (text_after(text_base_name(path), trace->process_name))
				scores[mapping].as_namesake += trace->amount.samples;
		}
	}
	for (size_t i = 1; i <= traces->mappings.count; i++) {
		bool leads = scores[i].as_namesake != best.as_namesake
				     ? scores[i].as_namesake > best.as_namesake
				     : scores[i].frames > best.frames;

		if (leads && is_program(traces->mappings.items[i - 1].path)) {
			best = scores[i];
			program = i;
		}
	}
	return program;
}

/* Readers take the first mapping for the main binary, so the two change places. */
static size_t swap_first(const struct writer *writer, size_t mapping)
{
	return mapping == writer->program ? 1 : mapping == 1 ? writer->program : mapping;
}

static void add_mapping(struct writer *writer, uint64_t id)
{
	const struct traces *traces = &writer->report->result->traces;
	size_t index = swap_first(writer, id) - 1;
	const struct trace_mapping *file = index < traces->mappings.count
						   ? &traces->mappings.items[index]
						   : &(struct trace_mapping){ "", "" };
	struct buffer mapping = { 0 };

	add_number(&mapping, MAPPING_ID, id);
	add_number(&mapping, MAPPING_START, id * MAPPING_ROOM);
	add_number(&mapping, MAPPING_LIMIT, id * MAPPING_ROOM + MAPPING_ROOM / 2);
	add_number(&mapping, MAPPING_FILE, string_id(writer, file->path));
	add_number(&mapping, MAPPING_BUILD_ID, string_id(writer, file->build_id));
	/* Without these flags, readers would look for the file to symbolize it again. */
	for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
		add_number(&mapping, field, true);
	add_message(&writer->profile, PROFILE_MAPPING, &mapping);
}

static void add_location(struct writer *writer, uint64_t id, const struct trace_site *site)
{
	struct buffer location = { 0 }, line = { 0 };
	uint64_t mapping = swap_first(writer, site->mapping);

	add_number(&location, LOCATION_ID, id);
	add_number(&location, LOCATION_MAPPING, mapping);
	add_number(&location, LOCATION_ADDRESS,
		   mapping * MAPPING_ROOM + (site->offset < MAPPING_ROOM / 2 ? site->offset : 0));
	for (size_t i = 0; i < site->frame_count; i++) {
		const struct trace_frame *frame =
			&writer->report->result->traces.frames.items[site->first_frame + i];
		struct function_names names = { string_id(writer, frame->function),
						string_id(writer, frame->file) };

		add_number(&line, SOURCE_FUNCTION,
			   intern(&writer->functions, &names, sizeof names));
		add_number(&line, SOURCE_LINE, (uint32_t)frame->line);
		add_message(&location, LOCATION_LINE, &line);
	}
	add_message(&writer->profile, PROFILE_LOCATION, &location);
}

static void add_tables(struct writer *writer)
{
	struct buffer function = { 0 };
	uint64_t id = 0;

	interner_foreach(const struct function_names, names, &writer->functions) {
		add_number(&function, FUNCTION_ID, ++id);
		add_number(&function, FUNCTION_NAME, names->name);
		add_number(&function, FUNCTION_FILE, names->file);
		add_message(&writer->profile, PROFILE_FUNCTION, &function);
	}
	for (uint32_t string = 0; string < strpool_limit(&writer->strings); string++) {
		const char *text = strpool_text(&writer->strings, string);

		add_bytes(&writer->profile, PROFILE_STRING, text, strlen(text));
	}
}

/* A profile that is pushed has no scope, as its series' labels say where it is from. */
static void add_comments(struct writer *writer)
{
	const struct report *report = writer->report;
	CLEANUP(string_vec_free) string_vec comments = { 0 };

	if (report->scope)
		list_provenance(&comments, report);
	vec_foreach(notice, &report->result->notices)
		vec_push(&comments, xstrdup(*notice));
	vec_foreach(comment, &comments)
		add_number(&writer->profile, PROFILE_COMMENT, string_id(writer, *comment));
}

void pprof_encode(const struct report *report, struct buffer *out)
{
	const struct result *result = report->result;
	const struct traces *traces = &result->traces;
	struct writer writer = { report, .functions = INTERNER_OF(struct function_names),
				 .program = find_program(traces) };

	add_types(&writer);
	vec_foreach(trace, &traces->all)
		add_sample(&writer, trace);
	for (size_t id = 1; id <= MAX(traces->mappings.count, writer.program); id++)
		add_mapping(&writer, id);
	for (size_t i = 0; i < traces->sites.count; i++)
		add_location(&writer, i + 1, &traces->sites.items[i]);
	add_number(&writer.profile, PROFILE_TIME,
		   wall_clock_at(&report->status->clock, result->window.span.from));
	add_number(&writer.profile, PROFILE_DURATION, span_length(result->window.span));
	add_comments(&writer);
	add_tables(&writer);
	buffer_append(out, writer.profile.bytes, writer.profile.length);
	buffer_deinit(&writer.profile);
	strpool_deinit(&writer.strings);
	interner_clear(&writer.functions);
}

void write_pprof(const struct report *report, struct buffer *out)
{
	auto_buffer struct buffer plain = { 0 };

	pprof_encode(report, &plain);
	gzip_append(out, &plain);
}
