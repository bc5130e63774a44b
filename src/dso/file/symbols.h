/*
 * A file's symbols, read in the background: its own, a debug file's, or those of one from a
 * server.
 */
#pragma once

#include "dso/file/state.h"

/* Takes the handle, which may be -1. If the loader has no room, the file's state stays as it is. */
void file_load_symbols(struct file_dso *file, int handle);

/* Reads the names of its variables too, if need be by loading the symbols again. */
void file_load_variables(struct file_dso *file);

/* Asks debuginfod, if it may, and then loads the symbols again. */
void file_download(struct file_dso *file);

/* Operations of kind.h. */
void file_await_symbols(struct dso *dso);
bool file_may_download(const struct dso *dso);
