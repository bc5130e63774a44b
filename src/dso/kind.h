/*
 * What a kind of DSO implements. Its own struct starts with a struct dso, and its operations cast
 * back to that. Only the files of dso/ and the kinds themselves include this header.
 */
#pragma once

#include "api/notices.h"
#include "dso/dso.h"
#include "elf/symtab.h"
#include "os/workers.h"

struct dso_set;
struct dso_needs;

/* The first member of any job that works for a DSO, which is not freed while one is out. */
struct dso_job {
	struct job job;
	struct dso *dso;
};

/* The first member of a job that reads code. */
struct code_job {
	struct dso_job base;
	uint64_t offset;
	size_t size;
	uint8_t *bytes;
	size_t read; /* how many of them */
	int problem; /* an errno, if it knows one */
};

/* Each may be NULL. Most are as the function of that name in dso.h. */
struct dso_ops {
	enum code_kind code_kind;
	bool is_stored;

	const struct runtime *(*generator)(const struct dso *dso);
	void (*use)(struct dso *dso, const struct file_user *user);
	void (*identify)(struct dso *dso, const struct file_user *user);
	uint32_t (*find_symbols)(struct dso *dso, const struct file_user *user,
				 const char *const *names);
	bool (*list_symbols)(struct dso *dso, const struct file_user *user,
			     const char *const *prefixes, struct symtab *table);

	const struct dso_tables *(*tables)(const struct dso *dso);
	void (*await_symbols)(struct dso *dso);
	enum frame_convention (*frame_convention)(const struct dso *dso, uint64_t offset,
						  bool is_return);
	bool (*offset_is_stable)(const struct dso *dso, uint64_t offset);
	bool (*is_complete)(const struct dso *dso);

	/* Reads code if that takes no waiting. */
	bool (*read_at_once)(struct dso *dso, uint64_t offset, void *bytes, size_t size);
	/*
	 * Makes a job that reads code, with its `run`, subject and resource. The caller fills in
	 * the rest. For a whole function, the job must prove that the bytes are that function's.
	 */
	struct code_job *(*begin_read)(struct dso *dso, uint64_t offset, bool whole_function);
	/* Releases what the job holds, and returns why it failed, for people; or NULL. Free it. */
	char *(*end_read)(struct code_job *job);

	struct code_name (*name_at)(const struct dso *dso, uint64_t offset);
	enum tier (*tier_at)(const struct dso *dso, uint64_t offset);
	struct code_name (*variable_at)(const struct dso *dso, uint64_t address);
	struct code (*locate)(struct dso *dso, uint64_t address);
	uint64_t (*public_offset)(const struct dso *dso, uint64_t offset);
	const struct source_position *(*position_at)(struct dso *dso, uint64_t offset,
						     bool *pending);
	bool (*is_loading)(const struct dso *dso);
	bool (*may_download)(const struct dso *dso);
	/* Starts jobs for the names, positions, source files and debug file that a query lacked. */
	void (*provide)(struct dso *dso, const struct dso_needs *needs);
	/* At the end of a run: takes a last look at whatever may have changed. */
	void (*refresh)(struct dso *dso);

	char *(*describe_names)(const struct dso *dso);
	char *(*advise)(const struct dso *dso);
	char *(*advise_on_lines)(const struct dso *dso);
	char *(*describe_progress)(const struct dso *dso);

	/* Closes what it has open, after dso_set_hold_file(). */
	void (*close_file)(struct dso *dso);
	void (*release_lines)(struct dso *dso, uint64_t unused_since);
	size_t (*bytes)(const struct dso *dso);
	/* The part of those that it keeps only for the history, if it is not retired. */
	size_t (*history_bytes)(const struct dso *dso);
	/* Forgets the sampled code that is not at one of `offsets`, while it is still in use. */
	void (*prune)(struct dso *dso, const struct u64map *offsets);
	/* Nothing runs it any more: drops all but what names the code at `offsets`. */
	void (*retire)(struct dso *dso, const struct u64map *offsets);
	/* Frees what the kind owns, but not the struct itself. */
	void (*destroy)(struct dso *dso);
};

/* The bytes of one function, for its annotation. */
struct function_code {
	uint64_t offset, size;
	uint8_t *bytes;    /* NULL until they have been read */
	char *complaint;   /* why they cannot be, or NULL */
	uint64_t tried_at; /* FOREVER while a job is reading them */
};

struct dso {
	const struct dso_ops *ops;
	uint64_t id;
	pid_t known_user;   /* dso_use() has nothing to do for this task, */
	bool needs_no_user; /* or for any */
	bool is_plain_memory, is_archive, lines_are_costly, marked;
	uint32_t known_symbols;
	unsigned jobs;
	struct dso_set *set;
	struct dso *parent; /* another that must last as long as this one does; or NULL */
	char *path;
	const char *name;
	struct build_id build_id;
	uint64_t mapped_at;   /* most recently; the oldest are retired first */
	size_t retired_bytes; /* what was left of it when it was retired, or 0 */
	struct notices notices;
	VEC(struct function_code) functions;
	VEC(struct source_file *) sources;
};

/* Copies a job to the heap, and counts it as the DSO's until dso_job_free(). */
void *dso_job_create(const struct dso_job *job, size_t size);
void dso_job_free(struct dso_job *job);

/* The name of an address by its symbol, which may be NULL. An empty name gives only the extent. */
struct code_name code_name_of(const struct symbol *symbol, const char *name, uint64_t address,
			      bool loading);

/* Frees its `functions`. */
void dso_forget_functions(struct dso *dso);
