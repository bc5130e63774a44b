#include "unwind/unwind.h"

#include "base/number.h"
#include "unwind/chain.h"
#include "unwind/interleave.h"
#include "unwind/skid.h"
#include "unwind/walk.h"

#include <assert.h>

struct unwinder *unwinder_create(struct machine *machine, struct unwind_settings settings)
{
	struct unwinder *unwinder = xcalloc(1, sizeof *unwinder);

	unwinder->machine = machine;
	unwinder->settings = settings;
	unwinder->settings.max_depth = CLAMP(settings.max_depth, 1, MAX_STACK_DEPTH);
	unwinder->general = general_unwinder_create();
	sites_init(&unwinder->sites);
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	sites_deinit(&unwinder->sites);
	general_unwinder_destroy(unwinder->general);
	vec_free(&unwinder->script.entries);
	vec_free(&unwinder->places);
	vec_free(&unwinder->loops);
	free(unwinder);
}

/* Without registers, all there is to check is that each address is in code and follows a call. */
static enum stack_end follow_user_chain(struct walk *walk, struct chain user)
{
	enum stack_end stated = MIN(walk->record->sample.ending, STACK_ENDS - 1);
	bool is_checked = !stated && arch.native, after_signal = false;
	uint64_t maps = map_set_version(walk->thread->process->maps);
	size_t i = 0;

	for (; i < user.count; i++) {
		uint64_t address = plain_address(user.addresses[i]) - (i > 0);
		const struct known_caller *known =
			stated && i ? callers_find(&walk->unwinder->callers, maps, address + 1)
				    : NULL;
		struct code code = known && dso_is_ordinary(known->code.dso, walk->thread->tid)
					   ? known->code
					   : walk_resolve(walk, address);

		if (!walk_is_mapped(walk, code))
			break;
		const struct site *site =
			is_checked && i && dso_tables(code.dso)->layout.machine == arch.elf_machine
				? sites_find(&walk->unwinder->sites, code, true, arch.native)
				: &(struct site){ 0 };

		if (site->arrival == ARRIVAL_IMPOSSIBLE && !after_signal)
			break;
		if (!unwinder_push(walk->unwinder, code, address))
			return STACK_TOO_DEEP;
		if (site->rule.kind == RULE_OUTERMOST)
			return STACK_WHOLE;
		after_signal = site->arrival == ARRIVAL_SIGNAL_RETURN;
	}
	if (stated)
		return stated == STACK_WHOLE && i < user.count ? STACK_NO_RULE : stated;
	return i == user.count && chain_is_full(&walk->record->sample) ? STACK_CHAIN_LIMIT
								       : STACK_NO_RULE;
}

static bool follow_kernel_chain(struct unwinder *unwinder, uint64_t ip, struct chain kernel)
{
	for (size_t i = 0; i < MAX(kernel.count, 1); i++) {
		uint64_t address = i ? kernel.addresses[i] - 1 : ip;

		if (!unwinder_push(unwinder, resolve_kernel(unwinder->machine, address), address))
			return false;
		unwinder->stack.kernel_frames++;
	}
	return true;
}

/* A kernel thread has no user stack to lack, and no maps. */
static enum stack_end end_without_user_part(const struct walk *walk)
{
	const struct sample *sample = &walk->record->sample;
	bool is_in_kernel = walk->record->mode == MODE_KERNEL;
	bool has_user_space = !is_in_kernel || map_set_count(walk->thread->process->maps);

	if (has_user_space && (sample->lacks_user_part || (is_in_kernel && sample->registers)))
		return STACK_NO_USER_PART;
	return is_in_kernel ? STACK_WHOLE : STACK_UNREADABLE;
}

static enum stack_end unwind(struct walk *walk)
{
	const struct record *record = walk->record;
	const struct sample *sample = &record->sample;
	struct chain user = chain_part(sample, PERF_CONTEXT_USER);

	if (record->mode != MODE_USER && record->mode != MODE_KERNEL)
		return STACK_UNREADABLE;
	if (record->mode == MODE_KERNEL) {
		struct chain kernel = chain_part(sample, PERF_CONTEXT_KERNEL);
		uint64_t first = sample->precise && kernel.count ? kernel.addresses[0] : sample->ip;

		if (!follow_kernel_chain(walk->unwinder, first, kernel))
			return STACK_TOO_DEEP;
		if (!kernel.count)
			return STACK_UNREADABLE;
		/* Frames are missing between these and the user's. */
		if (!user.count && chain_is_full(sample))
			return STACK_CHAIN_LIMIT;
	}
	if (sample->registers && walk->abi)
		return sample->precise ? skid_walk_stack(walk) : walk_stack(walk);
	if (user.count || sample->ending)
		return follow_user_chain(walk, user);
	return end_without_user_part(walk);
}

const struct stack *unwind_sample(struct unwinder *unwinder, const struct thread *thread,
				  const struct record *sample)
{
	struct stack *stack = &unwinder->stack;
	struct walk walk = {
		.unwinder = unwinder,
		.thread = thread,
		.record = sample,
		.abi = sample->sample.compat ? arch.compat : arch.native,
		.general = unwinder->settings.general_only,
	};

	stack->count = stack->kernel_frames = stack->bytes_used = 0;
	stack->outgrew_copy = false;
	stack->end = unwind(&walk);
	if (sample->sample.precise)
		skid_restore_leaf(&walk);
	if (!stack->count)
		unwinder_push(unwinder, resolve_sample(unwinder->machine, thread, sample),
			      sample->sample.ip);
	if (thread->process->interpreter)
		interleave_script_frames(&walk);
	assert(stack->count && stack->kernel_frames <= stack->count);
	return stack;
}
