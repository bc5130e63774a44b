#include "push/profiles.h"

#include "base/gzip.h"
#include "base/number.h"
#include "base/text.h"
#include "push/limits.h"
#include "push/stacks.h"
#include "report/pprof.h"

#define CPU_KIND "process_cpu"
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

struct splitter {
	profile_vec *profiles;
	const struct query *query;
	const struct result *whole;
	struct service_stacks stacks;
	struct event_info event; /* with a name that the server takes */
	char *kind;
	uint64_t time; /* of the next part */
};

/* A result with some of the stacks, and only the sites and files that they have. */
struct part {
	struct result *result;
	struct u64map sites, mappings; /* by their index in the whole: an index plus one */
};

static size_t copy_mapping(const struct splitter *splitter, struct part *part, size_t mapping)
{
	struct traces *traces = &part->result->traces;

	if (mapping && !u64map_get(&part->mappings, mapping)) {
		vec_push(&traces->mappings, splitter->whole->traces.mappings.items[mapping - 1]);
		u64map_set(&part->mappings, mapping, traces->mappings.count);
	}
	return u64map_get(&part->mappings, mapping);
}

static void add_site(struct part *part, uint64_t key, size_t mapping,
		     const struct trace_frame *frames, size_t frame_count)
{
	struct traces *traces = &part->result->traces;

	vec_push(&traces->sites, { mapping, 0, traces->frames.count, frame_count });
	for (size_t i = 0; i < frame_count; i++)
		vec_push(&traces->frames, frames[i]);
	u64map_set(&part->sites, key, traces->sites.count);
}

static uint32_t copy_site(const struct splitter *splitter, struct part *part, uint32_t index)
{
	const struct trace_site *site = splitter->stacks.sites.items[index];

	if (!u64map_get(&part->sites, index))
		add_site(part, index, copy_mapping(splitter, part, site->mapping),
			 splitter->whole->traces.frames.items + site->first_frame,
			 site->frame_count);
	return (uint32_t)u64map_get(&part->sites, index) - 1;
}

static uint32_t truncation_site(struct part *part)
{
	if (!u64map_get(&part->sites, UINT64_MAX))
		add_site(part, UINT64_MAX, 0, &(struct trace_frame){ "[truncated]", "" }, 1);
	return (uint32_t)u64map_get(&part->sites, UINT64_MAX) - 1;
}

/* The server would cut a deep stack at its inner end, and so count it for the wrong function. */
static void copy_stack(const struct splitter *splitter, struct part *part,
		       const struct service_stack *stack, size_t max_depth)
{
	struct traces *traces = &part->result->traces;
	size_t depth = MIN(stack->depth, max_depth);

	vec_push(&traces->all, { stack->amount, traces->steps.count, depth, "", "", "",
				 .reason = stack->reason, .resource = "", .waker = "" });
	for (size_t i = 0; i < depth; i++)
		vec_push(&traces->steps, i + 1 == depth && depth < stack->depth
						 ? truncation_site(part)
						 : copy_site(splitter, part, stack->steps[i]));
}

static void encode(const struct splitter *splitter, const struct service_stack *stacks,
		   size_t count, size_t max_depth, struct buffer *out)
{
	auto_result struct result *result = xcalloc(1, sizeof *result);
	struct part part = { result };
	struct engine_status status = { 0 };

	result->event = splitter->event;
	result->window = splitter->whole->window;
	wall_clock_observe(&status.clock, result->window.span.from, splitter->time);
	for (size_t i = 0; i < count; i++)
		copy_stack(splitter, &part, &stacks[i], max_depth);
	pprof_encode(
		&(struct report){ .status = &status, .query = splitter->query, .result = result },
		out);
	u64map_deinit(&part.sites);
	u64map_deinit(&part.mappings);
}

/* Adds a profile of as many of the first stacks as fit, and returns how many those are. */
static size_t add_part(struct splitter *splitter, const struct service_stack *stacks, size_t count)
{
	auto_buffer struct buffer plain = { 0 };
	size_t max_depth = MAX_PUSHED_DEPTH;

	for (count = MIN(count, MAX_PUSHED_STACKS);; buffer_truncate(&plain, 0)) {
		encode(splitter, stacks, count, max_depth, &plain);
		if (plain.length <= MAX_PUSHED_SIZE || max_depth <= 3)
			break;
		/* In proportion, and a tenth less, since the stacks differ in size. */
		if (count > 1)
			count = MAX(1, count * (MAX_PUSHED_SIZE / 10 * 9) / plain.length);
		else
			max_depth /= 2;
	}
	vec_push(splitter->profiles, { xstrdup(splitter->kind), xstrdup(stacks->service),
				       splitter->time, plain.length });
	gzip_append(&vec_last(splitter->profiles).gzip, &plain);
	/* The server takes two profiles with the same labels and time for copies of one. */
	splitter->time += MILLISECOND;
	return count;
}

static bool has_kind(const profile_vec *profiles, const char *kind)
{
	vec_foreach(profile, profiles)
		if (text_equal(profile->kind, kind))
			return true;
	return false;
}

/* The server refuses a type with a hyphen, and its queries split a type's name at colons. */
static void choose_names(struct splitter *splitter)
{
	for (char *at = splitter->event.name; *(at += strspn(at, PLAIN_CHARACTERS));)
		*at++ = '_';
	if (query_is_of_waits(splitter->query))
		splitter->kind = xstrdup("off_cpu");
	else if (result_counts_cores(splitter->whole) && !has_kind(splitter->profiles, CPU_KIND))
		splitter->kind = xstrdup(CPU_KIND);
	else
		splitter->kind = xasprintf("perf_%s", splitter->event.name);
}

void profiles_add(profile_vec *profiles, const struct query *query, const struct result *result,
		  uint64_t time)
{
	struct splitter splitter = { profiles, query, result, .event = result->event };

	choose_names(&splitter);
	service_stacks_init(&splitter.stacks, &result->traces);
	const struct service_stack *all = splitter.stacks.all.items;

	for (size_t at = 0, end = 0; at < splitter.stacks.all.count;) {
		while (end < splitter.stacks.all.count && all[end].service == all[at].service)
			end++;
		for (splitter.time = time; at < end;)
			at += add_part(&splitter, all + at, end - at);
	}
	service_stacks_deinit(&splitter.stacks);
	free(splitter.kind);
}

void profiles_free(profile_vec *profiles)
{
	vec_foreach(profile, profiles) {
		free(profile->kind);
		free(profile->service);
		buffer_deinit(&profile->gzip);
	}
	vec_free(profiles);
}
