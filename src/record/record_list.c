#include "record/record_list.h"

static void copy_sample(struct arena *copies, struct sample *sample)
{
	sample->chain = arena_copy(copies, sample->chain, sample->chain_length * sizeof(uint64_t));
	sample->registers =
		arena_copy(copies, sample->registers, sample->register_count * sizeof(uint64_t));
	sample->stack = arena_copy(copies, sample->stack, sample->stack_size);
}

static void append(void *context, const struct record *record)
{
	struct record_list *list = context;
	struct record copy = *record;

	if (copy.type == RECORD_SAMPLE)
		copy_sample(&list->copies, &copy.sample);
	else if (copy.type == RECORD_MAP)
		copy.map.path = arena_string(&list->copies, copy.map.path);
	else if (copy.type == RECORD_CGROUP)
		copy.cgroup.path = arena_string(&list->copies, copy.cgroup.path);
	else if (copy.type == RECORD_KSYMBOL)
		copy.ksymbol.name = arena_string(&list->copies, copy.ksymbol.name);
	else if (copy.type == RECORD_SHORTAGE)
		copy.shortage.cgroup = arena_string(&list->copies, copy.shortage.cgroup);
	vec_push(&list->records, copy);
}

struct record_sink record_list_sink(struct record_list *list)
{
	return (struct record_sink){ append, list };
}

void record_list_deinit(struct record_list *list)
{
	vec_free(&list->records);
	arena_deinit(&list->copies);
}
