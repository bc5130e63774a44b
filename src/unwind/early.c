#include "unwind/early.h"

#include "base/number.h"
#include "unwind/chain.h"

/* Returns NULL unless resolving the address and stepping from it take nothing but a lookup. */
static const struct site *find_plain_site(struct unwinder *unwinder, const struct process *process,
					  uint64_t pc, bool is_return)
{
	uint64_t address = pc - is_return;
	const struct map *map = map_set_find(process->maps, address);

	if (!map || !map->dso || map->replaced || dso_known_symbols(map->dso))
		return NULL;
	struct code code = { map->dso, address - map->start + map->offset };
	const struct site *site = sites_find_known(&unwinder->sites, code, is_return);

	if (site)
		callers_remember(&unwinder->callers, process->maps, pc, code, site);
	return site && site->arrival != ARRIVAL_IMPOSSIBLE &&
			       site->arrival != ARRIVAL_SIGNAL_RETURN && !site->rule.interrupts
		       ? site
		       : NULL;
}

/* Another CPU wrote the copy, and the outer frames mostly lie where those of the last sample did.
 */
static void prefetch_frames(const struct early_walk *last, const struct stack_copy *copy)
{
	for (size_t i = 0; i < last->depth; i++) {
		uint64_t distance = last->pointers[i] - sizeof(uint64_t) - copy->start;

		if (distance < copy->size)
			prefetch(copy->bytes + distance);
	}
}

/* Appends the known callers that come next, up to a chain of length `most`. */
static void pass_known_callers(struct unwinder *unwinder, const struct process *process,
			       const struct stack_copy *copy, struct registers *registers,
			       size_t most)
{
	struct early_walk *walk = &unwinder->early;
	uint64_t maps = map_set_version(process->maps);
	size_t passed = 0;
	struct step_registers at;

	if (!step_registers_load(&at, registers, arch.native))
		return;
	for (; walk->length + passed < most; passed++) {
		const struct known_caller *caller =
			callers_find(&unwinder->callers, maps, plain_address(at.pc));

		if (!caller || dso_known_symbols(caller->code.dso) ||
		    !caller_step(caller, copy, &at))
			break;
		walk->chain[walk->length + passed] = caller->pc;
		walk->pointers[walk->depth + passed] = at.sp;
	}
	if (passed)
		step_registers_store(at, registers, arch.native);
	walk->length += passed;
	walk->depth += passed;
}

/* Appends the addresses to the chain, and returns whether it came to the outermost frame. */
static bool walk_plainly(struct unwinder *unwinder, const struct process *process,
			 const struct stack_copy *copy, struct registers *registers)
{
	const struct abi *abi = arch.native;
	struct early_walk *walk = &unwinder->early;
	size_t most = MIN(unwinder->settings.max_depth, EARLY_CHAIN_LENGTH);

	for (walk->depth = 0; walk->length < most;) {
		uint64_t pc = plain_address(registers->values[abi->pc]);
		uint64_t sp = registers->values[abi->sp];
		const struct site *site = find_plain_site(unwinder, process, pc, walk->depth > 0);

		if (!site)
			return false;
		walk->chain[walk->length++] = pc;
		if (site->rule.kind == RULE_OUTERMOST)
			return true;
		if (site->rule.kind != RULE_SIMPLE ||
		    rule_apply(&site->rule, abi, copy, registers) != STEP_TAKEN)
			return false;
		bool may_stay = !walk->depth && site->rule.return_address.base == BASE_SAME;

		if (registers->values[abi->sp] + may_stay <= sp)
			return false;
		walk->pointers[walk->depth++] = registers->values[abi->sp];
		pass_known_callers(unwinder, process, copy, registers, most);
	}
	return false;
}

static bool is_usual(const struct unwinder *unwinder, const struct process *process,
		     const struct record *record)
{
	const struct sample *sample = &record->sample;
	bool has_kernel_part = chain_part(sample, PERF_CONTEXT_KERNEL).count;

	return arch.native && !unwinder->settings.general_only && !process->vm &&
	       !process->interpreter && sample->registers && !sample->compat && !sample->precise &&
	       record->mode == (has_kernel_part ? MODE_KERNEL : MODE_USER) &&
	       !chain_is_full(sample) && sample->chain_length < EARLY_CHAIN_LENGTH / 2;
}

size_t unwind_early(struct unwinder *unwinder, const struct process *process, struct record *record)
{
	struct sample *sample = &record->sample;
	struct early_walk *walk = &unwinder->early;
	struct registers registers = { 0 };

	if (!is_usual(unwinder, process, record))
		return 0;
	struct stack_copy copy = load_registers(&registers, sample, arch.native);
	struct chain kernel = chain_part(sample, PERF_CONTEXT_KERNEL);

	prefetch_frames(walk, &copy);
	walk->length = 0;
	if (kernel.count) {
		walk->chain[walk->length++] = PERF_CONTEXT_KERNEL;
		memcpy(walk->chain + 1, kernel.addresses, kernel.count * sizeof *walk->chain);
		walk->length += kernel.count;
	}
	walk->chain[walk->length++] = PERF_CONTEXT_USER;
	if (!walk_plainly(unwinder, process, &copy, &registers))
		return 0;
	sample->chain = walk->chain;
	sample->chain_length = (uint32_t)walk->length;
	sample->ending = STACK_WHOLE;
	sample->registers = NULL;
	sample->stack = NULL;
	sample->register_count = sample->stack_size = 0;
	return CLAMP(registers.values[arch.native->sp] - copy.start, 1, MAX(copy.size, 1));
}
