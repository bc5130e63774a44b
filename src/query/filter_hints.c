#include "query/filter_hints.h"

#include "base/i18n.h"
#include "base/nearest.h"
#include "base/text.h"
#include "query/describe.h"

#include <ctype.h>

enum {
	MOST_NAMES = 8, /* of a longer list, as from a file, many are expected to match nothing */
	MOST_TYPOS = 3,
};

/* How a sampled name holds the typed one, from worst to best. */
enum likeness {
	UNLIKE,
	LIKE_A_PART,      /* libc in libcrypto.so.3 */
	LIKE_A_WHOLE_WORD /* libc in libc.so.6 */
};

struct search {
	const char *typed;
	bool matched;
	enum likeness likeness;
	char *container; /* the shortest name of that likeness */
	struct nearest misspelt;
};

static enum likeness find_likeness(const char *typed, const char *name)
{
	enum likeness best = UNLIKE;

	for (const char *at = name; *at && (at = strcasestr(at, typed)); at++) {
		if ((at == name || !isalpha((unsigned char)at[-1])) &&
		    !isalpha((unsigned char)at[strlen(typed)]))
			return LIKE_A_WHOLE_WORD;
		best = LIKE_A_PART;
	}
	return best;
}

static void consider(struct search *search, const char *name)
{
	enum likeness likeness = find_likeness(search->typed, name);
	size_t length = strlen(name), typed_length = strlen(search->typed);

	if (likeness > search->likeness ||
	    (likeness && likeness == search->likeness && length < strlen(search->container))) {
		free(search->container);
		search->container = xstrdup(name);
		search->likeness = likeness;
	}
	if (length <= typed_length + MOST_TYPOS && typed_length <= length + MOST_TYPOS)
		nearest_consider(&search->misspelt, name);
}

/* Returns "" if there is none. */
static const char *suggestion(const struct search *search)
{
	bool is_misspelt = search->likeness < LIKE_A_WHOLE_WORD && *search->misspelt.best;

	return search->container && !is_misspelt ? search->container : search->misspelt.best;
}

/* Goes through the tasks or the functions that the cache has met. */
static void search_names(const struct filter_cache *cache, enum sort_key key, struct search *search)
{
	const struct key_descriptor *descriptor = key_descriptor(key);
	bool of_code = sort_key_is_of_code(key);
	size_t count = of_code ? cache->function_flags.count : cache->context_flags.count;
	const uint8_t *met = of_code ? cache->function_flags.items : cache->context_flags.items;
	string_vec only_this = { &(char *){ (char *)search->typed }, 1 };
	struct filter filter = { 0 };

	filter.allowed[key] = &only_this;
	for (uint32_t id = 1; id < count && !search->matched; id++) {
		struct facts facts = { 0 };

		if (!met[id])
			continue;
		namer_count_step(cache->namer);
		if (of_code)
			describe_function(cache->namer, id, &facts);
		else
			describe_context(cache->namer, id, FACTS_OF_TASK, &facts);
		search->matched =
			filter_admits(&filter, descriptor->group, &facts, cache->query->measure);
		consider(search, descriptor->value(&facts).text);
	}
}

static void add_hint(const char *option, const struct search *search, struct result *result)
{
	bool is_empty = !result->window.shown.samples && !result->window.matched.samples;
	char *hint = NULL;

	if (*suggestion(search))
		hint = xasprintf(_("%s %s matches nothing that was sampled. Did you mean %s?"),
				 option, search->typed, suggestion(search));
	else if (is_empty)
		hint = xasprintf(_("%s %s matches nothing that was sampled."), option,
				 search->typed);
	if (hint)
		vec_push(&result->notices, hint);
	if (!result->filter_hint)
		result->filter_hint = hint;
}

/* Returns whether the list lets nothing through. */
static bool hint_at_list(const struct filter_cache *cache, enum sort_key key, const char *option,
			 struct result *result)
{
	const string_vec *names = cache->query->filter.allowed[key];
	bool any_matched = false;

	if (!names || !names->count || names->count > MOST_NAMES)
		return false;
	vec_foreach(name, names) {
		struct search search = { *name, .misspelt = { *name } };

		search_names(cache, key, &search);
		if (!search.matched)
			add_hint(option, &search, result);
		any_matched |= search.matched;
		free(search.container);
	}
	return !any_matched;
}

void hint_at_filters(const struct filter_cache *cache, struct result *result)
{
	/* A name may be among those that are still loading, or that a subsample left out. */
	if (!result->window.all.samples || result->window.estimated || cache->namer->waiting)
		return;
	/* The callers of tasks that are filtered out have not been named. */
	if (hint_at_list(cache, KEY_COMM, "--comms", result))
		return;
	hint_at_list(cache, KEY_DSO, "--dsos", result);
	hint_at_list(cache, KEY_SYMBOL, "--symbols", result);
}
