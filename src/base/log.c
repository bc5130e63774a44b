#include "base/log.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>

enum {
	/* Even if every byte is escaped, a pipe then takes the line whole or not at all. */
	LONGEST_MESSAGE = PIPE_BUF / 4 - 64
};

const char *const log_level_names[] = { "error", "warning", "info", "debug", NULL };

static atomic_int output = -1, most_detail;
static atomic_uint dropped;

void log_set_output(int fd, enum log_level level)
{
	most_detail = level;
	output = fd;
}

static bool write_line(int fd, enum log_level level, const char *message)
{
	auto_buffer struct buffer line = { 0 };
	uint64_t now = clock_read(CLOCK_REALTIME);
	char date[32];

	strftime(date, sizeof date, "%FT%T",
		 gmtime_r(&(time_t){ (time_t)(now / SECOND) }, &(struct tm){ 0 }));
	buffer_printf(&line, "%s.%03uZ %-7s ", date, (unsigned)(now % SECOND / MILLISECOND),
		      log_level_names[level]);
	text_clean_utf8(&line, message);
	buffer_add(&line, "\n");
	return write(fd, line.bytes, line.length) > 0;
}

void log_line(enum log_level level, const char *format, ...)
{
	char message[LONGEST_MESSAGE];
	int fd = output, problem = errno;
	va_list arguments;

	if (fd < 0 || (int)level > most_detail)
		return;
	unsigned missing = atomic_exchange(&dropped, 0);

	snprintf(message, sizeof message, "%u lines are missing here, as the log was too slow",
		 missing);
	if (missing && !write_line(fd, LOG_WARNING, message))
		dropped += missing;
	errno = problem;
	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	dropped += !write_line(fd, level, message);
	errno = problem;
}
