#include "unwind/walk.h"

#include "base/number.h"
#include "unwind/chain.h"
#include "unwind/guess.h"
#include "unwind/red_zone.h"
#include "unwind/script_jit.h"
#include "unwind/vm_frames.h"

enum {
	MAX_TRACED_DEPTH = 64 /* the bits of a walk's `traced` */
};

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

static enum step step_in_copy(struct walk *walk, const struct frame *frame, const struct rule *rule)
{
	uint64_t sp = walk->registers.values[walk->abi->sp];
	enum step result = STEP_FAILED;

	if (rule->kind == RULE_COMPLEX || (walk->general && rule->kind == RULE_SIMPLE))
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
	    walk->registers.values[walk->abi->sp] + may_stay <= sp) {
		walk->registers.known = 0;
		return STEP_FAILED;
	}
	return result;
}

static enum stack_end why_copy_ends(const struct walk *walk, enum step result,
				    const struct rule *rule)
{
	const struct sample *sample = &walk->record->sample;
	bool is_by_frame_pointer = walk->unwinder->settings.by_frame_pointer ||
				   (!sample->stack && sample->chain_length);

	if (rule->kind == RULE_RED_ZONE)
		return STACK_UNREADABLE;
	if (rule->kind == RULE_NONE || rule->kind == RULE_BORROWS_FRAME || is_by_frame_pointer ||
	    result == STEP_NEEDS_REGISTER)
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

static enum step step(struct walk *walk, const struct frame *frame, const struct rule *rule)
{
	if (rule->kind == RULE_OUTERMOST)
		return STEP_OUTERMOST;
	if (walk->on_chain)
		return chain_step(walk, frame, rule);
	enum step result = step_in_copy(walk, frame, rule);

	if (result == STEP_TAKEN)
		return result;
	walk->copy_end = why_copy_ends(walk, result, rule);
	return chain_join(walk, rule) ? chain_step(walk, frame, rule) : result;
}

static enum stack_end reason_for_end(struct walk *walk, enum step result)
{
	walk->wants_general = result == STEP_NEEDS_REGISTER;
	if (result == STEP_OUTERMOST)
		return STACK_WHOLE;
	if (result == STEP_BEYOND_CHAIN && chain_is_full(&walk->record->sample))
		return STACK_CHAIN_LIMIT;
	return walk->copy_end;
}

/* For the few frames whose site's rule cannot be used as it is. */
static struct rule adapt_rule(struct walk *walk, struct frame *frame, struct rule rule,
			      bool is_traced)
{
	if (is_traced)
		return sites_trace(&walk->unwinder->sites, frame->code, frame->is_return,
				   walk->abi);
	if ((rule.kind == RULE_GUESS || rule.kind == RULE_NONE) &&
	    walk->thread->process->interpreter && script_jit_rule(walk, frame, &rule))
		return rule;
	if (rule.kind == RULE_GUESS)
		return guess_rule(walk, frame);
	if (rule.kind == RULE_RED_ZONE)
		red_zone_mend_rule(walk, frame, &rule);
	return rule;
}

/* `rule` becomes one that describes the step, as far as the next frame needs to know. */
static enum step step_as_runtime_says(struct walk *walk, const struct frame *frame,
				      const struct vm_step *described, struct rule *rule)
{
	uint64_t sp = walk->registers.values[walk->abi->sp];

	*rule = (struct rule){ .kind = RULE_SIMPLE };
	if (described->caller == CALLER_BY_LINK) {
		*rule = rule_for_phase(FRAME_LINKED, walk->abi);
		return step(walk, frame, rule);
	}
	if (described->caller == CALLER_IN_REGISTERS &&
	    described->registers.values[walk->abi->sp] + !frame->is_return > sp) {
		walk->registers = described->registers;
		return STEP_TAKEN;
	}
	if (!walk->on_chain)
		walk->copy_end = described->caller == CALLER_BEYOND_COPY
					 ? why_copy_ends(walk, STEP_BEYOND_COPY, rule)
					 : STACK_BAD_FRAME;
	return STEP_FAILED;
}

/* Whether nothing but a site's own rule can decide a step. */
static bool is_plain_walk(const struct walk *walk)
{
	return !walk->general && !walk->on_chain && !walk->traced && !walk->thread->process->vm &&
	       walk->abi == arch.native;
}

/* Pushes the known callers that come next, and returns how many. */
static size_t pass_known_callers(struct walk *walk)
{
	struct unwinder *unwinder = walk->unwinder;
	struct stack *stack = &unwinder->stack;
	uint64_t maps = map_set_version(walk->thread->process->maps);
	size_t count = stack->count, first = count;
	struct step_registers at;

	if (!step_registers_load(&at, &walk->registers, walk->abi))
		return 0;
	for (; count < unwinder->settings.max_depth; count++) {
		uint64_t sp = at.sp;
		const struct known_caller *caller =
			callers_find(&unwinder->callers, maps, plain_address(at.pc));

		if (!caller || !dso_is_ordinary(caller->code.dso, walk->thread->tid) ||
		    !caller_step(caller, &walk->copy, &at))
			break;
		stack->frames[count] = caller->code;
		stack->addresses[count] = caller->pc - 1;
		stack->pointers[count] = sp;
	}
	if (count > first)
		step_registers_store(at, &walk->registers, walk->abi);
	stack->count = count;
	return count - first;
}

static enum stack_end walk_frames(struct walk *walk)
{
	/* They swap roles at each step, as copying one that was just written stalls the CPU. */
	struct frame frames[2] = { 0 };
	struct rule rule = { .interrupts = true };
	struct stack *stack = &walk->unwinder->stack;

	for (size_t depth = 0;; depth++) {
		bool is_plain = is_plain_walk(walk);
		size_t passed = is_plain && !rule.interrupts && !frames[(depth + 1) % 2].guessed
					? pass_known_callers(walk)
					: 0;

		if (passed) {
			depth += passed;
			frames[(depth + 1) % 2] = (struct frame){ stack->frames[stack->count - 1] };
			rule = (struct rule){ .kind = RULE_SIMPLE };
			walk->last_depth = depth - 1;
			walk->last_is_return = true;
		}
		struct frame *frame = &frames[depth % 2];
		const struct frame *callee = &frames[(depth + 1) % 2];

		*frame = (struct frame){ .pc = plain_address(walk->registers.values[walk->abi->pc]),
					 .is_return = !rule.interrupts };
		frame->code = walk_resolve(walk, frame->pc - frame->is_return);
		enum stack_end end_if_invalid = rule.inferred ? STACK_NO_RULE : STACK_BAD_FRAME;

		if (!walk_is_mapped(walk, frame->code))
			return callee->code.dso ? end_if_invalid : STACK_NO_RULE;
		const struct vm_step *described =
			walk->thread->process->vm ? vm_frames_ask(walk, frame) : NULL;

		if (described && described->caller != CALLER_BY_UNWINDER) {
			walk->last_depth = MAX_TRACED_DEPTH;
			if (!vm_frames_push(walk, frame, described))
				return STACK_TOO_DEEP;
			enum step result = step_as_runtime_says(walk, frame, described, &rule);

			if (result != STEP_TAKEN)
				return reason_for_end(walk, result);
			continue;
		}
		const struct site *site = sites_find(&walk->unwinder->sites, frame->code,
						     frame->is_return, walk->abi);

		if (site->arrival == ARRIVAL_IMPOSSIBLE ||
		    (callee->guessed && !guess_is_confirmed(walk, callee, frame, site)))
			return end_if_invalid;
		if (is_plain && site != &walk->unwinder->sites.uncached)
			callers_remember(&walk->unwinder->callers, walk->thread->process->maps,
					 frame->pc, frame->code, site);
		bool is_trampoline = site->arrival == ARRIVAL_SIGNAL_RETURN;

		frame->code.offset += is_trampoline;
		if (described ? !vm_frames_push(walk, frame, described)
			      : !unwinder_push(walk->unwinder, frame->code,
					       frame->pc - frame->is_return + is_trampoline))
			return STACK_TOO_DEEP;
		bool is_traced = depth < MAX_TRACED_DEPTH && walk->traced >> depth & 1;

		if (register_is_known(&walk->registers, walk->abi->sp))
			stack->pointers[stack->count - 1] = walk->registers.values[walk->abi->sp];
		walk->last_depth = depth;
		walk->last_is_return = frame->is_return;
		rule = site->rule;
		if (rule.kind != RULE_SIMPLE || is_traced)
			rule = adapt_rule(walk, frame, rule, is_traced);
		enum step result = step(walk, frame, &rule);

		if (result != STEP_TAKEN)
			return reason_for_end(walk, result);
	}
}

static void begin_walk(struct walk *walk)
{
	const struct sample *sample = &walk->record->sample;
	const struct abi *abi = walk->abi;

	walk->unwinder->stack.count = walk->unwinder->stack.kernel_frames;
	walk->copy = load_registers(&walk->registers, sample, abi);
	walk->registers.values[abi->pc] += walk->skid;
	walk->on_chain = walk->wants_general = false;
	walk->tried_size = 0;
	walk->copy_end = STACK_NOT_TAKEN;
}

/* Assembly often pushes without saying so in its call frame information. */
static bool distrust_last_rule(struct walk *walk)
{
	const struct stack *stack = &walk->unwinder->stack;
	struct sites *sites = &walk->unwinder->sites;

	if (walk->on_chain || stack->count == stack->kernel_frames ||
	    walk->last_depth >= MAX_TRACED_DEPTH || walk->traced >> walk->last_depth)
		return false;
	struct code code = stack->frames[stack->count - 1];
	struct rule stated = sites_find(sites, code, walk->last_is_return, walk->abi)->rule;

	if (stated.kind != RULE_SIMPLE || stated.interrupts || stated.cfa_stored)
		return false;
	struct rule traced = sites_trace(sites, code, walk->last_is_return, walk->abi);

	if (traced.kind != RULE_SIMPLE ||
	    (traced.cfa.base == stated.cfa.base ? !rules_conflict(&traced, &stated)
						: stated.linked))
		return false;
	walk->traced |= UINT64_C(1) << walk->last_depth;
	return true;
}

/* Returns whether the walk may get further if it is done again. */
static bool change_method(struct walk *walk, enum stack_end end)
{
	/* The compact rules track only three registers, and libunwind tracks all. */
	if (walk->wants_general && !walk->general)
		return walk->general = true;
	if (walk->tried_size && (end == STACK_BAD_FRAME || end == STACK_NO_RULE)) {
		walk->least_size = walk->tried_size + walk->abi->word_size;
		return true;
	}
	return end == STACK_BAD_FRAME && distrust_last_rule(walk);
}

enum stack_end walk_stack(struct walk *walk)
{
	struct stack *stack = &walk->unwinder->stack;
	enum stack_end end;

	walk->traced = walk->least_size = 0;
	do {
		begin_walk(walk);
		end = walk_frames(walk);
	} while (change_method(walk, end));
	stack->bytes_used =
		MIN(walk->registers.values[walk->abi->sp] - walk->copy.start, walk->copy.size);
	stack->outgrew_copy = walk->copy_end == STACK_COPY_TOO_SMALL;
	return end;
}
