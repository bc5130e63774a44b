#include "unwind/walk.h"

#include "base/number.h"
#include "unwind/guess.h"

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

static enum step step_along_chain(struct walk *walk, const struct rule *rule)
{
	walk->on_chain = true;
	if (!rule->linked || !walk->linked.count)
		return STEP_FAILED;
	walk->linked.count--;
	register_set(&walk->registers, walk->abi->pc, *walk->linked.addresses++);
	return STEP_TAKEN;
}

/* The kernel's chain starts from the sampled frame pointer, so it holds only while that does. */
static bool chain_starts_here(const struct walk *walk, const struct rule *rule)
{
	const struct abi *abi = walk->abi;
	uint64_t sp = walk->registers.values[abi->sp], fp = walk->registers.values[abi->fp];

	/* A prologue stores the frame's record before it links it. */
	if (rule->cfa.base == BASE_SP && abi->lr && register_is_known(&walk->registers, abi->sp) &&
	    fp != sp + (uint64_t)((int64_t)rule->cfa.offset + rule->fp.offset))
		return false;
	return walk->has_chain && rule->linked && register_is_known(&walk->registers, abi->fp) &&
	       fp == walk->record->sample.registers[abi->sampled_at[abi->fp]];
}

/* It fails where libunwind has nothing to go by, or knows no better than the compact rule. */
static enum step step_by_libunwind(struct walk *walk, const struct frame *frame,
				   const struct rule *rule)
{
	const struct dso_tables *tables = dso_tables(frame->code.dso);
	bool is_from_cfi = rule->kind == RULE_COMPLEX ||
			   (!rule->inferred && !tables->go && !(rule->interrupts && walk->abi->lr));
	uint64_t address;

	if (!is_from_cfi || !tables->cfi || walk->abi != arch.native ||
	    !register_is_known(&walk->registers, walk->abi->sp) ||
	    !elf_layout_address(&tables->layout, frame->code.offset, &address))
		return STEP_FAILED;
	return general_step(walk->unwinder->general, tables->cfi, address, &walk->copy,
			    &walk->registers);
}

static enum step step(struct walk *walk, const struct frame *frame, const struct rule *rule)
{
	uint64_t sp = walk->registers.values[walk->abi->sp];
	enum step result = STEP_FAILED;

	if (rule->kind == RULE_OUTERMOST)
		return STEP_OUTERMOST;
	if (walk->on_chain || chain_starts_here(walk, rule))
		return step_along_chain(walk, rule);
	if (rule->kind == RULE_COMPLEX || walk->general)
		result = step_by_libunwind(walk, frame, rule);
	if (result == STEP_FAILED && rule->kind == RULE_SIMPLE)
		result = rule_apply(rule, walk->abi, &walk->copy, &walk->registers);
	/*
	 * The stack pointer must rise, except after a signal or with the return address in a
	 * register.
	 */
	bool may_stay = !frame->is_return &&
			(rule->kind == RULE_COMPLEX || rule->return_address.base == BASE_SAME);

	if (result == STEP_TAKEN && !rule->interrupts &&
	    walk->registers.values[walk->abi->sp] + may_stay <= sp)
		return STEP_FAILED;
	return result;
}

static enum stack_end reason_for_end(struct walk *walk, enum step result, const struct rule *rule)
{
	const struct sample *sample = &walk->record->sample;

	if (result == STEP_OUTERMOST)
		return STACK_WHOLE;
	walk->wants_general = result == STEP_NEEDS_REGISTER;
	if (rule->kind == RULE_NONE || walk->has_chain || result == STEP_NEEDS_REGISTER)
		return STACK_NO_RULE;
	if (result != STEP_BEYOND_COPY)
		return rule->inferred ? STACK_NO_RULE : STACK_BAD_FRAME;
	/* A register that only looks like a frame pointer is no reason to copy more. */
	if (rule->inferred && rule->linked &&
	    walk->registers.values[walk->abi->fp] - walk->copy.start > MIB)
		return STACK_NO_RULE;
	return sample->stack_filled && walk->registers.values[walk->abi->sp] - walk->copy.start <=
					       walk->copy.size
		       ? STACK_COPY_TOO_SMALL
		       : STACK_UNREADABLE;
}

static enum stack_end walk_frames(struct walk *walk)
{
	/* They swap roles at each step, as copying one that was just written stalls the CPU. */
	struct frame frames[2] = { 0 };
	struct rule rule = { .interrupts = true };

	for (size_t depth = 0;; depth++) {
		struct frame *frame = &frames[depth % 2];
		const struct frame *callee = &frames[(depth + 1) % 2];

		*frame = (struct frame){ .pc = plain_address(walk->registers.values[walk->abi->pc]),
					 .is_return = !rule.interrupts };
		frame->code = walk_resolve(walk, frame->pc - frame->is_return);
		enum stack_end end_if_invalid = rule.inferred ? STACK_NO_RULE : STACK_BAD_FRAME;

		if (!walk_is_mapped(walk, frame->code))
			return callee->code.dso ? end_if_invalid : STACK_NO_RULE;
		const struct site *site = sites_find(&walk->unwinder->sites, frame->code,
						     frame->is_return, walk->abi);

		if (site->arrival == ARRIVAL_IMPOSSIBLE ||
		    (callee->guessed && !guess_is_confirmed(walk, callee, frame, site)))
			return end_if_invalid;
		bool is_trampoline = site->arrival == ARRIVAL_SIGNAL_RETURN;

		frame->code.offset += is_trampoline;
		if (!unwinder_push(walk->unwinder, frame->code,
				   frame->pc - frame->is_return + is_trampoline))
			return STACK_TOO_DEEP;
		rule = site->rule.kind == RULE_GUESS ? guess_rule(walk, frame) : site->rule;
		enum step result = step(walk, frame, &rule);

		if (result != STEP_TAKEN)
			return reason_for_end(walk, result, &rule);
	}
}

static void begin_walk(struct walk *walk)
{
	const struct sample *sample = &walk->record->sample;
	const struct abi *abi = walk->abi;
	struct chain user = chain_part(sample, PERF_CONTEXT_USER);

	walk->registers.known = 0;
	for (unsigned number = 0; number < abi->register_count; number++)
		if (abi->sampled_at[number] < sample->register_count &&
		    (!sample->only_sp_and_pc || number == abi->sp || number == abi->pc))
			register_set(&walk->registers, number,
				     sample->registers[abi->sampled_at[number]]);
	walk->copy = (struct stack_copy){ sample->stack, walk->registers.values[abi->sp],
					  sample->stack_size };
	walk->has_chain = user.count;
	walk->on_chain = false;
	if (user.count)
		walk->linked = (struct chain){ user.addresses + 1, user.count - 1 };
}

enum stack_end walk_stack(struct walk *walk)
{
	struct stack *stack = &walk->unwinder->stack;

	begin_walk(walk);
	enum stack_end end = walk_frames(walk);

	/*
	 * The compact rules track only three registers. If a frame needs another, the whole walk is
	 * redone with libunwind.
	 */
	if (walk->wants_general && !walk->general) {
		walk->general = true;
		stack->count = stack->kernel_frames;
		begin_walk(walk);
		end = walk_frames(walk);
	}
	stack->bytes_used =
		MIN(walk->registers.values[walk->abi->sp] - walk->copy.start, walk->copy.size);
	return end;
}
