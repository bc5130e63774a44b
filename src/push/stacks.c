#include "push/stacks.h"

#include "base/number.h"
#include "push/labels.h"

static int compare_frames(const struct trace_frame *a, const struct trace_frame *b)
{
	int order = strcmp(a->function, b->function);

	order = order ? order : strcmp(a->file, b->file);
	return order ? order : COMPARE(a->line, b->line);
}

static int compare_mappings(const struct traces *traces, size_t a, size_t b)
{
	if (!a || !b || a == b)
		return COMPARE(a, b);
	const struct trace_mapping *all = traces->mappings.items;
	int order = strcmp(all[a - 1].path, all[b - 1].path);

	return order ? order : strcmp(all[a - 1].build_id, all[b - 1].build_id);
}

static int compare_sites(const void *left, const void *right, void *context)
{
	const struct traces *traces = context;
	const struct trace_site *a = &traces->sites.items[*(const uint32_t *)left],
				*b = &traces->sites.items[*(const uint32_t *)right];
	int order = COMPARE(a->frame_count, b->frame_count);

	for (size_t i = 0; !order && i < a->frame_count; i++)
		order = compare_frames(&traces->frames.items[a->first_frame + i],
				       &traces->frames.items[b->first_frame + i]);
	return order ? order : compare_mappings(traces, a->mapping, b->mapping);
}

static void merge_sites(struct service_stacks *stacks, const struct traces *traces)
{
	size_t count = traces->sites.count;
	auto_free uint32_t *sorted = xcalloc(count + 1, sizeof *sorted);
	auto_free uint32_t *merged = xcalloc(count + 1, sizeof *merged);

	for (uint32_t i = 0; i < count; i++)
		sorted[i] = i;
	qsort_r(sorted, count, sizeof *sorted, compare_sites, (void *)traces);
	for (size_t i = 0; i < count; i++) {
		if (!i || compare_sites(&sorted[i - 1], &sorted[i], (void *)traces))
			vec_push(&stacks->sites, &traces->sites.items[sorted[i]]);
		merged[sorted[i]] = (uint32_t)stacks->sites.count - 1;
	}
	stacks->steps = xcalloc(traces->steps.count + 1, sizeof *stacks->steps);
	for (size_t i = 0; i < traces->steps.count; i++)
		stacks->steps[i] = merged[traces->steps.items[i]];
}

/* From the root, so that the stacks in one part of a split profile share most of their names. */
static int compare_stacks(const void *left, const void *right)
{
	const struct service_stack *a = left, *b = right;
	int order = strcmp(a->service, b->service);

	for (size_t i = 1; !order && i <= MIN(a->depth, b->depth); i++)
		order = COMPARE(a->steps[a->depth - i], b->steps[b->depth - i]);
	order = order ? order : COMPARE(a->depth, b->depth);
	return order ? order : strcmp(a->reason, b->reason);
}

void service_stacks_init(struct service_stacks *stacks, const struct traces *traces)
{
	size_t kept = 0;

	*stacks = (struct service_stacks){ 0 };
	merge_sites(stacks, traces);
	vec_foreach(trace, &traces->all) {
		uint32_t service = strpool_intern(
			&stacks->services, service_of(trace->cgroup, trace->process_name).text);

		vec_push(&stacks->all,
			 { strpool_text(&stacks->services, service), trace->reason,
			   stacks->steps + trace->first_step, trace->depth, trace->amount });
	}
	vec_sort(&stacks->all, compare_stacks);
	vec_foreach(stack, &stacks->all) {
		if (kept && !compare_stacks(&stacks->all.items[kept - 1], stack))
			amount_add(&stacks->all.items[kept - 1].amount, &stack->amount);
		else
			stacks->all.items[kept++] = *stack;
	}
	stacks->all.count = kept;
}

void service_stacks_deinit(struct service_stacks *stacks)
{
	vec_free(&stacks->all);
	vec_free(&stacks->sites);
	free(stacks->steps);
	strpool_deinit(&stacks->services);
}
