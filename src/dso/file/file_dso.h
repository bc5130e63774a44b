/*
 * The kind of DSO that is an ELF file, or the vDSO. An offset is one in the file. opening.c reads
 * what unwinding needs while the first sample waits, symbols.c reads the names in the background,
 * and rewrite.c tells a file from an earlier one with the same inode.
 *
 * A file that turns out to be a zip archive keeps a list of its members. A member whose code runs
 * gets a DSO of its own, whose offsets count from the member's start.
 */
#pragma once

#include "dso/dso_set.h"

struct dso *file_dso_create(struct dso_set *set, const char *path,
			    const struct file_identity *identity);

/*
 * Whether the DSO is of this kind, and of the very file that `user` has just mapped. It may wait.
 */
bool file_dso_stands_for(struct dso *dso, const char *path, const struct file_identity *identity,
			 const struct file_user *user);

/* The member of an archive that has that offset, or NULL. It lasts as long as the archive does. */
const struct zip_member *file_dso_member_at(const struct dso *archive, uint64_t offset);

struct dso *file_dso_create_member(struct dso *archive, const struct zip_member *member);
bool file_dso_is_member(const struct dso *dso, const struct dso *archive,
			const struct zip_member *member);
