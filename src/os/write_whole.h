/* Writing that leaves no fragment. It may block for good, so it belongs in an isolated job. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Writes at the descriptor's position, and returns 0 or an errno. If a file takes only a part, as
 * on a full disk, that part is cut off again. Unless it is NULL, `progress_at` gets the time of
 * each write that succeeds.
 */
int write_whole(int fd, const char *bytes, size_t size, _Atomic uint64_t *progress_at);
