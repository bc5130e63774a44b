/*
 * The directory of an untrusted zip archive, as far as it tells where libraries may be. A loader
 * can map a member in place, as Android's does, if it is not compressed and starts on a page. The
 * archive may follow other data, such as a program that loads from it.
 */
#pragma once

#include "base/vec.h"

#include <stdint.h>

enum {
	ZIP_PAGE = 4096 /* the smallest that any CPU has */
};

struct zip_member {
	uint64_t start, size; /* of its contents, in the file */
	char *name;
};

typedef VEC(struct zip_member) zip_member_vec;

/* Lists the members that can be mapped, in the file's order. Any other kind of file has none. */
void zip_list_mappable(int fd, zip_member_vec *members);
void zip_members_free(zip_member_vec *members);

/* The member that has the byte at that offset of the file, or NULL. */
const struct zip_member *zip_member_at(const zip_member_vec *members, uint64_t offset);
