/*
 * What the taking of records needs of a file, and so waits for: its layout and unwind tables, its
 * build id, whether it defines some symbols, and bytes of its code. All but file_open_later() are
 * operations of kind.h.
 */
#pragma once

#include "dso/file/state.h"

void file_use(struct dso *dso, const struct file_user *user);
void file_identify(struct dso *dso, const struct file_user *user);
uint32_t file_find_symbols(struct dso *dso, const struct file_user *user, const char *const *names);

bool file_list_symbols(struct dso *dso, const struct file_user *user, const char *const *prefixes,
		       struct symtab *table);
bool file_read_at_once(struct dso *dso, uint64_t offset, void *bytes, size_t size);
struct code_job *file_begin_read(struct dso *dso, uint64_t offset, bool whole_function);
char *file_end_read(struct code_job *job);
void file_close(struct dso *dso);

/* Starts opening a file whose file system did not answer when it was sampled, if it does now. */
void file_open_later(struct file_dso *file);

void file_drop_unwind_tables(struct dso_tables *tables);
