#include "report/callers.h"

#include "base/interner.h"
#include "base/number.h"
#include "base/text.h"
#include "report/shorten.h"

/* The trunk is what this share of its program's stacks have, in percent. */
#define TRUNK_SHARE 85

enum {
	MAX_DEPTH = 256, /* of the frames that are looked at */
	MAX_CHAIN = 48,
	MAX_PATH = 5,
	MAX_OWN = 4,
	NAME_COLUMNS = 36,
	LEAST_PART = 3, /* a caller is followed if it has a third of what is unexplained */
};

struct function {
	uint64_t key;
	const struct facts *facts;
	/* Of the stacks that have it beyond their `next`: */
	uint64_t weight;
	double distance; /* the sum of its distances from there, each times the stack's weight */
	const struct stack *counted;
};

struct stack {
	uint64_t weight;     /* 0 once a path has counted it */
	size_t first, depth; /* in `frames` */
	size_t next;         /* how far the chain has come; `depth` once it has left this stack */
};

struct finder {
	const struct result *result;
	struct interner functions;
	VEC(uint32_t) frames; /* functions, the innermost first */
	VEC(struct stack) stacks;
};

/* Callers from the inside out. There may be other frames between them. */
struct chain {
	uint32_t functions[MAX_CHAIN];
	bool has_gap[MAX_CHAIN]; /* before that function, in any of the stacks */
	size_t length;
	size_t program; /* the first of them that is the program's own */
};

const char *locale_ellipsis(void)
{
	return locale_is_utf8() ? "…" : "~";
}

static struct function *function_at(const struct finder *finder, uint32_t id)
{
	return interner_at(&finder->functions, id);
}

static uint32_t function_of(struct finder *finder, const struct facts *facts)
{
	uint64_t key = key_value_hash(key_descriptor(KEY_SYMBOL)->value(facts));
	uint32_t id = intern(&finder->functions, &key, sizeof key);

	function_at(finder, id)->facts = facts;
	return id;
}

/* Every stack has these at its root, so they explain nothing. */
static bool starts_thread(const struct facts *facts)
{
	static const char *const names[] = { "_start",
					     "__libc_start_main",
					     "__libc_start_main_impl",
					     "__libc_start_call_main",
					     "start_thread",
					     "thread_start",
					     "clone",
					     "clone3",
					     "__clone",
					     "__clone3",
					     "ret_from_fork",
					     "ret_from_fork_asm",
					     "kthread",
					     "runtime.main",
					     "runtime.goexit",
					     "runtime.goexit.abi0",
					     NULL };

	return text_find_word(facts->symbol, names) >= 0;
}

static bool is_main(const struct facts *facts)
{
	return text_equal(facts->symbol, "main");
}

static bool has_name(const struct facts *facts)
{
	return facts->kind != CODE_LABEL && !strstr(facts->symbol, "+0x") &&
	       !text_equal(facts->symbol, UNKNOWN_NAME);
}

/* Adds the stack that `path` leads along. Inlined functions count for their hosts, as in a list. */
static void add_stack(struct finder *finder, const struct row *row, const struct row *const *path,
		      size_t depth, uint64_t weight)
{
	struct stack stack = { weight, finder->frames.count };
	size_t at = 0;

	if (sort_keys_name_caller(&row->keys))
		while (at < depth && !text_equal(path[at++]->facts.symbol, row->facts.caller))
			continue;
	for (; at < depth && stack.depth < MAX_DEPTH; at++) {
		const struct facts *facts = &path[at]->facts;

		if (facts->inlined)
			continue;
		vec_push(&finder->frames, function_of(finder, facts));
		stack.depth++;
		if (is_main(facts))
			break;
	}
	vec_push(&finder->stacks, stack);
}

/* Returns the weight of the stacks that end at a frame, as its callers do not have them. */
static uint64_t weight_ending_at(const struct row *frame, const struct row *end)
{
	uint64_t weight = frame->total.weight;

	for (const struct row *next = frame + 1; next < end && next->depth > frame->depth; next++)
		if (next->depth == frame->depth + 1)
			weight -= next->total.weight;
	return weight;
}

static void read_stacks(struct finder *finder, const struct row *row)
{
	const struct row *end = finder->result->rows.items + finder->result->rows.count;
	VEC(const struct row *) path = { 0 };

	for (const struct row *frame = row + 1; frame < end && frame->depth; frame++) {
		if (frame->depth > MAX_DEPTH)
			continue;
		uint64_t weight = frame->depth == MAX_DEPTH ? frame->total.weight
							    : weight_ending_at(frame, end);

		path.count = frame->depth - 1;
		vec_push(&path, frame);
		if (weight)
			add_stack(finder, row, path.items, path.count, weight);
	}
	vec_free(&path);
}

/* Returns where the stack has that function, from `from` on; or its depth. */
static size_t find_frame(const struct finder *finder, const struct stack *stack, size_t from,
			 uint32_t function)
{
	while (from < stack->depth && finder->frames.items[stack->first + from] != function)
		from++;
	return from;
}

static void weigh_functions(struct finder *finder)
{
	interner_foreach(struct function, function, &finder->functions)
		*function = (struct function){ function->key, function->facts };
	vec_foreach(stack, &finder->stacks) {
		for (size_t at = stack->next; at < stack->depth; at++) {
			struct function *function =
				function_at(finder, finder->frames.items[stack->first + at]);

			if (function->counted == stack)
				continue;
			function->counted = stack;
			function->weight += stack->weight;
			function->distance += (double)(at - stack->next) * (double)stack->weight;
		}
	}
}

static bool is_nearer(const struct function *a, const struct function *b)
{
	double x = a->distance / (double)a->weight, y = b->distance / (double)b->weight;

	return x != y ? x < y : a->weight > b->weight;
}

static bool chain_has(const struct chain *chain, uint32_t function)
{
	for (size_t i = 0; i < chain->length; i++)
		if (chain->functions[i] == function)
			return true;
	return false;
}

/* Returns 0 if no further caller has that much weight. */
static uint32_t next_caller(struct finder *finder, const struct row *row, const struct chain *chain,
			    uint64_t least)
{
	uint32_t best = 0;

	weigh_functions(finder);
	for (uint32_t id = 1; id < finder->functions.limit; id++) {
		const struct function *function = function_at(finder, id);

		if (function->weight >= least && has_name(function->facts) &&
		    !starts_thread(function->facts) && !chain_has(chain, id) &&
		    !text_equal(function->facts->symbol, row->facts.symbol) &&
		    (!best || is_nearer(function, function_at(finder, best))))
			best = id;
	}
	return best;
}

static struct chain follow_stacks(struct finder *finder, const struct row *row, uint64_t least)
{
	struct chain chain = { 0 };

	vec_foreach(stack, &finder->stacks)
		stack->next = 0;
	for (uint32_t id;
	     chain.length < MAX_CHAIN && (id = next_caller(finder, row, &chain, least));) {
		chain.functions[chain.length++] = id;
		vec_foreach(stack, &finder->stacks)
			stack->next =
				MIN(find_frame(finder, stack, stack->next, id) + 1, stack->depth);
	}
	return chain;
}

/* If the stack has the path, this marks the gaps that it has in it. */
static bool match_stack(const struct finder *finder, const struct stack *stack, struct chain *path)
{
	size_t found[MAX_PATH], from = 0;

	for (size_t i = 0; i < path->length; from = found[i++] + 1) {
		found[i] = find_frame(finder, stack, from, path->functions[i]);
		if (found[i] == stack->depth)
			return false;
	}
	for (size_t i = 0; i < path->length; i++)
		path->has_gap[i] |= found[i] != (i ? found[i - 1] + 1 : 0);
	return true;
}

static struct chain path_of(const struct finder *finder, const struct chain *chain,
			    const bool *is_chosen)
{
	struct chain path = { 0 };

	for (size_t i = 0; i < chain->length; i++)
		if (is_chosen[i])
			path.functions[path.length++] = chain->functions[i];
	vec_foreach(stack, &finder->stacks)
		if (stack->weight)
			match_stack(finder, stack, &path);
	return path;
}

/* A Java method goes without its package, which would leave room for only two callers. */
static void label_caller(struct buffer *out, struct facts facts)
{
	while (facts.language == LANGUAGE_JAVA && facts_are_of_script(&facts)) {
		size_t length = strspn(facts.script.name, "abcdefghijklmnopqrstuvwxyz0123456789_");
		const char *rest = facts.script.name + length;

		if (*rest != '.' || rest[1 + strcspn(rest + 1, ".(")] != '.')
			break;
		facts.script.name += length + 1;
		facts.symbol += length + 1;
	}
	shorten_function(out, &facts, NAME_COLUMNS, locale_ellipsis());
}

static void label_path(struct buffer *out, const struct finder *finder, const struct chain *path)
{
	const char *arrow = locale_is_utf8() ? "←" : "<";

	for (size_t i = 0; i < path->length; i++) {
		buffer_printf(out, "%s%s ", i ? " " : "", arrow);
		if (path->has_gap[i])
			buffer_printf(out, "%s %s ", locale_is_utf8() ? "…" : "...", arrow);
		label_caller(out, *function_at(finder, path->functions[i])->facts);
	}
}

static bool are_in_one_dso(const struct facts *a, const struct facts *b)
{
	return a->kind == CODE_KERNEL ? b->kind == CODE_KERNEL : text_equal(a->dso, b->dso);
}

/* These are linked into the program, or generated beside it, so no DSO tells them apart. */
static bool is_in_standard_library(const struct facts *facts)
{
	static const char *const scopes[] = { "java.",    "jdk.",  "sun.",   "System.",
					      "runtime.", "std::", "core::", "alloc::" };

	for (size_t i = 0; i < COUNT_OF(scopes); i++)
		if (text_after(facts->symbol, scopes[i]))
			return true;
	return false;
}

/* The program is a runtime's generated code, or else the DSO in which the chain ends. */
static const struct facts *find_program(const struct finder *finder, const struct chain *chain)
{
	const struct facts *facts = NULL;

	for (size_t at = 0; at < chain->length && !(facts && facts->kind == CODE_JIT); at++)
		facts = function_at(finder, chain->functions[at])->facts;
	return facts;
}

/* Drops all but the program's own functions from the first of them on, and notes where that is. */
static void keep_own_callers(const struct finder *finder, struct chain *chain)
{
	const struct facts *program = find_program(finder, chain);
	size_t kept = 0, own = 0;

	for (size_t at = 0; at < chain->length && own < MAX_OWN; at++) {
		const struct facts *facts = function_at(finder, chain->functions[at])->facts;
		bool is_own = are_in_one_dso(facts, program) && !is_in_standard_library(facts);

		if (is_own || !own)
			chain->functions[kept++] = chain->functions[at];
		own += is_own;
	}
	/* If there are none, the nearest callers stand in for them. */
	chain->length = own ? kept : MIN(kept, MAX_OWN);
	chain->program = own ? kept - own : 0;
}

static bool are_one_function(const struct facts *a, const struct facts *b)
{
	return text_equal(a->symbol, b->symbol) && text_equal(a->dso, b->dso);
}

/* The weight of the stacks, below any row, that have a caller like that. */
static double weight_beneath(const struct result *result, const struct facts *facts,
			     bool (*is_like)(const struct facts *, const struct facts *))
{
	uint32_t counted_depth = UINT32_MAX;
	uint64_t weight = 0;

	vec_foreach(row, &result->rows) {
		if (row->depth > counted_depth)
			continue;
		counted_depth = row->depth && is_like(&row->facts, facts) ? row->depth : UINT32_MAX;
		weight += counted_depth == row->depth ? row->total.weight : 0;
	}
	return (double)weight;
}

static bool is_in_trunk(const struct result *result, const struct facts *facts)
{
	return percent(weight_beneath(result, facts, are_one_function),
		       weight_beneath(result, facts, are_in_one_dso)) >= TRUNK_SHARE;
}

/*
 * Ends the chain where it goes from a branch of the program into its trunk. If it has no branch,
 * the program does only this, and the nearest callers say what that is.
 */
static void cut_trunk(const struct finder *finder, struct chain *chain)
{
	size_t program = chain->program;
	bool has_branch = false;

	for (size_t at = program; at < chain->length; at++) {
		const struct facts *facts = function_at(finder, chain->functions[at])->facts;
		bool is_trunk = is_in_trunk(finder->result, facts);

		if (at > program && (is_main(facts) || (is_trunk && has_branch)))
			chain->length = at;
		has_branch |= !is_trunk;
	}
}

/* How much a caller tells, from 1 for the most; or 0 for nothing. */
static unsigned rank_of(const struct finder *finder, const struct chain *chain, size_t at)
{
	static const unsigned own_ranks[MAX_OWN] = { 1, 4, 6, 7 };
	const struct facts *facts = function_at(finder, chain->functions[at])->facts;
	size_t program = chain->program;

	if (at >= program)
		return own_ranks[at - program];
	/* The library call says which system call it was. */
	if (facts->kind == CODE_KERNEL && strcasestr(facts->symbol, "syscall"))
		return 0;
	if (at + 1 == program)
		return 2;
	if (!at)
		return 3;
	return are_in_one_dso(facts, function_at(finder, chain->functions[at + 1])->facts) ? 0 : 5;
}

/* Takes each caller that still fits, in the order of their ranks. */
static struct chain choose_path(const struct finder *finder, const struct chain *chain, int columns)
{
	enum {
		RANKS = 7
	};
	bool is_chosen[MAX_CHAIN] = { false };
	struct chain best = { 0 };

	for (unsigned rank = 1; rank <= RANKS; rank++) {
		for (size_t at = 0; at < chain->length && best.length < MAX_PATH; at++) {
			if (rank_of(finder, chain, at) != rank)
				continue;
			auto_buffer struct buffer label = { 0 };

			is_chosen[at] = true;
			struct chain path = path_of(finder, chain, is_chosen);

			label_path(&label, finder, &path);
			if (best.length && text_width(buffer_text(&label)) > columns)
				is_chosen[at] = false;
			else
				best = path;
		}
	}
	return best;
}

/* Returns the weight of the stacks that have the path, which no later path gets. */
static uint64_t claim_stacks(struct finder *finder, struct chain *path)
{
	uint64_t weight = 0;

	vec_foreach(stack, &finder->stacks) {
		if (stack->weight && match_stack(finder, stack, path)) {
			weight += stack->weight;
			stack->weight = 0;
		}
	}
	return weight;
}

static int compare_paths(const void *a, const void *b)
{
	const struct caller_path *x = a, *y = b;

	return x->weight != y->weight ? COMPARE(y->weight, x->weight) : strcmp(x->text, y->text);
}

caller_path_vec find_caller_paths(const struct result *result, const struct row *row, int columns)
{
	struct finder finder = { result, INTERNER_OF(struct function) };
	caller_path_vec paths = { 0 };
	uint64_t unexplained = row->self.weight;

	read_stacks(&finder, row);
	while (paths.count < MAX_CALLER_PATHS) {
		struct chain chain = follow_stacks(&finder, row, MAX(unexplained / LEAST_PART, 1));
		struct buffer label = { 0 };

		if (!chain.length)
			break;
		keep_own_callers(&finder, &chain);
		cut_trunk(&finder, &chain);
		struct chain path = choose_path(&finder, &chain, columns);
		uint64_t weight = claim_stacks(&finder, &path);

		label_path(&label, &finder, &path);
		vec_push(&paths, { weight, buffer_take(&label) });
		unexplained = subtract_or_zero(unexplained, weight);
	}
	vec_sort(&paths, compare_paths);
	interner_clear(&finder.functions);
	vec_free(&finder.frames);
	vec_free(&finder.stacks);
	return paths;
}

void caller_paths_free(caller_path_vec *paths)
{
	vec_foreach(path, paths)
		free(path->text);
	vec_free(paths);
}
