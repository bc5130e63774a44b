/*
 * Where the files behind maps come from: the running machine, or the disk on which a recording is
 * read. A provider never changes, and its functions may block, so jobs are the ones that call them.
 */
#pragma once

#include "debuginfo/symbol_options.h"
#include "dso/mapped_file.h"
#include "elf/zip.h"
#include "perfdata/origin.h"

#include <sys/stat.h>

#define VDSO_NAME "[vdso]"

/* The vDSO has no inode, so its identity has one of these in that place. */
enum {
	OWN_VDSO = 1, /* every process of our word size has the same as we do */
	FOREIGN_VDSO,
};

struct file_provider {
	/* Returns a descriptor, or -1 with errno. */
	int (*open)(struct file_provider *provider, const struct mapped_file *file);
	const struct host *host;
	const struct symbol_options *options;
	const struct origin *origin; /* of the recording; NULL for the running machine */
	struct namespaces namespaces;
};

/* For a recording or, with NULL, the running machine. The arguments must outlive it. */
struct file_provider *provider_create(const struct host *host, const struct symbol_options *options,
				      const struct origin *origin);
void provider_destroy(struct file_provider *provider);

/* Whether /proc shows the tasks that have its files mapped. */
static inline bool provider_is_live(const struct file_provider *provider)
{
	return !provider->origin;
}

/* What tells a file from itself after it was rewritten in place. All zeros is none. */
struct file_stamp {
	uint64_t size, modified;
};

struct file_stamp file_stamp_in(const struct stat *status);
struct file_stamp file_stamp_of(int fd);

static inline bool file_stamp_equal(struct file_stamp a, struct file_stamp b)
{
	return a.size == b.size && a.modified == b.modified;
}

/* All that a job needs to open one file. The strings are borrowed. */
struct file_access {
	struct file_provider *provider; /* NULL to open the path as it is */
	struct mapped_file file;
	struct file_stamp stamp;  /* that it must still have, if it has been read before */
	struct zip_member member; /* if `file` is an archive, the part that is meant; else zeros */
};

/* Each returns a descriptor, or -1 with errno. For a member, the first is of a copy in memory. */
int file_access_open(const struct file_access *access);
int file_access_open_whole(const struct file_access *access);

/*
 * A file can be rewritten in place while it is open, so ask this after reading it. If it has
 * changed, what was read may be of another program. A member's copy never changes.
 */
bool file_access_has_changed(const struct file_access *access, int fd);

/* That copy, from the archive once it is open. libelf reads only files that start at 0. */
int file_access_extract(const struct file_access *access, int archive);

/* For a job that opens it: its file system, as far as that is known. */
uint64_t file_access_resource(const struct file_access *access);
