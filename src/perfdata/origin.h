/* Where and when a recording was made. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What it does not say is "" or 0. */
struct origin {
	char hostname[65], release[65], arch[65];
	uint32_t cpus;
	uid_t owner;                   /* of the file */
	uint64_t started_at, ended_at; /* since the epoch */
	bool has_clock;                /* without one, those two may be up to about a second late */
	bool is_here;                  /* it has this machine's name and kernel release */
	bool is_of_this_boot;
};
