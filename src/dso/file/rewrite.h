/* A file can be rewritten in place, and its inode reused, so a new map of one proves little. */
#pragma once

#include "dso/file/state.h"

/*
 * Whether what `user` has mapped differs from what was read, though it has the same inode. It may
 * wait, and says yes if it cannot find out.
 */
bool file_was_rewritten(struct file_dso *file, const struct file_user *user);
