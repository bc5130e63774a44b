/*
 * All the DSOs of a run, with what they share: the workers that read their files, and the provider
 * of those. It may be used only under the model's lock. A DSO lasts until a sweep finds it
 * unmarked.
 */
#pragma once

#include "api/notices.h"
#include "dso/dso.h"
#include "dso/provider.h"
#include "os/workers.h"

struct dso_ops;

/* They are borrowed, and must be destroyed before the set is. */
struct dso_workers {
	struct workers
		*opener; /* what the taking of records waits for; never queued behind DWARF */
	struct workers *loader;  /* symbols, DWARF and source files */
	struct workers *fetcher; /* servers and runtimes, which must not hold up local files */
};

struct dso_set {
	const struct host *host;
	const struct symbol_options *options;
	struct notices *notices; /* of the run as a whole */
	struct dso_workers workers;
	struct file_provider *provider; /* for new DSOs */
	const char *const *sought;      /* see dso_known_symbols(); or NULL */
	char *own_program;     /* a recorder's, whose DWARF is not worth its memory; or NULL */
	bool unwinding;        /* load call frame information too */
	bool may_ask_runtimes; /* all of them for their names, whatever the options say */
	bool follows_ksymbols; /* so what kallsyms says of generated code cannot go stale */

	struct u64map by_id;
	struct u64map by_identity; /* a hash of a file's path and identity → the id of its DSO */
	uint64_t last_id;
	uint64_t names_version; /* changes whenever a name may have */
	uint64_t batch;         /* counts the calls of dso_set_end_batch() */
	struct dso *unknown;    /* for an address that is not mapped */
	struct dso *guest;      /* for the user space of any guest */
	VEC(struct dso *) with_open_file;
	VEC(struct dso *) lately_checked; /* files whose new maps had to be checked for a rewrite */
	VEC(struct file_provider *) providers;
};

void dso_set_init(struct dso_set *set, const struct host *host,
		  const struct symbol_options *options, struct notices *notices,
		  struct dso_workers workers);
void dso_set_deinit(struct dso_set *set);

/* From now on, maps are of this recording, which must outlive the set; or live, for NULL. */
void dso_set_begin(struct dso_set *set, const struct origin *origin);

/* Makes a DSO of a kind whose struct has that size, all zeros beyond the common part. */
void *dso_set_add(struct dso_set *set, const struct dso_ops *ops, size_t size, const char *path);
/* Makes one that is only this name. */
struct dso *dso_set_add_name(struct dso_set *set, const char *name);

static inline struct dso *dso_set_find(const struct dso_set *set, uint64_t id)
{
	return u64map_get_pointer(&set->by_id, id);
}

/* Notes that the DSO has a file open, which the end of the batch closes. */
void dso_set_hold_file(struct dso_set *set, struct dso *dso);

/* To be called after each batch of records. No mount stays busy on our account after it. */
void dso_set_end_batch(struct dso_set *set);

/* At the end of a run: has each DSO look for names that came after its last sample. */
void dso_set_refresh(struct dso_set *set);

/* Frees the DSOs that are not marked and have no job, and clears the marks. */
void dso_set_sweep(struct dso_set *set);
