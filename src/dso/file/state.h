/* The state of a file's DSO, which the files of this folder share. */
#pragma once

#include "dso/dso_set.h"
#include "dso/kind.h"
#include "dso/positions.h"
#include "elf/elf_symbols.h"
#include "os/user.h"

enum file_state {
	FILE_UNOPENED,
	FILE_OPENING,
	FILE_UNREACHABLE, /* so far */
	FILE_NOT_ELF,
	FILE_OPENED, /* it has its tables, but the loader had no room for its symbols */
	FILE_LOADING,
	FILE_LOADED,
};

struct file_dso {
	struct dso base;
	enum file_state state;
	struct file_access access; /* through the latest task that ran its code */
	bool is_vdso, identified, awaited;
	bool busy; /* the latest attempt to open or read it has not ended, or was refused */

	/* Of the latest attempt to open it: */
	int problem; /* an errno */
	pid_t tried_through;
	uint64_t tried_at;
	int fd; /* for the rest of the batch, if it can be read without waiting; else -1 */

	uint64_t unchanged_at; /* when it was last seen to have its stamp */
	uint64_t remapped_at;  /* when it was last mapped after it had been read */
	struct user_id owner;  /* of its first process or, if that is root, of the file */
	struct dso_tables tables;
	zip_member_vec members; /* if it is an archive */
	struct elf_symbols symbols;
	int symbols_problem; /* an errno, if it was opened but they could not be read */
	struct symtab variables;
	bool wants_variables, has_read_variables; /* unless the run always reads them */
	struct positions positions;
	struct job *symbols_job; /* while one is out */

	char *debug_path, *downloaded_path;
	bool asked_server;
	const struct download *download; /* while one is under way */

	const char *const *sought; /* by the latest dso_find_symbols() */
	/* The latest answer of dso_list_symbols(), as each process of a runtime asks for it. */
	const char *const *listed_for;
	struct symtab listed;
};

static inline struct file_dso *as_file(const struct dso *dso)
{
	return (struct file_dso *)dso;
}

static inline bool file_awaits_variables(const struct file_dso *file)
{
	return file->state == FILE_LOADED && !file->has_read_variables &&
	       !dso_is_retired(&file->base);
}

static inline uint64_t file_resource(const struct file_dso *file)
{
	return file_access_resource(&file->access);
}
