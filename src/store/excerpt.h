/*
 * An excerpt is some slices of a profile with all that they need, and with names in place of
 * locations. It is made under the model's lock, and is then plain data that any thread can write.
 */
#pragma once

#include "api/status.h"
#include "store/outline.h"
#include "store/sites.h"

struct excerpt {
	struct stored_run run;
	string_vec notices; /* untranslated */
	struct names names;
	struct profile tables; /* a location is a site among those names */
	stored_slice_vec slices;
	bool incomplete; /* some names or lines are still being loaded */
};

struct excerpt *excerpt_create(void);
void excerpt_destroy(struct excerpt *excerpt);

static inline void cleanup_excerpt(struct excerpt **excerpt)
{
	excerpt_destroy(*excerpt);
}
#define auto_excerpt CLEANUP(cleanup_excerpt)

struct excerpt_source {
	const struct profile *profile;
	const struct profile_snapshot *snapshot;
	struct dso_set *dsos;
	const struct engine_status *status;
	struct turn_lock *lock; /* which it gives up between slices; or NULL */
};

/* Takes the slices that have their middle in the span. Like a query, it notes what it lacked. */
struct excerpt *excerpt_take(const struct excerpt_source *source, struct span span,
			     struct needs *needs);
