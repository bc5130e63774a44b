/*
 * The directory of a store. Its files are named as in "000042-20260301T031200Z.heat", and their
 * numbers give their order whatever the clock did. Anything else in it is left alone. These calls
 * may block, and an int is an errno.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "store/settings.h"

/* Appends the paths of its files, the oldest first. */
int store_list_files(const char *directory, string_vec *paths);

/* Of a file together with its write-ahead log. */
struct file_state {
	bool exists;
	uint64_t bytes, log_bytes; /* on the disk; the latter is part of the former */
	uint64_t modified;
	uint64_t stamp; /* changes whenever the file does; 0 if it is too fresh to tell */
};

struct file_state store_file_state(const char *path);
void store_remove_file(const char *path);

/* A store that this process alone writes, for as long as `fd` is open. */
struct claimed_store {
	char *path; /* without links */
	int fd;
	mode_t file_mode;
	gid_t group;
};

/* Creates the directory if need be, and gives it and its files the access that is asked for. */
bool store_claim(struct claimed_store *store, const struct store_settings *settings,
		 struct error *error);
void store_release(struct claimed_store *store);

/* Whether its directory is still there. */
bool store_is_in_place(const struct claimed_store *store);

/* Creates an empty file that comes after all others. Free its path. */
int store_create_file(const struct claimed_store *store, uint64_t wall, char **path);
