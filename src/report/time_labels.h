/* The text for lengths of time, stretches, lanes and stalls. All of it is safe for a terminal. */
#pragma once

#include "api/result.h"
#include "base/buffer.h"

/* "0.25 ms", "50 ms", "2.5 s", "3 min" */
void label_duration(struct buffer *out, uint64_t length);

/* "3 times, 50 ms each". It appends nothing if the result does not know. */
void label_stretches(struct buffer *out, const struct result *result, const struct row *row);

/* One ASCII character. A capital says that the reason has at least half of the column. */
char lane_mark(struct lane_cell cell);

/* Appends an entry such as "L lock" for each mark that the lanes have. */
void label_lane_legend(struct buffer *out, const struct lanes *lanes);

/* "running", "lock", "idle" and so on. */
const char *lane_meaning(struct lane_cell cell);

/* "redis-server (4121) ran for 52 ms in keysCommand" */
void label_stall(struct buffer *out, const struct stall *stall);
