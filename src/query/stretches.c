#include "query/stretches.h"

static int compare_samples(const void *a, const void *b)
{
	const struct timed_interval *x = a, *y = b;

	return x->thread != y->thread ? COMPARE(x->thread, y->thread)
				      : COMPARE(x->interval.end, y->interval.end);
}

void list_samples_in_order(struct namer *namer, const struct query *query, struct span span,
			   timed_interval_vec *samples)
{
	interval_foreach(interval, &namer->snapshot->intervals[MEASURE_SAMPLES], span) {
		struct context context = profile_context_at(namer->profile, interval->key.context);

		/* The idle task is on all CPUs at once. */
		if (interval->key.event == query->event && context.tid > 0)
			vec_push(samples, { context.thread, *interval });
		namer_count_step(namer);
	}
	vec_sort(samples, compare_samples);
}

/* A timer is a little late now and then, but one that is missing shows that the thread paused. */
bool samples_are_unbroken(const struct timed_interval *before, const struct timed_interval *next)
{
	return before->thread == next->thread &&
	       (double)(next->interval.end - before->interval.end) < 1.75 * next->interval.length;
}

struct run {
	struct span span;
	size_t next; /* the index of the sample that would continue it */
};

struct measurer {
	struct totals_cache *totals_cache;
	const window_entry_vec *entries;
	uint32_t *members;      /* the nodes that each entry counts for, entry by entry */
	size_t *first_of_entry; /* in those */
	struct interner *nodes;
	struct run *runs; /* by node */
	/* It is given each stretch, and how many that stands for. */
	void (*take)(struct stretches *stretches, uint64_t length, double count);
};

static void find_longest(struct stretches *stretches, uint64_t length, double count)
{
	stretches->longest = MAX(stretches->longest, length);
}

static void count_long(struct stretches *stretches, uint64_t length, double count)
{
	if (length < stretches->longest / 2) {
		stretches->shorter += count;
		return;
	}
	stretches->count += count;
	stretches->time += count * (double)length;
}

struct members {
	const uint32_t *from, *to;
};

/* The nodes that an interval counts for. */
static struct members members_of(const struct measurer *measurer, const struct interval *interval)
{
	const struct known_key *known = totals_cache_find(measurer->totals_cache, &interval->key);
	const uint32_t *all = measurer->members;

	namer_count_step(measurer->totals_cache->filter.namer);
	if (!known || known->in_window >= measurer->entries->count ||
	    memcmp(&measurer->entries->items[known->in_window].key, &known->key,
		   sizeof known->key) != 0)
		return (struct members){ 0 };
	return (struct members){ all + measurer->first_of_entry[known->in_window],
				 all + measurer->first_of_entry[known->in_window + 1] };
}

static void take(const struct measurer *measurer, uint32_t node, struct span span, double count)
{
	if (span_length(span))
		measurer->take(&((struct node *)interner_at(measurer->nodes, node))->stretches,
			       span_length(span), count);
}

static void follow_samples(struct measurer *measurer, const timed_interval_vec *samples)
{
	for (size_t i = 0; i < samples->count; i++) {
		const struct timed_interval *sample = &samples->items[i];
		struct members members = members_of(measurer, &sample->interval);
		bool is_unbroken = i && samples_are_unbroken(sample - 1, sample);

		for (const uint32_t *member = members.from; member != members.to; member++) {
			struct run *run = &measurer->runs[*member];

			if (!is_unbroken || run->next != i) {
				take(measurer, *member, run->span, 1);
				run->span = interval_span(&sample->interval);
			}
			run->span.to = sample->interval.end;
			run->next = i + 1;
		}
	}
	for (uint32_t node = 1; node < measurer->nodes->limit; node++) {
		take(measurer, node, measurer->runs[node].span, 1);
		measurer->runs[node] = (struct run){ 0 };
	}
}

static void follow_waits(const struct measurer *measurer, const struct interval_log *log,
			 struct span window)
{
	interval_foreach(wait, log, window) {
		struct members members = members_of(measurer, wait);

		for (const uint32_t *member = members.from; member != members.to; member++)
			take(measurer, *member, interval_span(wait), wait->weight / wait->length);
	}
}

static void sort_by_entry(struct measurer *measurer, const membership_vec *memberships)
{
	size_t *first = measurer->first_of_entry;

	vec_foreach(membership, memberships)
		first[membership->entry]++;
	for (size_t i = 0; i < measurer->entries->count; i++)
		first[i + 1] += first[i];
	vec_foreach(membership, memberships)
		measurer->members[--first[membership->entry]] = membership->node;
}

void measure_stretches(struct totals_cache *totals_cache, const window_entry_vec *entries,
		       const membership_vec *memberships, struct interner *nodes,
		       struct result *result)
{
	const struct query *query = totals_cache->filter.query;
	struct namer *namer = totals_cache->filter.namer;
	const struct interval_log *log = &namer->snapshot->intervals[query->measure];
	struct span window = result->window.span;
	auto_free size_t *first_of_entry = xcalloc(entries->count + 1, sizeof *first_of_entry);
	auto_free struct run *runs = xcalloc(nodes->limit, sizeof *runs);
	auto_free uint32_t *members = xcalloc(memberships->count + 1, sizeof *members);
	struct measurer measurer = { totals_cache, entries, members, first_of_entry, nodes, runs };
	timed_interval_vec samples = { 0 };

	sort_by_entry(&measurer, memberships);
	if (!query_is_of_waits(query) || result->has_running)
		list_samples_in_order(namer, query, window, &samples);
	for (int pass = 0; pass < 2; pass++) {
		measurer.take = pass ? count_long : find_longest;
		follow_samples(&measurer, &samples);
		if (query_is_of_waits(query))
			follow_waits(&measurer, log, window);
	}
	vec_free(&samples);
}
