#include "unwind/chain.h"

#include "base/text.h"

struct chain chain_part(const struct sample *sample, uint64_t context)
{
	struct chain part = { 0 };

	for (size_t i = 0; i < sample->chain_length; i++) {
		if (sample->chain[i] == context)
			part = (struct chain){ sample->chain + i + 1, 0 };
		else if (part.addresses && sample->chain[i] >= PERF_CONTEXT_MAX)
			break;
		else if (part.addresses)
			part.count++;
	}
	return part;
}

bool chain_is_full(const struct sample *sample)
{
	size_t limit = sample->chain_limit ? sample->chain_limit : PERF_MAX_STACK_DEPTH, count = 0;

	if (sample->chain_length < limit || sample->ending)
		return false;
	for (size_t i = 0; i < sample->chain_length; i++)
		count += sample->chain[i] < PERF_CONTEXT_MAX;
	return count == limit;
}

/* A rule that goes by the stack pointer cannot tell, as a frame is stored before it is linked. */
static bool is_linked_here(const struct walk *walk, const struct rule *rule)
{
	const struct abi *abi = walk->abi;
	struct rule_slot fp = rule->fp, return_address = rule->return_address;

	if (rule->kind != RULE_SIMPLE || rule->cfa.base != BASE_SP ||
	    !register_is_known(&walk->registers, abi->sp))
		return rule->linked;
	int64_t offset = (int64_t)fp.offset + (fp.base == BASE_CFA ? rule->cfa.offset : 0);

	return !rule->cfa_stored && fp.base >= BASE_CFA && fp.base == return_address.base &&
	       (int64_t)fp.offset + abi->word_size == return_address.offset &&
	       walk->registers.values[abi->fp] ==
		       walk->registers.values[abi->sp] + (uint64_t)offset;
}

/* For a uprobe on a function's entry, the kernel adds the return address on top of the stack. */
static bool has_extra_caller(const struct walk *walk, uint64_t fp, uint64_t first)
{
	size_t word = walk->abi->word_size;
	uint64_t top, linked;

	return !walk->abi->lr && stack_read(&walk->copy, walk->copy.start, word, &top) &&
	       top == first &&
	       !(stack_read(&walk->copy, fp + word, word, &linked) && linked == top);
}

/* Retraces the kernel's steps through the copy, up to the present frame pointer. */
static bool find_place(const struct walk *walk, struct chain user, size_t *place)
{
	const struct abi *abi = walk->abi;
	uint64_t fp = walk->record->sample.registers[abi->sampled_at[abi->fp]], return_address;

	*place = 1 + (user.count > 1 && has_extra_caller(walk, fp, user.addresses[1]));
	for (; fp != walk->registers.values[abi->fp]; ++*place) {
		if (*place >= user.count ||
		    !stack_read(&walk->copy, fp + abi->word_size, abi->word_size,
				&return_address) ||
		    plain_address(return_address) != plain_address(user.addresses[*place]) ||
		    !stack_read(&walk->copy, fp, abi->word_size, &fp))
			return false;
	}
	return true;
}

bool chain_join(struct walk *walk, const struct rule *rule)
{
	const struct sample *sample = &walk->record->sample;
	struct chain user = chain_part(sample, PERF_CONTEXT_USER);
	size_t place;

	if (!user.count || sample->only_sp_and_pc ||
	    walk->abi->sampled_at[walk->abi->fp] >= sample->register_count ||
	    !register_is_known(&walk->registers, walk->abi->fp) ||
	    !(rule->kind == RULE_BORROWS_FRAME || is_linked_here(walk, rule)) ||
	    !find_place(walk, user, &place))
		return false;
	walk->linked = (struct chain){ user.addresses + place, user.count - place };
	walk->registers.known = 0;
	return walk->on_chain = true;
}

/*
 * The chain leaves out the function whose frame was borrowed. That is the target of the next call
 * on the chain, provided that it does call the borrower.
 */
static bool push_frames_owner(struct walk *walk, const struct frame *borrower)
{
	struct sites *sites = &walk->unwinder->sites;
	uint64_t address = plain_address(walk->linked.addresses[0]) - 1;
	struct code caller = walk_resolve(walk, address), owner = caller;

	if (caller.dso != borrower->code.dso)
		return false;
	const struct site *site = sites_find(sites, caller, true, walk->abi);

	if (site->arrival != ARRIVAL_DIRECT_CALL)
		return false;
	struct instructions code = { &sites->code, owner.dso };
	uint64_t target = site_call_target(site);

	owner.offset = find_call(&code, target, function_around(borrower->code).start);
	return owner.offset &&
	       unwinder_push(walk->unwinder, owner, address - caller.offset + owner.offset);
}

static bool is_named(struct code code, const char *name)
{
	dso_await_symbols(code.dso);
	struct code_name function = dso_name_at(code.dso, code.offset);

	return function.naming == NAME_FOUND && text_equal(function.name, name);
}

/* The C library seldom links its frames, and beyond these it has only its own start-up. */
static bool starts_program_or_thread(const struct walk *walk)
{
	const struct stack *stack = &walk->unwinder->stack;
	const struct code *last = &stack->frames[stack->count - 1];

	return stack->count >= stack->kernel_frames + 2 &&
	       (is_named(last[-1], "main") || is_named(*last, "start_thread") ||
		is_named(*last, "__libc_start_call_main"));
}

enum step chain_step(struct walk *walk, const struct frame *frame, const struct rule *rule)
{
	bool has_just_joined = !register_is_known(&walk->registers, walk->abi->pc);
	bool borrows = rule->kind == RULE_BORROWS_FRAME;

	/* A function that was interrupted may have been in its prologue. */
	if (!has_just_joined && !(frame->is_return && (rule->linked || borrows)))
		return starts_program_or_thread(walk) ? STEP_OUTERMOST : STEP_FAILED;
	if (!walk->linked.count)
		return STEP_BEYOND_CHAIN;
	if (borrows && !push_frames_owner(walk, frame))
		return STEP_FAILED;
	walk->linked.count--;
	register_set(&walk->registers, walk->abi->pc, *walk->linked.addresses++);
	return STEP_TAKEN;
}
