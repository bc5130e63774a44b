/* From a map to its DSO. All maps of one file share a DSO, in whichever process they are. */
#pragma once

#include "dso/dso_set.h"

/*
 * For a map that is not anonymous, made by `user`. It may wait, to see if the file was rewritten.
 */
struct dso *dso_for_map(struct dso_set *set, const struct mapping *map,
			const struct file_user *user);

/* The DSO that is only this name, such as "[heap]". */
struct dso *dso_for_name(struct dso_set *set, const char *name);

/* Whether dso_use() has found it to be a zip archive, from which libraries can be mapped. */
bool dso_is_archive(const struct dso *dso);

struct archive_member {
	struct dso *dso;     /* NULL if there is none */
	uint64_t start, end; /* of its pages, as offsets in the archive */
};

struct archive_member dso_for_member(struct dso *archive, uint64_t offset);
