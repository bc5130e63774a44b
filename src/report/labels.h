/* The words for a result, which the screen and the text report share. All are safe to print. */
#pragma once

#include "api/engine.h"
#include "base/buffer.h"

/* A row's value for one key, such as "[k] vfs_read" or "io_thd_1 (4125)". */
void label_key(struct buffer *out, const struct row *row, enum sort_key key);

/* Its bytes, padded to a usual length. */
void label_bytes(struct buffer *out, const struct line *line);

/* An instruction with its target's name, a source line, a function's name or a remark. */
void label_line(struct buffer *out, const struct line *line);

/* "work.h:17 in outer > inner" */
void label_place(struct buffer *out, const struct line *line);

/* Nothing for a share of no samples. */
void label_line_share(struct buffer *out, const struct amount *amount, double share);

/* "redis-server (4121), 5 threads", "all 8 CPUs" */
void label_subject(struct buffer *out, const struct scope *scope,
		   const struct engine_status *status);

/* "heattop", the subject, the event, and the window's date. */
void label_run(struct buffer *out, const struct scope *scope, const struct engine_status *status,
	       const struct result *result);

/* "cpu-clock 997 Hz, user only, stacks" */
void label_event(struct buffer *out, const struct event_info *event, bool stacks);

/* "1.62 cores   user 38%  kernel 62%   16140 samples in 10 s   lost 0" */
void label_summary(struct buffer *out, const struct result *result, bool waits);

/* The heading of the column of rates, and one of them. */
const char *label_rate_title(const struct result *result, bool waits);
void label_rate(struct buffer *out, const struct result *result, double rate, bool with_sign);

/* Whether the processes that were asked for are hardly ever on a CPU. */
bool result_is_quiet(const struct result *result, const struct engine_status *status);
