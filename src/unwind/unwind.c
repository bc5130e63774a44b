#include "unwind/unwind.h"

#include "base/number.h"
#include "unwind/general.h"
#include "unwind/sites.h"

enum {
	MAX_GUESSED_DISTANCE = 16 * KIB,
	SLOTS_SEARCHED = 32,
};

struct unwinder {
	struct machine *machine;
	struct unwind_settings settings;
	struct sites sites;
	struct general_unwinder *general;
	struct stack stack;
};

/* Some of the kernel's call chain. */
struct chain {
	const uint64_t *addresses;
	size_t count;
};

struct walk {
	struct unwinder *unwinder;
	const struct thread *thread;
	const struct record *record;
	const struct abi *abi;
	struct stack_copy copy;
	struct registers registers;
	bool general; /* track every register */
	bool wants_general;
	/* With --call-graph fp: the return addresses of the linked frames that are still to come.
	 */
	struct chain linked;
	bool has_chain, on_chain;
};

/* A frame that is being left. */
struct frame {
	struct code code;
	uint64_t pc;
	bool is_return;
	bool guessed; /* only the caller's call can confirm its rule */
};

struct unwinder *unwinder_create(struct machine *machine, struct unwind_settings settings)
{
	struct unwinder *unwinder = xcalloc(1, sizeof *unwinder);

	unwinder->machine = machine;
	unwinder->settings = settings;
	unwinder->settings.max_depth = CLAMP(settings.max_depth, 1, MAX_STACK_DEPTH);
	unwinder->general = general_unwinder_create();
	sites_init(&unwinder->sites, machine->dsos);
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	sites_deinit(&unwinder->sites);
	general_unwinder_destroy(unwinder->general);
	free(unwinder);
}

static bool push(struct unwinder *unwinder, struct code code, uint64_t address)
{
	struct stack *stack = &unwinder->stack;

	if (stack->count == unwinder->settings.max_depth)
		return false;
	stack->addresses[stack->count] = address;
	stack->frames[stack->count++] = code;
	return true;
}

static struct chain chain_part(const struct sample *sample, uint64_t context)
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

static struct code resolve(const struct walk *walk, uint64_t address)
{
	return resolve_user(walk->unwinder->machine, walk->thread, address, walk->record->time);
}

static uint64_t plain(uint64_t return_address)
{
	return arch.strip_pointer ? arch.strip_pointer(return_address) : return_address;
}

static bool is_mapped(const struct walk *walk, struct code code)
{
	return code.dso != walk->unwinder->machine->dsos->unknown;
}

/* The phase of a frame whose function is taken to start where the call at `site` went. */
static enum frame_phase phase_by_call(const struct walk *walk, const struct frame *frame,
				      const struct site *site, uint64_t return_address,
				      size_t *links)
{
	uint64_t distance = frame->pc - frame->is_return -
			    (return_address + (uint64_t)(int64_t)site->call_distance);

	*links = SIZE_MAX;
	if (site->arrival != ARRIVAL_DIRECT_CALL || distance > MAX_GUESSED_DISTANCE ||
	    distance > frame->code.offset)
		return FRAME_UNKNOWN;
	return sites_read_phase(&walk->unwinder->sites, frame->code, distance, links);
}

/* With a link register, only that can give away a function that has not linked a frame. */
static struct rule guess_by_link(const struct walk *walk, struct frame *frame)
{
	const struct abi *abi = walk->abi;
	uint64_t lr = plain(walk->registers.values[abi->lr]), saved = 0;
	struct code caller = resolve(walk, lr - 1);
	size_t links;

	stack_read(&walk->copy, walk->registers.values[abi->fp] + abi->word_size, abi->word_size,
		   &saved);
	if (!frame->is_return && plain(saved) != lr && is_mapped(walk, caller)) {
		const struct site *site = sites_find(&walk->unwinder->sites, caller, true, abi);
		enum frame_phase phase = phase_by_call(walk, frame, site, lr, &links);

		if (!links || site->arrival != ARRIVAL_DIRECT_CALL)
			return rule_for_phase(phase, abi);
	}
	frame->guessed = true;
	return rule_for_phase(FRAME_LINKED, abi);
}

/*
 * For code of which nothing is known. A function that has not linked a frame would make the chain
 * of frame pointers skip its caller. It gives itself away by a return address below the frame
 * pointer, from a call that reaches it without passing a link.
 */
static struct rule guess_rule(const struct walk *walk, struct frame *frame)
{
	const struct abi *abi = walk->abi;
	uint64_t at = walk->registers.values[abi->sp], fp = walk->registers.values[abi->fp],
		 address;

	if (abi->lr)
		return guess_by_link(walk, frame);
	for (size_t slot = 0; slot < SLOTS_SEARCHED && at != fp; slot++, at += abi->word_size) {
		size_t links;

		if (!stack_read(&walk->copy, at, abi->word_size, &address))
			break;
		struct code caller = resolve(walk, address - 1);

		if (!is_mapped(walk, caller))
			continue;
		const struct site *site = sites_find(&walk->unwinder->sites, caller, true, abi);
		enum frame_phase phase = phase_by_call(walk, frame, site, address, &links);

		if (!frame->is_return &&
		    ((slot == 0 && phase == FRAME_ABSENT) || (slot == 1 && phase == FRAME_PUSHED)))
			return rule_for_phase(phase, abi);
		/* Where generated code calls is not known. */
		bool may_lead_here = caller.dso->kind == DSO_JIT ||
				     (!slot && site->arrival == ARRIVAL_INDIRECT_CALL);

		if (!links || (!frame->is_return && may_lead_here))
			return rule_for_phase(FRAME_UNKNOWN, abi);
	}
	frame->guessed = true;
	return rule_for_phase(FRAME_LINKED, abi);
}

/* A direct call must lead to the function that holds the guessed frame, and to no other. */
static bool confirms_guess(const struct walk *walk, const struct frame *callee,
			   const struct frame *caller, const struct site *site)
{
	size_t links;

	if (site->arrival != ARRIVAL_DIRECT_CALL || caller->code.dso != callee->code.dso)
		return true;
	enum frame_phase phase = phase_by_call(walk, callee, site, caller->pc, &links);

	return links == 1 && (callee->is_return || phase == FRAME_LINKED);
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

static enum step step(struct walk *walk, const struct frame *frame, const struct rule *rule)
{
	const struct dso *dso = frame->code.dso;
	uint64_t sp = walk->registers.values[walk->abi->sp], address;
	enum step result = STEP_FAILED;

	if (rule->kind == RULE_OUTERMOST)
		return STEP_OUTERMOST;
	if (walk->on_chain || chain_starts_here(walk, rule))
		return step_along_chain(walk, rule);
	if ((rule->kind == RULE_COMPLEX || (walk->general && !rule->inferred && !dso->go &&
					    !(rule->interrupts && walk->abi->lr))) &&
	    register_is_known(&walk->registers, walk->abi->sp) && dso->cfi &&
	    walk->abi == arch.native &&
	    elf_layout_address(&dso->layout, frame->code.offset, &address))
		result = general_step(walk->unwinder->general, dso->cfi, address, &walk->copy,
				      &walk->registers);
	if (result == STEP_FAILED && rule->kind == RULE_SIMPLE)
		result = rule_apply(rule, walk->abi, &walk->copy, &walk->registers);
	/* Only a signal, or a function that holds its return address in a register, may not climb.
	 */
	bool may_stay = !frame->is_return &&
			(rule->kind == RULE_COMPLEX || rule->return_address.base == BASE_SAME);

	if (result == STEP_TAKEN && !rule->interrupts &&
	    walk->registers.values[walk->abi->sp] + may_stay <= sp)
		return STEP_FAILED;
	return result;
}

static enum stack_end explain(struct walk *walk, enum step result, const struct rule *rule)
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
	struct frame frame = { 0 }, callee;
	struct rule rule = { .interrupts = true };

	for (;;) {
		callee = frame;
		frame = (struct frame){ .pc = plain(walk->registers.values[walk->abi->pc]),
					.is_return = !rule.interrupts };
		frame.code = resolve(walk, frame.pc - frame.is_return);
		enum stack_end if_false = rule.inferred ? STACK_NO_RULE : STACK_BAD_FRAME;

		if (!is_mapped(walk, frame.code))
			return callee.code.dso ? if_false : STACK_NO_RULE;
		const struct site *site =
			sites_find(&walk->unwinder->sites, frame.code, frame.is_return, walk->abi);

		if (site->arrival == ARRIVAL_IMPOSSIBLE ||
		    (callee.guessed && !confirms_guess(walk, &callee, &frame, site)))
			return if_false;
		bool uncalled = site->arrival == ARRIVAL_SIGNAL_RETURN;

		frame.code.offset += uncalled;
		if (!push(walk->unwinder, frame.code, frame.pc - frame.is_return + uncalled))
			return STACK_TOO_DEEP;
		rule = site->rule.kind == RULE_GUESS ? guess_rule(walk, &frame) : site->rule;
		enum step result = step(walk, &frame, &rule);

		if (result != STEP_TAKEN)
			return explain(walk, result, &rule);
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

static enum stack_end unwind_user(struct walk *walk)
{
	struct stack *stack = &walk->unwinder->stack;

	begin_walk(walk);
	enum stack_end end = walk_frames(walk);

	/* The compact rules keep three registers. A frame that needs another starts it all again.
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

/* Without registers, all there is to check is that each address is in code and follows a call. */
static enum stack_end follow_user_chain(struct walk *walk, struct chain user)
{
	enum stack_end stated = MIN(walk->record->sample.ending, STACK_ENDS - 1);
	bool is_checked = !stated && arch.native, after_signal = false;

	for (size_t i = 0; i < user.count; i++) {
		uint64_t address = plain(user.addresses[i]) - (i > 0);
		struct code code = resolve(walk, address);

		if (!is_mapped(walk, code))
			break;
		const struct site *site =
			is_checked && i && code.dso->layout.machine == arch.elf_machine
				? sites_find(&walk->unwinder->sites, code, true, arch.native)
				: &(struct site){ 0 };

		if (site->arrival == ARRIVAL_IMPOSSIBLE && !after_signal)
			break;
		if (!push(walk->unwinder, code, address))
			return STACK_TOO_DEEP;
		if (site->rule.kind == RULE_OUTERMOST)
			return STACK_WHOLE;
		after_signal = site->arrival == ARRIVAL_SIGNAL_RETURN;
	}
	return stated ? stated : STACK_NO_RULE;
}

static bool follow_kernel_chain(struct unwinder *unwinder, uint64_t ip, struct chain kernel)
{
	for (size_t i = 0; i < MAX(kernel.count, 1); i++) {
		uint64_t address = i ? kernel.addresses[i] - 1 : ip;

		if (!push(unwinder, resolve_kernel(unwinder->machine, address), address))
			return false;
		unwinder->stack.kernel_frames++;
	}
	return true;
}

static enum stack_end unwind(struct unwinder *unwinder, const struct thread *thread,
			     const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct chain kernel = chain_part(sample, PERF_CONTEXT_KERNEL),
		     user = chain_part(sample, PERF_CONTEXT_USER);
	struct walk walk = {
		.unwinder = unwinder,
		.thread = thread,
		.record = record,
		.abi = sample->compat ? arch.compat : arch.native,
		.general = unwinder->settings.general_only,
	};

	if (record->mode != MODE_USER && record->mode != MODE_KERNEL)
		return STACK_UNREADABLE;
	if (record->mode == MODE_KERNEL && !follow_kernel_chain(unwinder, sample->ip, kernel))
		return STACK_TOO_DEEP;
	if (record->mode == MODE_KERNEL && !kernel.count)
		return STACK_UNREADABLE;
	if (sample->registers && walk.abi)
		return unwind_user(&walk);
	if (user.count || sample->ending)
		return follow_user_chain(&walk, user);
	return record->mode == MODE_KERNEL ? STACK_WHOLE : STACK_UNREADABLE;
}

const struct stack *unwind_sample(struct unwinder *unwinder, const struct thread *thread,
				  const struct record *sample)
{
	struct stack *stack = &unwinder->stack;

	stack->count = stack->kernel_frames = stack->bytes_used = 0;
	stack->end = unwind(unwinder, thread, sample);
	if (!stack->count)
		push(unwinder, resolve_sample(unwinder->machine, thread, sample),
		     sample->sample.ip);
	return stack;
}
