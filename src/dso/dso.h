/* Something that holds code: a file, the kernel, the vDSO, or what one process has generated. */
#pragma once

#include "debuginfo/dwarf_info.h"
#include "debuginfo/symbol_options.h"
#include "dso/mapped_file.h"
#include "elf/cfi.h"
#include "elf/elf_symbols.h"
#include "elf/go_table.h"
#include "kernel/kallsyms.h"
#include "os/user.h"
#include "os/worker.h"
#include "perfdata/origin.h"
#include "runtime/jit.h"

enum dso_kind {
	DSO_UNKNOWN, /* a name, and nothing to read */
	DSO_FILE,
	DSO_VDSO,
	DSO_KERNEL, /* its image, a module, or generated code */
	DSO_JIT,
};

enum dso_state {
	DSO_UNOPENED,
	DSO_UNREACHABLE, /* so far */
	DSO_NOT_ELF,
	DSO_LOADING,
	DSO_LOADED,
};

enum request_state {
	REQUEST_NOT_MADE,
	REQUEST_RUNNING,
	REQUEST_DONE,
	REQUEST_FAILED,
};

struct kernel_part {
	struct dso *image;    /* it may be this DSO */
	struct dso *names_in; /* this DSO or the image */
	bool generated, unloaded;
	enum kallsyms_outcome kallsyms;

	/* Of the image: */
	pid_t vmm; /* 0 for the host's */
	struct anchor anchor;
	uint64_t bias; /* from the addresses of its vmlinux, which is its debug file */
};

struct dso {
	uint32_t id; /* never reused */
	enum dso_kind kind;
	enum dso_state state;
	const char *name;            /* as it is shown */
	const struct origin *origin; /* of the recording that it is from; NULL if it is live */
	unsigned jobs;               /* it is not freed while any is out */
	bool marked, awaited, identified;
	size_t retired_bytes; /* what was left of it when it was retired, or 0 */

	struct mapped_file file;
	int fd, problem; /* open for a moment at a time; the errno of the last try */
	pid_t tried_through;
	uint64_t tried_at;
	struct file_stamp {
		uint64_t size, modified;
	} stamp;
	uint64_t unchanged_at; /* when the file last had that stamp */
	struct build_id build_id;
	struct user_id owner; /* of its first process or, if that is root, of the file */
	struct elf_layout layout;
	struct cfi *cfi;
	struct go_table *go;

	struct elf_symbols symbols; /* the kernel's too */
	struct symtab variables;
	char *debug_path, *downloaded_path;
	enum request_state remote; /* the request to debuginfod, or to a JVM */
	uint64_t remote_at;

	bool has_dwarf;
	struct dwarf_info *dwarf; /* NULL while a job has it */
	bool places_running;
	/* By offset: a struct source_position, or the DSO itself while that is wanted. */
	struct u64map places;
	VEC(uint64_t) places_wanted;
	VEC(struct source_file *) sources;

	struct jit *jit;
	struct kernel_part kernel;
};

/* All the DSOs of a machine. Only its owner's thread may use it. */
struct dso_set {
	const struct host *host;
	const struct symbol_options *options;
	struct notices *notices;
	const struct origin *origin; /* for new DSOs */
	bool unwinding;              /* load call frame information too */
	bool jvm_attach;
	bool follows_ksymbols;         /* so what kallsyms says of generated code cannot go stale */
	struct worker loader, fetcher; /* the network must not hold up local files */
	struct u64map by_id, by_identity;
	VEC(struct dso *) with_open_file;
	struct namespaces namespaces;
	uint32_t last_id;
	uint64_t names_version; /* changes whenever a name may have */
	struct dso *unknown, *guest, *vdso, *foreign_vdso;
	VEC(struct download_job *) downloads;
};

/* Without threads, slow work is done inside dso_set_collect(). Deinitialise either way. */
bool dso_set_init(struct dso_set *set, const struct host *host,
		  const struct symbol_options *options, struct notices *notices, bool threaded);
void dso_set_deinit(struct dso_set *set);

/* From now on, maps are of this recording, which must outlive the set; or live, for NULL. */
void dso_set_begin(struct dso_set *set, const struct origin *origin);

/* The id under which /proc knows a task: none, if the task is of a recording. */
static inline pid_t dso_set_live_id(const struct dso_set *set, pid_t tid)
{
	return set->origin ? 0 : tid;
}

struct dso *dso_set_add(struct dso_set *set, enum dso_kind kind, const char *path);

/* The DSO that is only this name, such as "[heap]". */
struct dso *dso_set_for_name(struct dso_set *set, const char *name);

/* The DSO for a map that is not anonymous, made by `user`. */
struct dso *dso_set_for_map(struct dso_set *set, const struct mapping *map,
			    const struct file_user *user);
struct dso *dso_set_add_jit(struct dso_set *set, pid_t pid, const char *comm, enum runtime runtime);

static inline struct dso *dso_set_find(const struct dso_set *set, uint32_t id)
{
	return u64map_get_pointer(&set->by_id, id);
}

/* The address that the DSO's ELF file knows an offset by. */
static inline bool dso_elf_address(const struct dso *dso, uint64_t offset, uint64_t *address)
{
	*address = offset - dso->kernel.bias;
	return dso->kind == DSO_KERNEL || elf_layout_address(&dso->layout, offset, address);
}

/* Keeps only the source places at `offsets`, and drops all requests. No job may be running. */
void dso_keep_places(struct dso *dso, const struct u64map *offsets);

static inline void dso_set_mark(const struct dso_set *set, uint32_t id)
{
	struct dso *dso = dso_set_find(set, id);

	if (dso)
		dso->marked = true;
}

/* Frees the DSOs that are not marked, and clears the marks. */
void dso_set_sweep(struct dso_set *set);

/* Takes in what has been loaded aside, and says whether there was anything. */
bool dso_set_collect(struct dso_set *set);

static inline bool dso_set_is_loading(const struct dso_set *set)
{
	return set->loader.unfinished || set->fetcher.unfinished;
}

/* Closes every file, so that no mount stays busy on our account. */
void dso_set_close_files(struct dso_set *set);
