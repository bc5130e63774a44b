/*
 * A DSO is anything that holds code: an ELF file, a part of a kernel, what one process has
 * generated, or only a name such as "[heap]". Samples refer to code as a DSO and an offset, and
 * the DSO turns that into names, source lines, instructions and a way to the caller.
 *
 * The type is opaque. Each kind fills in a table of operations (kind.h) and owns its state:
 * file/, kernel/, runtime/generated.c, runtime/script_dso.c and store/stored_dso.c. dso_set.c owns
 * all DSOs and the workers that read their files, dso_lookup.c finds the one for a map, and
 * retire.c shrinks those that only the history still needs.
 *
 * No function here touches a file. Those that say so wait for a worker, and may be called only
 * while a record is applied. A query takes what is there, and notes what it lacks in a struct
 * dso_needs.
 */
#pragma once

#include "api/result.h"
#include "base/u64map.h"
#include "debuginfo/dwarf_info.h"
#include "dso/mapped_file.h"
#include "elf/cfi.h"
#include "elf/go_table.h"
#include "elf/identities.h"
#include "elf/symtab.h"

struct dso;
struct runtime;

struct code {
	struct dso *dso;
	uint64_t offset;
};

/* What it is */

uint64_t dso_id(const struct dso *dso);      /* never reused, and never 0 */
const char *dso_name(const struct dso *dso); /* as it is shown */
const char *dso_path(const struct dso *dso);
const struct build_id *dso_build_id(const struct dso *dso);
enum code_kind dso_code_kind(const struct dso *dso);

/* The runtime that generated and announced its code; NULL for any other DSO. */
const struct runtime *dso_generator(const struct dso *dso);

/* About how much memory it takes. */
size_t dso_bytes(const struct dso *dso);

/* Whether names are on their way, from a job that is running or has stalled. */
bool dso_is_loading(const struct dso *dso);

/* Running its code */

/*
 * To be called when a task runs its code, unless the first function says that there is no need.
 * The first time, it waits for the file to be opened, while it can still be reached through the
 * task. A kernel's has no user.
 */
bool dso_knows_user(const struct dso *dso, pid_t tid);
void dso_use(struct dso *dso, const struct file_user *user);

/* Whether it knows that task, and is neither an archive, nor plain memory, nor a live runtime's
 * file. */
bool dso_is_ordinary(const struct dso *dso, pid_t tid);

/* Whether it has turned out to be a file that is no ELF file, as some JITs keep their code in. */
bool dso_is_plain_memory(const struct dso *dso);

/* Waits until its build id has been read, once, and reads no more than that. */
void dso_identify(struct dso *dso, const struct file_user *user);

/*
 * Which of these symbols it defines, as a bit for each. The list ends with NULL and must be static.
 * It waits the first time.
 */
uint32_t dso_find_symbols(struct dso *dso, const struct file_user *user, const char *const *names);

/*
 * The latest such answer or, before the first, which of its set's `sought` it exports. It does not
 * wait.
 */
uint32_t dso_known_symbols(const struct dso *dso);

/*
 * Adds the symbols whose names start with one of `prefixes`, at their ELF addresses. The list ends
 * with NULL and must be static. It waits the first time, and fails if the file cannot be read now.
 */
bool dso_list_symbols(struct dso *dso, const struct file_user *user, const char *const *prefixes,
		      struct symtab *table);

/* Unwinding */

/* Those that it lacks are empty or NULL. */
struct dso_tables {
	struct elf_layout layout;
	struct cfi *cfi;
	struct go_table *go;
	string_vec needed; /* the libraries that the dynamic linker loads along with it */
};

const struct dso_tables *dso_tables(const struct dso *dso);

/* Waits for its symbols, for a quarter of a second at most and only the first time. */
void dso_await_symbols(struct dso *dso);

/* How the caller of some code is found. */
enum frame_convention {
	FRAMES_BY_TABLES,   /* or, where they have nothing, by the prologue */
	FRAMES_BY_PROLOGUE, /* the function's code shows whether it has linked a frame */
	FRAMES_LINKED,      /* it is in the chain of frame pointers, however it got there */
	FRAMES_GUESSED,     /* nothing is known, so the caller must confirm a guess */
	FRAMES_UNKNOWN,     /* the frame pointer is known to mislead */
};

enum frame_convention dso_frame_convention(const struct dso *dso, uint64_t offset, bool is_return);

/* Whether the offset will always mean the same code, so that what is read there can be kept. */
bool dso_offset_is_stable(const struct dso *dso, uint64_t offset);
/* Whether all that can be known about unwinding it has been read. */
bool dso_is_complete(const struct dso *dso);

/* Names */

enum naming {
	NAME_FOUND,
	NAME_EXTENT_ONLY, /* a function whose start is known, and nothing else */
	NAME_UNKNOWN,
	NAME_LOADING,
};

/* Its strings are valid until the model's lock is next given up. */
struct code_name {
	enum naming naming;
	const char *name; /* mangled */
	uint64_t start;   /* as the file, the kernel or the process counts addresses */
	uint64_t size;
	uint64_t distance;  /* of the offset from that start */
	const char *module; /* if not NULL, it is shown in the DSO's place, and `name` ends just
			       before it */
	struct identity_list identities; /* its functions, if `name` alone does not tell them */
};

struct code_name dso_name_at(const struct dso *dso, uint64_t offset);

/* The tier that the announcement of that code gave, if any. */
enum tier dso_tier_at(const struct dso *dso, uint64_t offset);

/* The variable at an ELF address. */
struct code_name dso_variable_at(const struct dso *dso, uint64_t address);

/* The code that one of its instructions means by that address; without a DSO if there is none. */
struct code dso_locate(struct dso *dso, uint64_t address);

/* An offset for others to see, which does not give away where a kernel or a JIT put the code. */
uint64_t dso_public_offset(const struct dso *dso, uint64_t offset);

/* The source line and the inlined functions, or NULL. *pending says that they are not read yet. */
const struct source_position *dso_position_at(struct dso *dso, uint64_t offset, bool *pending);

/* Whether its lines take so much memory that they should be read only on request. */
bool dso_lines_are_costly(const struct dso *dso);

/* Whether it has only functions and lines, and nothing that tells instructions apart. */
bool dso_is_stored(const struct dso *dso);

/* Whether a debug file could still be asked of a server. */
bool dso_may_download(const struct dso *dso);

/* Words for people. Free each of them. */

/* Where its names come from. */
char *dso_describe_names(const struct dso *dso);
/* What would give the names that it lacks, or NULL. */
char *dso_advise(const struct dso *dso);
/* Why it has no source lines. */
char *dso_advise_on_lines(const struct dso *dso);
/* Appends what went wrong with its files, and what is being fetched for it. */
void dso_list_notices(struct dso *dso, bool untranslated, string_vec *texts);

/* Its life */

/* Keeps it through the next dso_set_sweep(). NULL is allowed. */
void dso_mark(struct dso *dso);
/* Frees the DWARF if no line was looked up since that time. It is read again when it is wanted. */
void dso_release_lines(struct dso *dso, uint64_t unused_since);
/* Whether it has only the names of its sampled code left. */
bool dso_is_retired(const struct dso *dso);
