#include "query/script_names.h"

#include "base/mem.h"

/* The ids are of strings. */
struct entry {
	struct entry_name {
		uint32_t name, origin;
	} key;
	uint32_t shown;
	uint32_t hidden; /* how many bytes at the start of its origin are not shown */
};

void script_names_deinit(struct script_names *names)
{
	strpool_deinit(&names->strings);
	interner_clear(&names->functions);
	u64map_deinit(&names->claims);
}

static struct entry *entry_at(const struct script_names *names, uint32_t id)
{
	return interner_at(&names->functions, id);
}

/* Shows one more component of the function's origin. Returns false if there is none. */
static bool lengthen(struct script_names *names, struct entry *entry)
{
	const char *origin = strpool_text(&names->strings, entry->key.origin);

	if (!entry->hidden)
		return false;
	const char *slash = memrchr(origin, '/', entry->hidden - 1);

	entry->hidden = slash ? (uint32_t)(slash + 1 - origin) : 0;
	auto_free char *shown = xasprintf("%s [%s]", strpool_text(&names->strings, entry->key.name),
					  origin + entry->hidden);

	entry->shown = strpool_intern(&names->strings, shown);
	return true;
}

/* A spelling that two functions have wanted goes to neither, unless one has no longer one. */
static void choose_spelling(struct script_names *names, uint32_t id)
{
	struct entry *entry = entry_at(names, id);

	for (uint32_t rival; (rival = (uint32_t)u64map_get(&names->claims, entry->shown));) {
		struct entry *other = entry_at(names, rival);

		if (other->shown == entry->shown && lengthen(names, other))
			u64map_set(&names->claims, other->shown, rival);
		if (!lengthen(names, entry))
			break;
	}
	u64map_set(&names->claims, entry->shown, id);
}

uint32_t script_names_meet(struct script_names *names, struct script_identity identity)
{
	struct entry_name key = { strpool_intern(&names->strings, identity.name),
				  strpool_intern(&names->strings, identity.origin) };

	if (!names->functions.entry_size)
		names->functions = INTERNER_OF(struct entry);
	uint32_t id = interner_find(&names->functions, &key, sizeof key);

	if (id)
		return id;
	id = interner_add(&names->functions, &key, sizeof key);
	*entry_at(names, id) = (struct entry){ key, key.name, (uint32_t)strlen(identity.origin) };
	choose_spelling(names, id);
	return id;
}

struct script_identity script_names_identity(const struct script_names *names, uint32_t id)
{
	struct entry_name key = id ? entry_at(names, id)->key : (struct entry_name){ 0 };

	return (struct script_identity){ strpool_text(&names->strings, key.name),
					 strpool_text(&names->strings, key.origin) };
}

const char *script_names_shown(const struct script_names *names, uint32_t id)
{
	return strpool_text(&names->strings, id ? entry_at(names, id)->shown : 0);
}
