#include "unwind/trace.h"

#include "base/number.h"
#include "unwind/paths.h"

enum {
	CALL_ALIGNMENT = 16, /* of the stack pointer */
	SEARCHED_FOR_ENTRY = 4 * KIB,
	ENTRIES_TRIED = 3,
};

/* A rule, and how many calls lay on the path that showed it. */
struct finding {
	struct rule rule;
	uint32_t calls;
};

/* What a call itself puts on the stack. */
static int32_t pushed_by_call(void)
{
	return arch.native->lr ? 0 : arch.native->word_size;
}

static bool leaves_function(const struct effect *effect)
{
	return effect->goes == GOES_TO_CALLER || effect->goes == GOES_THROUGH_GOT ||
	       effect->goes == GOES_ANYWHERE;
}

static bool same_slot(struct rule_slot a, struct rule_slot b)
{
	return a.base == b.base && a.offset == b.offset;
}

/* Onwards to a return */

static struct rule_slot slot_at(struct value address)
{
	if (address.base != arch.native->sp && address.base != arch.native->fp)
		return (struct rule_slot){ .base = BASE_LOST };
	return (struct rule_slot){ address.offset,
				   address.base == arch.native->sp ? BASE_SP : BASE_FP };
}

/* Where a register's final value is at the start, given the register that may still hold it. */
static struct rule_slot source_of(struct value value, uint8_t holder)
{
	if (holder && value_equal(value, value_sum(holder, 0)))
		return (struct rule_slot){ .base = BASE_SAME };
	return value.kind == VALUE_LOADED ? slot_at(value)
					  : (struct rule_slot){ .base = BASE_LOST };
}

static struct rule rule_from_return(const struct path *returned)
{
	const struct abi *abi = arch.native;
	struct value sp = returned->registers[abi->sp];
	struct rule rule = {
		.cfa = slot_at(sp),
		.return_address = source_of(returned->registers[abi->pc], abi->lr),
		.fp = source_of(returned->registers[abi->fp], abi->fp),
		.inferred = true,
	};

	if (sp.kind != VALUE_SUM || rule.cfa.base == BASE_LOST ||
	    rule.return_address.base == BASE_LOST || sp.offset < pushed_by_call())
		return (struct rule){ .kind = RULE_NONE };
	rule.kind = RULE_SIMPLE;
	rule.linked = same_slot(rule.fp, (struct rule_slot){ 0, BASE_FP }) &&
		      same_slot(rule.return_address, (struct rule_slot){ abi->word_size, BASE_FP });
	return rule;
}

/*
 * A path that runs on from a call that never returns, and into the next function, ends with the
 * stack as it was at that call. A computed jump may be a switch's, so it counts as a tail call only
 * if the frame that it has released is of a size that aligns the stack.
 */
static bool is_own_return(const struct path *returned, const struct effect *effect)
{
	struct value sp = returned->registers[arch.native->sp], at_call = returned->sp_at_call;
	bool is_comparable = at_call.kind == VALUE_SUM && value_is_from(sp, at_call.base);
	int32_t released = sp.offset - at_call.offset;

	if (is_comparable && released <= pushed_by_call())
		return false;
	return effect->goes != GOES_ANYWHERE || (is_comparable && released % CALL_ALIGNMENT == 0);
}

static struct finding trace_onwards(struct instructions *code, struct trace_goal goal)
{
	CLEANUP(paths_deinit) struct paths paths;
	struct finding found = { 0 };

	paths_init(&paths, code, goal.offset + goal.is_return, goal.is_return);
	paths.bounds = goal.function;
	if (goal.is_return && goal.function.size && !extent_holds(goal.function, goal.offset + 1))
		return found;
	while (paths_next(&paths) && (!found.rule.kind || paths.path.calls == found.calls)) {
		if (!leaves_function(&paths.effect))
			continue;
		struct path returned = paths.path;

		path_apply(&returned, &paths.effect);
		if (!is_own_return(&returned, &paths.effect))
			continue;
		struct rule rule = rule_from_return(&returned);

		if (!rule.kind || (found.rule.kind && rules_conflict(&rule, &found.rule)))
			return (struct finding){ 0 };
		found = (struct finding){ rule, returned.calls };
	}
	return found;
}

/* From the entry */

/* Where the value that a register had on entry is now. */
static struct rule_slot slot_of_entry_value(const struct path *path, uint8_t number,
					    bool is_overwritten)
{
	struct value address = path_find_saved(path, value_sum(number, 0));

	if (!is_overwritten && value_equal(path->registers[number], value_sum(number, 0)))
		return (struct rule_slot){ .base = BASE_SAME };
	if (!value_is_from(address, arch.native->sp))
		return (struct rule_slot){ .base = BASE_LOST };
	return (struct rule_slot){ address.offset - pushed_by_call(), BASE_CFA };
}

/* At the present instruction; with `in_call`, once that has overwritten any link register. */
static struct rule rule_from_entry(const struct paths *paths, bool in_call)
{
	const struct abi *abi = arch.native;
	const struct path *path = &paths->path;
	struct value sp = path->registers[abi->sp], fp = path->registers[abi->fp];
	struct rule rule = {
		.return_address = abi->lr ? slot_of_entry_value(path, abi->lr, in_call)
					  : (struct rule_slot){ -abi->word_size, BASE_CFA },
		.fp = slot_of_entry_value(path, abi->fp, false),
		.inferred = true,
	};

	rule.linked = rule.fp.base == BASE_CFA &&
		      value_equal(fp, value_sum(abi->sp, rule.fp.offset + pushed_by_call())) &&
		      same_slot(rule.return_address,
				(struct rule_slot){ rule.fp.offset + abi->word_size, BASE_CFA });
	if (rule.linked)
		rule.cfa = (struct rule_slot){ pushed_by_call() - fp.offset, BASE_FP };
	else if (value_is_from(sp, abi->sp) && sp.offset <= 0)
		rule.cfa = (struct rule_slot){ pushed_by_call() - sp.offset, BASE_SP };
	if (rule.cfa.base && rule.return_address.base != BASE_LOST)
		rule.kind = RULE_SIMPLE;
	return rule;
}

static bool is_at_goal(const struct paths *paths, struct trace_goal goal)
{
	if (!goal.is_return)
		return paths->path.at == goal.offset;
	return paths->effect.goes == GOES_TO_CALLEE &&
	       paths->path.at + paths->effect.size == goal.offset + 1;
}

enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_CALL,   /* a first one, with the stack aligned and the return address kept */
	EVIDENCE_RETURN, /* with the stack as it was */
	EVIDENCE_AGAINST,
};

/* What the present instruction says of the paths' start being a function's entry. */
static enum evidence weigh_instruction(const struct paths *paths)
{
	const struct abi *abi = arch.native;
	const struct path *path = &paths->path;
	struct value sp = path->registers[abi->sp];

	if (value_is_from(sp, abi->sp) && sp.offset > 0 && !path->calls)
		return EVIDENCE_AGAINST;
	if (paths->effect.goes == GOES_TO_CALLEE && !path->calls) {
		struct rule rule = rule_from_entry(paths, true);
		bool is_aligned = rule.linked || rule.cfa.offset % CALL_ALIGNMENT == 0;

		return rule.kind && is_aligned ? EVIDENCE_CALL : EVIDENCE_NONE;
	}
	if (paths->effect.goes != GOES_TO_CALLER)
		return EVIDENCE_NONE;
	if (value_is_from(sp, abi->fp) || (value_is_from(sp, abi->sp) && sp.offset > 0))
		return EVIDENCE_AGAINST;
	bool may_be_the_next_functions = value_equal(path->sp_at_call, sp) && !paths->bounds.size;

	return value_equal(sp, value_sum(abi->sp, 0)) && !may_be_the_next_functions
		       ? EVIDENCE_RETURN
		       : EVIDENCE_NONE;
}

/* Returns whether `entry` behaves as one. Only then is the rule set, if the goal is reached. */
static bool trace_from(struct instructions *code, uint64_t entry, struct trace_goal goal,
		       struct rule *rule)
{
	CLEANUP(paths_deinit) struct paths paths;
	enum evidence evidence = EVIDENCE_NONE;
	struct finding found = { .calls = UINT32_MAX };
	bool is_callback = false;

	paths_init(&paths, code, entry, false);
	paths.bounds = goal.function;
	while (paths_next(&paths) &&
	       (evidence != EVIDENCE_RETURN || paths.path.calls <= found.calls)) {
		enum evidence latest = weigh_instruction(&paths);

		if (latest == EVIDENCE_AGAINST)
			return false;
		evidence = MAX(evidence, latest);
		if (is_at_goal(&paths, goal)) {
			found = (struct finding){ rule_from_entry(&paths, goal.is_return),
						  paths.path.calls };
			is_callback = goal.is_return && !paths.effect.distance;
		}
	}
	/*
	 * Where a function that never returns ends is unknown, and others' cold parts tend to
	 * follow it. Those seldom call through a pointer, as the start of a program or a thread
	 * does.
	 */
	if (evidence == EVIDENCE_RETURN ||
	    (evidence && (goal.function.size || !found.calls || is_callback)))
		*rule = found.rule;
	return evidence;
}

static bool lowers_stack_pointer(const struct effect *effect)
{
	for (const struct move *move = effect->moves; move < effect->moves + effect->move_count;
	     move++)
		if (move->kind == MOVE_SET && move->subject == arch.native->sp &&
		    move->base == arch.native->sp && move->offset < 0)
			return true;
	return false;
}

/*
 * Without a symbol, the candidates are the nearest instructions before the goal that are the first
 * of their basic block to take stack. Decoding from any byte soon falls in step with the code.
 */
static struct rule trace_from_nearest_entry(struct instructions *code, struct trace_goal goal)
{
	uint64_t at = subtract_or_zero(goal.offset, SEARCHED_FOR_ENTRY) & ~UINT64_C(3);
	uint64_t entries[ENTRIES_TRIED];
	struct rule rule = { .kind = RULE_NONE };
	bool block_has_entry = false;
	size_t count = 0;

	for (struct effect effect; at <= goal.offset; at += effect.size) {
		if (!instruction_at(code, at, &effect))
			effect = (struct effect){ GOES_NOWHERE, .size = arch.native->lr ? 4 : 1 };
		if (!block_has_entry && lowers_stack_pointer(&effect)) {
			entries[count++ % ENTRIES_TRIED] = at;
			block_has_entry = true;
		}
		block_has_entry &= effect.goes == GOES_ON;
	}
	for (size_t back = 1; back <= MIN(count, ENTRIES_TRIED); back++)
		if (trace_from(code, entries[(count - back) % ENTRIES_TRIED], goal, &rule))
			break;
	return rule;
}

struct rule trace_rule(struct instructions *code, struct trace_goal goal)
{
	struct finding onwards = trace_onwards(code, goal);
	struct rule from_entry = { .kind = RULE_NONE };

	if (onwards.rule.kind && !onwards.calls)
		return onwards.rule;
	if (goal.function.size)
		trace_from(code, goal.function.start, goal, &from_entry);
	else
		from_entry = trace_from_nearest_entry(code, goal);
	if (!from_entry.kind)
		return onwards.rule;
	if (onwards.rule.kind && rules_conflict(&from_entry, &onwards.rule))
		return (struct rule){ .kind = RULE_NONE };
	return from_entry;
}

struct rule trace_generated_rule(struct instructions *code, struct trace_goal goal)
{
	struct rule rule = trace_rule(code, goal);

	return rule.kind && rule.fp.base != BASE_LOST ? rule : trace_onwards(code, goal).rule;
}

struct rule trace_stack_switch(struct instructions *code, struct trace_goal goal)
{
	CLEANUP(paths_deinit) struct paths paths;
	struct rule rule = { .kind = RULE_NONE };

	paths_init(&paths, code, goal.function.start, false);
	paths.bounds = goal.function;
	while (paths_next(&paths)) {
		if (!is_at_goal(&paths, goal))
			continue;
		rule = rule_from_entry(&paths, goal.is_return);
		if (!rule.kind && rule.fp.base == BASE_SAME)
			rule.kind = RULE_BORROWS_FRAME;
	}
	return rule;
}
