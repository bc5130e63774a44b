/*
 * The kind of DSO for a module that a store has named. It needs no file. An offset is the id of a
 * function together with that of one of its sites. The frames of scripts become those of a script
 * DSO again.
 *
 * All of these DSOs share one table of names, so a site is the same location in whichever file of
 * the store it is met.
 */
#pragma once

#include "store/sites.h"

struct stored_names;

/* The set owns it. It may be used until the set is next swept; its DSOs last as any do. */
struct stored_names *stored_names_create(struct dso_set *set);

/* The location for a site of some file's table. `copies` is as in names_copy(). */
struct location stored_names_locate(struct stored_names *stored, const struct names *from,
				    uint32_t site, id_vec *copies, bool is_data);

size_t stored_names_bytes(const struct stored_names *stored);
