/*
 * The text that describes a result, which the screen and the text report share. Each function
 * appends to a buffer, and all that it appends is safe to print on a terminal.
 */
#pragma once

#include "api/status.h"
#include "base/buffer.h"

#define UNKNOWN_FIGURE "?"

/* A row's value for one key, such as "[k] vfs_read" or "io_thd_1 (4125)". */
void label_key(struct buffer *out, const struct row *row, enum sort_key key);

/* For a list's row of an inlined function, " in parse and 2 others". That label ends with it. */
void label_hosts(struct buffer *out, const struct row *row);

/* The same, but a process has its arguments too: "nginx (812) worker process". It can be long. */
void label_key_in_full(struct buffer *out, const struct row *row, enum sort_key key);

/* An instruction's bytes, padded to the length of most instructions. */
void label_bytes(struct buffer *out, const struct line *line);

/* An instruction with its target's name, a source line, a function's name or a remark. */
void label_line(struct buffer *out, const struct line *line);

/* A line's position in the source, such as "work.h:17 in outer > inner". */
void label_source_position(struct buffer *out, const struct line *line);

/* A percentage, or nothing if the amount is zero. */
void label_line_share(struct buffer *out, const struct amount *amount, double share);

/* What is sampled, such as "redis-server (4121), 5 threads" or "8 CPUs". */
void label_subject(struct buffer *out, const struct scope *scope,
		   const struct engine_status *status);

/* A report's title: "heattop", the subject, the event, and the window's date. */
void label_run(struct buffer *out, const struct scope *scope, const struct engine_status *status,
	       const struct result *result);

/* "cpu-clock 997 Hz, user only, stacks" */
void label_event(struct buffer *out, const struct event_info *event, bool stacks);

/* "1.62 cores   user 38%  kernel 62%   16140 samples in 10 s   lost 0" */
void label_summary(struct buffer *out, const struct result *result, bool waits);

/* For a result of waits or of lanes: a sentence on those that are hidden as idle, if any are. */
void label_idle_waits(struct buffer *out, const struct result *result);

/* The heading of the column of rates, and one cell of that column. */
const char *label_rate_title(const struct result *result, bool waits);
void label_rate(struct buffer *out, const struct result *result, double rate, bool with_sign);

/* Whether descendants of the targets that matter were not sampled for some of its time. */
bool result_leaves_out_descendants(const struct result *result, const struct engine_status *status);

/* Whether the processes that were asked for are hardly ever on a CPU. */
bool result_is_quiet(const struct result *result, const struct engine_status *status);
