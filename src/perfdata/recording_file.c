#include "perfdata/recording_file.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "os/file.h"
#include "perfdata/event_names.h"
#include "perfdata/perf_data.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

enum {
	MAX_SECTION = 64 * MIB,
	MAX_ATTR = 4 * KIB,
};

static size_t read_fully(int fd, void *bytes, size_t size)
{
	size_t done = 0;

	for (ssize_t more; done < size && poll(&(struct pollfd){ fd, POLLIN }, 1, -1) > 0 &&
			   (more = read(fd, (char *)bytes + done, size - done)) > 0;)
		done += (size_t)more;
	return done;
}

static bool refuse_magic(const char *path, const char *start, size_t size, struct error *error)
{
	static const struct {
		const char *magic, *tool;
	} archives[] = {
		{ "\x1f\x8b", "gunzip" }, { "\x28\xb5\x2f\xfd", "unzstd" },
		{ "\3757zXZ", "unxz" },   { "BZh", "bunzip2" },
		{ "PK\3\4", "unzip" },
	};

	if (!size)
		return fail(error, _("%s is empty"), path);
	for (size_t i = 0; i < COUNT_OF(archives); i++)
		if (memcmp(start, archives[i].magic, strlen(archives[i].magic)) == 0)
			return fail(
				error,
				_("%s is no perf.data recording; if one is packed in it, take it out with %s"),
				path, archives[i].tool);
	if (memcmp(start, "2ELIFREP", 8) == 0)
		return fail(
			error,
			_("%s is from a machine of the other byte order, which heattop cannot read; use perf report"),
			path);
	if (memcmp(start, "PERFFILE", 8) == 0)
		return fail(
			error,
			_("%s is from a perf older than 3.4, which heattop cannot read; use perf report"),
			path);
	if (memcmp(start, PERF_DATA_MAGIC, MIN(size, 8)) == 0)
		return fail(error, _("%s is cut off within its header"), path);
	return fail(error, _("%s is no perf.data recording"), path);
}

/* The file form has its build ids at its end, so from a pipe it is copied first. */
static bool spool(struct recording_file *file, const void *start, size_t size, struct error *error)
{
	auto_close int copy = file_open_scratch();
	char block[64 * KIB];

	for (memcpy(block, start, size); size; size = read_fully(file->fd, block, sizeof block))
		if (write(copy, block, size) != (ssize_t)size)
			return fail(
				error,
				_("there is no room for a temporary copy of the input; name the file with -i"));
	close(file->fd);
	file->fd = take_fd(&copy);
	return true;
}

/* Free its bytes. It is empty if the file does not hold it all. */
static struct cursor read_section(int fd, struct perf_data_section section)
{
	uint64_t end = (uint64_t)lseek(fd, 0, SEEK_END);
	size_t size = section.size <= MAX_SECTION && section.offset <= end &&
				      section.size <= end - section.offset
			      ? section.size
			      : 0;
	void *bytes = xcalloc(size + 1, 1);

	return cursor_over(bytes, file_read_at(fd, bytes, size, section.offset));
}

static void free_section(struct cursor *section)
{
	free((void *)section->at);
}

static bool read_events(struct recording_file *file, const struct perf_data_header *header)
{
	CLEANUP(free_section) struct cursor attrs = read_section(file->fd, header->attrs);
	size_t size = header->attr_size - sizeof(struct perf_data_section);
	uint64_t id_bytes = 0;

	for (struct cursor in = attrs; size <= MAX_ATTR && in.left >= header->attr_size;) {
		const void *attr = cursor_take(&in, size);
		struct perf_data_section place;

		cursor_copy(&in, &place, sizeof place);
		CLEANUP(free_section) struct cursor ids = read_section(file->fd, place);

		id_bytes += ids.left;
		if (id_bytes > MAX_SECTION ||
		    !catalogue_add_event(&file->catalogue, cursor_over(attr, size), ids))
			return false;
	}
	return true;
}

static void add_feature(struct catalogue *catalogue, uint64_t feature, struct cursor in)
{
	if (feature == FEATURE_EVENT_NAMES)
		event_names_add_descriptions(catalogue, in);
	else if (feature == FEATURE_TRACING_DATA)
		event_names_add_tracing_data(catalogue, in);
	else
		catalogue_add_feature(catalogue, feature, in);
}

static void read_features(struct recording_file *file, const struct perf_data_header *header)
{
	uint64_t at = header->data.offset + header->data.size;
	struct perf_data_section place;

	for (uint64_t feature = 0; feature <= FEATURE_CLOCK; feature++) {
		if (!(header->features[0] >> feature & 1) ||
		    file_read_at(file->fd, &place, sizeof place, at) != sizeof place)
			continue;
		CLEANUP(free_section) struct cursor section = read_section(file->fd, place);

		add_feature(&file->catalogue, feature, section);
		at += sizeof place;
	}
}

static bool read_file_form(struct recording_file *file)
{
	struct perf_data_header header = { 0 };
	uint64_t end = (uint64_t)lseek(file->fd, 0, SEEK_END);

	file_read_at(file->fd, &header, sizeof header, 0);
	if (!read_events(file, &header) || header.data.offset > end)
		return false;
	/* heattop's has features from the start. */
	file->unfinished = !header.data.size && !file->catalogue.own_version;
	if (!file->unfinished)
		read_features(file, &header);
	file->data_size = file->unfinished ? end - header.data.offset : header.data.size;
	lseek(file->fd, (off_t)header.data.offset, SEEK_SET);
	record_stream_init(&file->stream, file->fd, MIN(file->data_size, UINT64_MAX - 1));
	return true;
}

void recording_file_note(struct recording_file *file, const struct perf_event_header *record)
{
	struct cursor body = cursor_over(record + 1, record->size - sizeof *record);

	if (record->type == TOOL_BUILD_ID)
		catalogue_add_build_ids(&file->catalogue, cursor_over(record, record->size));
	if (record->type == TOOL_EVENT_UPDATE)
		event_names_add_update(&file->catalogue, body);
	if (record->type == TOOL_EVENT_TYPE)
		event_names_add_type(&file->catalogue, body);
	if (record->type == TOOL_FEATURE) {
		uint64_t feature = cursor_u64(&body);

		add_feature(&file->catalogue, feature, body);
	}
}

static bool read_piped_event(struct recording_file *file, const struct perf_event_header *record)
{
	struct cursor body = cursor_over(record + 1, record->size - sizeof *record);
	struct cursor size_field = cursor_from(body, offsetof(struct perf_event_attr, size));
	size_t size = cursor_u32(&size_field);
	const void *attr = cursor_take(&body, size);

	if (!attr || !catalogue_add_event(&file->catalogue, cursor_over(attr, size), body))
		return false;
	event_names_apply_early(&file->catalogue);
	return true;
}

static bool read_pipe_form(struct recording_file *file)
{
	record_stream_init(&file->stream, file->fd, UINT64_MAX);
	for (;;) {
		const struct perf_event_header *record;
		enum stream_state state = record_stream_next(&file->stream, &record);

		if (state == STREAM_WAITING) {
			poll(&(struct pollfd){ file->fd, POLLIN }, 1, -1);
		} else if (state != STREAM_RECORD || record->type < TOOL_ATTR) {
			const struct buffer *formats = &file->stream.tracing_data;

			event_names_add_tracing_data(&file->catalogue,
						     cursor_over(formats->bytes, formats->length));
			file->first = state == STREAM_RECORD ? record : NULL;
			return true;
		} else if (record->type != TOOL_ATTR) {
			recording_file_note(file, record);
		} else if (!read_piped_event(file, record)) {
			return false;
		}
	}
}

static bool open_here(struct recording_file *file, const char *path, struct error *error)
{
	bool is_stdin = text_equal(path, "-");
	const char *name = is_stdin ? _("the input") : path;
	struct perf_data_header header = { 0 };
	struct stat status;

	*file = (struct recording_file){ is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
						  : open(path, O_RDONLY | O_CLOEXEC) };
	if (file->fd < 0 || fstat(file->fd, &status) != 0)
		return fail(error, _("cannot read %s: %s"), name, strerror(errno));
	if (S_ISDIR(status.st_mode))
		return fail(
			error,
			_("%s is a directory; heattop cannot read what perf record --threads or --kcore writes"),
			name);
	if (isatty(file->fd))
		return fail_usage(
			error, _("%s is a terminal; pipe a recording in, or name its file"), name);

	size_t size = read_fully(file->fd, &header, PIPE_HEADER_SIZE);
	bool is_pipe_form = header.size == PIPE_HEADER_SIZE, is_file = S_ISREG(status.st_mode);

	if (size < PIPE_HEADER_SIZE ||
	    memcmp(header.magic, PERF_DATA_MAGIC, sizeof header.magic) != 0)
		return refuse_magic(name, (const char *)&header, size, error);
	if (!is_pipe_form && !is_file && !spool(file, &header, size, error))
		return false;
	file->catalogue.origin.owner = status.st_uid;
	file->catalogue.origin.ended_at = is_file ? timespec_nanoseconds(status.st_mtim) : 0;
	file->data_size = is_file ? (uint64_t)status.st_size : 0;
	if (!(is_pipe_form ? read_pipe_form(file) : read_file_form(file)) ||
	    !file->catalogue.events.count)
		return fail(error, _("%s is cut off or damaged before its first record"), name);
	return file->catalogue.own_version <= OWN_VERSION ||
	       fail(error, _("%s is from a later heattop; use that, or perf report"), name);
}

/* It opens the file and, later, closes it: on FUSE and NFS, that can hang too. */
struct file_job {
	struct job job;
	struct recording_file file;
	bool is_regular, opened;

	struct error error;
};

static void open_if_regular(struct job *base)
{
	struct file_job *job = (struct file_job *)base;

	struct stat status;

	job->is_regular = stat(base->subject, &status) == 0 && S_ISREG(status.st_mode);
	job->opened = job->is_regular && open_here(&job->file, base->subject, &job->error);
}

static void close_file(struct job *job)
{
	close_fd(&((struct file_job *)job)->file.fd);
}

static void release(struct job *base)
{
	struct file_job *job = (struct file_job *)base;

	record_stream_deinit(&job->file.stream);
	catalogue_deinit(&job->file.catalogue);
	close_fd(&job->file.fd);
	free(job);
}

bool recording_file_open(struct recording_file *file, const char *path, struct workers *workers,
			 struct error *error)
{
	if (text_equal(path, "-"))
		return open_here(file, path, error);
	struct file_job *job =
		xcopy(&(struct file_job){ { open_if_regular, release, path }, .file.fd = -1 },
		      sizeof *job);

	*file = (struct recording_file){ .fd = -1 };
	if (!workers_call(workers, &job->job))
		return fail(error, _("cannot read %s: its file system does not answer"), path);
	auto_free struct file_job *done = job;

	if (!done->is_regular)
		return open_here(file, path, error);
	*file = done->file;
	*error = done->error;
	file->stream.workers = workers;
	file->stream.path = path;
	return done->opened;
}

void recording_file_close(struct recording_file *file)
{
	struct file_job *job = xcopy(&(struct file_job){ { close_file, release, file->stream.path,
							   descriptor_resource(file->fd) },
							 *file },
				     sizeof *job);

	if (file->stream.workers)
		workers_submit(file->stream.workers, &job->job);
	else
		release(&job->job);
}
