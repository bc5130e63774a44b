#include "store/key_copy.h"

struct key_tables key_tables_of(const struct profile *profile)
{
	return (struct key_tables){ (const struct stack_node *)profile->stacks.entries,
				    (const struct context *)profile->contexts.entries,
				    (const struct wait_details *)profile->wait_details.entries,
				    profile->strings.strings.items };
}

void key_copier_deinit(struct key_copier *copier)
{
	vec_free(&copier->locations);
	vec_free(&copier->stacks);
	vec_free(&copier->contexts);
}

static uint32_t copy_code(struct key_copier *copier, uint32_t id)
{
	if (!copier->copy_location)
		return id;
	vec_extend(&copier->locations, (size_t)id + 1);
	if (!copier->locations.items[id])
		copier->locations.items[id] = copier->copy_location(copier, id, false);
	return copier->locations.items[id];
}

static uint32_t copy_data(struct key_copier *copier, uint32_t id)
{
	return id && copier->copy_location ? copier->copy_location(copier, id, true) : id;
}

static uint32_t copy_stack(struct key_copier *copier, uint32_t id)
{
	vec_extend(&copier->stacks, (size_t)id + 1);
	if (id && !copier->stacks.items[id]) {
		struct stack_node node = copier->from.stacks[id];

		node.parent = copy_stack(copier, node.parent);
		node.location = copy_code(copier, node.location);
		copier->stacks.items[id] =
			copier->appends_stacks
				? interner_append(&copier->to->stacks, &node)
				: profile_stack(copier->to, node.parent, node.location);
	}
	return copier->stacks.items[id];
}

static uint32_t copy_string(const struct key_copier *copier, uint32_t id)
{
	return id ? strpool_intern(&copier->to->strings, copier->from.strings[id]) : 0;
}

static uint64_t copy_serial(const struct key_copier *copier, uint64_t serial)
{
	return serial && copier->run ? hash_mix(copier->run, serial) : serial;
}

static uint32_t copy_wait(struct key_copier *copier, uint32_t id)
{
	if (!id)
		return 0;
	struct wait_details details = copier->from.wait_details[id];

	details.waker_thread = copy_serial(copier, details.waker_thread);
	details.waker_name = copy_string(copier, details.waker_name);
	details.resource = copy_string(copier, details.resource);
	details.waker_stack = copy_stack(copier, details.waker_stack);
	details.lock = copy_data(copier, details.lock);
	return intern(&copier->to->wait_details, &details, sizeof details);
}

static uint32_t copy_context(struct key_copier *copier, uint32_t id)
{
	vec_extend(&copier->contexts, (size_t)id + 1);
	if (copier->contexts.items[id])
		return copier->contexts.items[id];
	struct context context = copier->from.contexts[id];

	context.thread = copy_serial(copier, context.thread);
	context.process = copy_serial(copier, context.process);
	context.comm = copy_string(copier, context.comm);
	context.process_name = copy_string(copier, context.process_name);
	context.cgroup = copy_string(copier, context.cgroup);
	context.command_line = copy_string(copier, context.command_line);
	context.wait = copy_wait(copier, context.wait);
	context.data = copy_data(copier, context.data);
	return copier->contexts.items[id] = profile_context(copier->to, &context);
}

void key_copier_copy(struct key_copier *copier, struct slice *slice)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		vec_foreach(cell, &slice->cells[measure]) {
			cell->key.context = copy_context(copier, cell->key.context);
			cell->key.callers = copy_stack(copier, cell->key.callers);
			cell->key.leaf = copy_code(copier, cell->key.leaf);
		}
}
