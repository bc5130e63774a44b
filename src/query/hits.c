#include "query/hits.h"

#include "base/number.h"
#include "query/aggregate.h"
#include "runtime/script_dso.h"

/* The values of `site_of_location` and `nearest_of_stack`, which cache a result for each id. */
enum {
	UNSEEN,
	OUTSIDE,
	FIRST_INDEX, /* added to an index in `sites`, or to a stack's id */
};

struct site {
	size_t function;
	struct hit hit;
	const struct cell *counted; /* the last cell counted, so that recursion counts once */
};

struct search {
	struct hits *hits;
	struct filter_cache *cache;
	struct namer *namer;
	const char *given; /* a name that may select several functions; or NULL, and then: */
	struct function_key wanted; /* the one function */
	uint32_t *site_of_location, *nearest_of_stack;
	VEC(struct site) sites;
	struct interner places; /* of the sites, in their order */
};

static size_t add_function(struct search *search, struct location location, uint32_t function,
			   uint32_t inlined, uint64_t *distance)
{
	const struct dso *dso = dso_set_find(search->namer->dsos, location.dso);
	struct code_name name =
		dso ? dso_name_at(dso, location.offset) : (struct code_name){ NAME_UNKNOWN };
	struct function_extent extent = { location.dso, name.start, name.size,
					  name.name ? hash_string(name.name) : 0 };

	*distance = name.distance;
	vec_foreach(known, &search->hits->functions)
		if (memcmp(&known->extent, &extent, sizeof extent) == 0 &&
		    known->inlined == inlined)
			return (size_t)(known - search->hits->functions.items);
	vec_push(&search->hits->functions,
		 { extent, location.offset - name.distance, function, inlined });
	return search->hits->functions.count - 1;
}

static bool is_wanted(const struct search *search, uint32_t function)
{
	const struct function_key *key = &namer_at(search->namer, function)->key;

	if (search->given)
		return namer_has_symbol(search->namer, function, search->given);
	return key->symbol == search->wanted.symbol && key->dso_name == search->wanted.dso_name &&
	       key->script == search->wanted.script;
}

/* Returns its index. All tiers of a script's line share one site, so that it too counts once. */
static uint32_t add_site(struct search *search, uint32_t id, uint32_t function, uint32_t inlined)
{
	struct location location = namer_location(search->namer, id);
	const struct dso *dso = dso_set_find(search->namer->dsos, location.dso);
	struct site site = { 0 };

	if (dso && script_dso_runtime(dso))
		location.offset = script_offset_of_line(location.offset);
	uint32_t index = intern(&search->places, &location, sizeof location) - 1;

	if (index == search->sites.count) {
		site.function =
			add_function(search, location, function, inlined, &site.hit.distance);
		vec_push(&search->sites, site);
	}
	return index;
}

/* Returns the outermost wanted function that is inlined at a location, or 0. */
static uint32_t find_inlined(const struct search *search, uint32_t location)
{
	if (!search->given || !search->cache->query->inlines)
		return 0;
	const uint32_t *function = namer_inlined(search->namer, location);

	while (*function && !is_wanted(search, *function))
		function++;
	return *function;
}

static struct site *site_at(struct search *search, uint32_t location)
{
	uint32_t *known = &search->site_of_location[location];

	if (*known == UNSEEN) {
		uint32_t function = namer_function(search->namer, location);
		bool is_real = is_wanted(search, function);
		uint32_t inlined = is_real ? 0 : find_inlined(search, location);

		*known = OUTSIDE;
		if (is_real || inlined)
			*known = FIRST_INDEX + add_site(search, location, function, inlined);
	}
	return *known == OUTSIDE ? NULL : &search->sites.items[*known - FIRST_INDEX];
}

static const struct stack_node *node_at(const struct search *search, uint32_t stack)
{
	return interner_at(&search->namer->profile->stacks, stack);
}

/* Returns the longest part of a stack, from its root, that ends in a wanted function; or 0. */
static uint32_t nearest_wanted_frame(struct search *search, uint32_t stack)
{
	if (!stack)
		return 0;
	if (!search->nearest_of_stack[stack])
		search->nearest_of_stack[stack] =
			FIRST_INDEX +
			(site_at(search, node_at(search, stack)->location)
				 ? stack
				 : nearest_wanted_frame(search, node_at(search, stack)->parent));
	return search->nearest_of_stack[stack] - FIRST_INDEX;
}

/* Whether all that the innermost frame of `stack` has called is folded into it. */
static bool has_folded_leaf(struct search *search, uint32_t stack, const struct cell_key *cell)
{
	uint32_t function = namer_function(search->namer, node_at(search, stack)->location);

	return namer_at(search->namer, function)->key.script &&
	       is_wanted(search, filter_cache_own_function(search->cache, cell));
}

static void count_cell(struct search *search, const struct cell *cell)
{
	struct amount amount = cell_amount(cell);
	uint32_t stack = nearest_wanted_frame(search, cell->key.callers);
	struct site *leaf = site_at(search, cell->key.leaf);

	if (!leaf && stack && has_folded_leaf(search, stack, &cell->key)) {
		leaf = site_at(search, node_at(search, stack)->location);
		stack = nearest_wanted_frame(search, node_at(search, stack)->parent);
	}
	if (leaf || stack)
		amount_add(&search->hits->total, &amount);
	if (leaf) {
		amount_add(&search->hits->self, &amount);
		amount_add(&leaf->hit.self, &amount);
		amount_add(&search->hits->functions.items[leaf->function].self, &amount);
	}
	for (bool counted = leaf; stack;
	     stack = nearest_wanted_frame(search, node_at(search, stack)->parent), counted = true) {
		struct site *caller = site_at(search, node_at(search, stack)->location);

		if (!counted)
			amount_add(&search->hits->functions.items[caller->function].beneath,
				   &amount);
		if (caller->counted != cell)
			amount_add(&caller->hit.beneath, &amount);
		caller->counted = cell;
	}
}

static bool choose_name(struct search *search, const struct listing_request *request)
{
	struct namer *namer = search->namer;
	const struct dso *dso = dso_set_find(namer->dsos, request->location.dso);

	search->given = request->symbol;
	if (search->given)
		return *search->given;
	if (!dso)
		return false;
	uint32_t function = namer_code(namer, dso, request->location.offset);

	search->wanted = namer_at(namer, function)->key;
	add_function(search, request->location, function, 0, &(uint64_t){ 0 });
	return true;
}

static int compare_hottest_first(const void *a, const void *b)
{
	const struct hit_function *x = a, *y = b;
	int order = COMPARE(y->self.weight + y->beneath.weight, x->self.weight + x->beneath.weight);

	return order ? order : memcmp(&x->extent, &y->extent, sizeof x->extent);
}

void hits_find(struct hits *hits, struct filter_cache *cache, struct span window)
{
	const struct profile *profile = cache->namer->profile;
	auto_free uint32_t *site_of_location = xcalloc(profile->locations.limit, sizeof(uint32_t));
	auto_free uint32_t *nearest_of_stack = xcalloc(profile->stacks.limit, sizeof(uint32_t));
	struct search search = { hits,
				 cache,
				 cache->namer,
				 .site_of_location = site_of_location,
				 .nearest_of_stack = nearest_of_stack,
				 .places = INTERNER_OF(struct location) };

	*hits = (struct hits){ 0 };
	if (!choose_name(&search, &cache->query->listing))
		return;
	vec_foreach(slice, &cache->namer->snapshot->slices) {

		if (!slice_is_within(slice, window))
			continue;
		namer_yield(cache->namer);
		vec_foreach(cell, &slice->cells[cache->query->measure])
			if (query_counts_cell(cache->query, cell) &&
			    filter_cache_admits_task(cache, &cell->key))
				count_cell(&search, cell);
	}
	vec_foreach(site, &search.sites)
		vec_push(&hits->functions.items[site->function].hits, site->hit);
	vec_free(&search.sites);
	interner_clear(&search.places);
	vec_sort(&hits->functions, compare_hottest_first);
}

void hits_deinit(struct hits *hits)
{
	vec_foreach(function, &hits->functions)
		vec_free(&function->hits);
	vec_free(&hits->functions);
}
