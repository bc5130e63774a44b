/* A DSO's bytes. */
#pragma once

#include "dso/dso.h"

/*
 * To be called when `user` runs code of the DSO. The first time, it opens the file while the
 * process still shows the way, reads what unwinding needs, and has the names loaded aside.
 */
void dso_use(struct dso_set *set, struct dso *dso, const struct file_user *user);

/* Reads no more of it than its build id, once. */
void dso_identify(struct dso_set *set, struct dso *dso, const struct file_user *user);

/* Its descriptor until dso_set_close_files(), or -1. */
int dso_open_file(struct dso_set *set, struct dso *dso);

/* Reads code at a file offset, or at a JIT offset from the live process. */
bool dso_read_code(struct dso_set *set, struct dso *dso, uint64_t offset, void *bytes, size_t size);

/* Reads a whole function. Returns why it cannot, for people, or NULL. Free it. */
char *dso_read_function(struct dso_set *set, struct dso *dso, uint64_t offset, void *bytes,
			size_t size);

/* Whether what `user` has mapped differs from what was read, though it has the same inode. */
bool dso_was_rewritten(struct dso_set *set, struct dso *dso, const struct file_user *user);
