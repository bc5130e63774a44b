#include "unwind/script_jit.h"

#include "runtime/interpreter/reader.h"
#include "runtime/script_dso.h"
#include "runtime/vm/vm.h"
#include "unwind/script_loop.h"

enum {
	MOST_PUSHED_WORDS = 24,
	MOST_ADDED_WORDS = 16, /* to the loop's frame */
	LARGEST_PCRE_FRAME = 8 * KIB,
};

/*
 * Looks at the words above the stack pointer, from `first` bytes on, for one that is an address of
 * code. Returns how far up it is if it is a return address into the file; or else -1.
 */
static int32_t find_return(struct walk *walk, const struct dso *file, int32_t first, size_t words)
{
	const struct abi *abi = walk->abi;
	uint64_t address;

	for (int32_t at = first; words--; at += abi->word_size) {
		if (!stack_read(&walk->copy, walk->registers.values[abi->sp] + (uint64_t)at,
				abi->word_size, &address))
			break;
		struct code code = walk_resolve(walk, address - 1);

		if (!walk_is_mapped(walk, code))
			continue;
		if (code.dso != file && dso_code_kind(code.dso) != CODE_JIT)
			break;
		uint8_t arrival = sites_find(&walk->unwinder->sites, code, true, abi)->arrival;

		/*
		 * A saved register may hold the address of a function, or of more generated code.
		 */
		if (code.dso == file &&
		    (arrival == ARRIVAL_DIRECT_CALL || arrival == ARRIVAL_INDIRECT_CALL))
			return at;
	}
	return -1;
}

static bool rule_for_pushes(struct walk *walk, const struct loop_code *loop, struct rule *rule)
{
	const struct abi *abi = walk->abi;
	const uint64_t *registers = walk->registers.values;
	int32_t size = find_return(walk, loop->file, 0, MOST_PUSHED_WORDS);

	if (size < 0)
		return false;
	bool is_linked = register_is_known(&walk->registers, abi->fp) &&
			 registers[abi->fp] + abi->word_size == registers[abi->sp] + (uint64_t)size;

	*rule = is_linked ? rule_for_phase(FRAME_LINKED, abi) : rule_for_size((uint32_t)size, abi);
	return true;
}

/* The loop has one rule in all of its body. Some versions add a few words to that frame. */
static bool rule_for_loop_frame(struct walk *walk, const struct frame *frame,
				const struct loop_code *loop, struct rule *rule)
{
	const struct map *map = map_set_find(walk->thread->process->maps, frame->pc);
	struct code body = { loop->file, loop->main.start + loop->main.size / 2 };

	if (!map || !map->is_shared || !loop->main.size)
		return false;
	struct rule own = sites_find(&walk->unwinder->sites, body, false, walk->abi)->rule;

	if (own.kind != RULE_SIMPLE)
		return false;
	if (own.cfa.base == BASE_SP) {
		int32_t size = find_return(walk, loop->file, own.cfa.offset - walk->abi->word_size,
					   MOST_ADDED_WORDS);

		if (size < 0)
			return false;
		own.cfa.offset = size + walk->abi->word_size;
	}
	*rule = own;
	return unwinder_push(walk->unwinder, (struct code){ loop->file, loop->main.start },
			     NO_ADDRESS);
}

/*
 * Its frame has variables that are never set, and so may hold stale return addresses. Only that
 * into the one function will do, and the walk tries the next such if the first leads nowhere.
 */
static bool rule_for_pcre(struct walk *walk, struct rule *rule)
{
	static const struct script_function pattern = { 2, "(regular expression)", "", "" };
	const struct abi *abi = walk->abi;
	struct stack *stack = &walk->unwinder->stack;
	struct dso *script = vm_dso(walk->thread->process->interpreter);
	uint64_t address;

	for (uint32_t size = walk->least_size;
	     size < LARGEST_PCRE_FRAME &&
	     stack_read(&walk->copy, walk->registers.values[abi->sp] + size, abi->word_size,
			&address);
	     size += abi->word_size) {
		struct code code = walk_resolve(walk, address - 1);

		if (!walk_is_mapped(walk, code) || dso_code_kind(code.dso) == CODE_JIT ||
		    sites_find(&walk->unwinder->sites, code, true, abi)->arrival !=
			    ARRIVAL_INDIRECT_CALL)
			continue;
		dso_await_symbols(code.dso);
		struct code_name caller = dso_name_at(code.dso, code.offset);

		if (caller.naming != NAME_FOUND || !strstr(caller.name, "pcre2_jit_match"))
			continue;
		walk->tried_size = size;
		*rule = rule_for_size(size, abi);
		rule->fp.base = BASE_LOST;
		stack->frames[stack->count - 1] = script_dso_stub(script, &pattern);
		return true;
	}
	return false;
}

bool script_jit_rule(struct walk *walk, const struct frame *frame, struct rule *rule)
{
	struct vm_reader *reader = vm_interpreter(walk->thread->process->interpreter);

	/* With a link register, these JITs keep frame pointers. */
	if (!reader || reader->target->interpreter->jit == JIT_UNKNOWN || walk->on_chain ||
	    walk->abi->lr || dso_code_kind(frame->code.dso) != CODE_JIT)
		return false;
	struct loop_code loop = script_loop_find(walk, interpreter_loop(reader));

	walk->last_depth = SIZE_MAX;
	return reader->target->interpreter->jit == JIT_ONLY_PUSHES
		       ? rule_for_pushes(walk, &loop, rule)
		       : rule_for_loop_frame(walk, frame, &loop, rule) || rule_for_pcre(walk, rule);
}
