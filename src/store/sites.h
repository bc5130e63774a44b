/*
 * A site is what a store keeps of a location: its function, its source line and the calls that were
 * inlined there. It has no address, so all instructions of a line are one site, and nothing tells
 * where a kernel or a JIT put its code. A site refers to its function, and that to its module.
 *
 * This module writes and reads these three kinds of entry in a table of names. The strings that it
 * returns point into that table, and whatever is missing or out of range reads as unknown.
 */
#pragma once

#include "dso/dso_set.h"
#include "dso/needs.h"
#include "store/names.h"

/* Stores hold these numbers. */
enum module_kind {
	MODULE_USER,
	MODULE_KERNEL,
	MODULE_GENERATED,
	MODULE_SCRIPT,
	MODULE_KINDS
};

struct stored_module {
	enum module_kind kind;
	const char *path, *name;
	const char *runtime; /* that it belongs to, or NULL */
	const char *advice;  /* on the names that it lacks, or NULL */
	struct build_id build_id;
};

struct stored_function {
	uint32_t module;
	enum naming naming;
	const char *name;
	const char *file, *place; /* of a script function */
	uint64_t start, size;     /* the start is 0 unless it is a file's */
	uint64_t public_offset;
	bool names_module; /* after a tab, as a kernel's may */
};

struct stored_site {
	uint32_t function; /* 0 for a label */
	uint32_t line;     /* or the label */
	uint8_t tier, script_flags;
	uint64_t distance; /* into a variable */
};

/* What is carried from one location to the next while they are written. */
struct site_writer {
	struct dso_set *dsos;
	struct names *names;
	struct needs *needs;
	bool lacks_something;  /* that is on its way, or that `needs` asks for */
	struct u64map modules; /* twice a DSO's id, plus one for its unnamed code → the entry */
};

/* Returns the id of its site. */
uint32_t site_write(struct site_writer *writer, struct location location);

struct stored_site site_read(const struct names *names, uint32_t id);
struct stored_function site_read_function(const struct names *names, uint32_t id);
struct stored_module site_read_module(const struct names *names, uint32_t id);

/* NULL if the site has none. Free it with source_position_destroy(). */
struct source_position *site_read_position(const struct names *names, uint32_t site);

/* The list and its strings are put in the arena. */
struct identity_list site_read_identities(const struct names *names, uint32_t function,
					  struct arena *arena);
