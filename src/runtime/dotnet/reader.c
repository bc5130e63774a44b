/*
 * Most methods link their frames, but small ones, funclets, stubs and methods that have replaced a
 * running one do not, so the chain of frame pointers alone would skip callers. Each step is
 * therefore made by the function's unwind information.
 *
 * That is read after the sample was taken, when other code may be at the address. So a step is
 * also checked against the stack. Managed code uses the frame pointer for nothing else, and a
 * linked frame has a known size. A step is *confirmed* if it leads to a linked frame that ends
 * exactly where the frame pointer says.
 */
#include "runtime/dotnet/reader.h"

#include "base/number.h"
#include "runtime/dotnet/functions.h"

#include <elf.h>

enum {
	WORD = 8,
	CALL_ALIGNMENT = 16,
	MOST_UNLINKED_FRAMES = 8, /* between a step and the frame that confirms it */
	MOST_PUSHED_BY_STUB = 3,
	MOST_RIVAL_SLOTS = 128,
};

struct dotnet {
	struct vm_reader base;
	struct functions functions;
};

/* The registers that matter. */
struct position {
	uint64_t pc, sp, fp;
};

enum verdict {
	CONFIRMED,
	UNCONFIRMED, /* native code or the end of the copy came first */
	CONTRADICTED,
	BEYOND_COPY,
};

struct outcome {
	enum verdict verdict;
	bool is_by_link;
	struct position caller;
};

static uint64_t cfa_of(const struct frame_shape *shape, struct position at)
{
	return (shape->is_from_fp ? at.fp : at.sp) + shape->size;
}

static bool ends_at_link(const struct frame_shape *shape, struct position at)
{
	return shape->saved_fp == LINK_SIZE && at.fp >= at.sp &&
	       cfa_of(shape, at) == at.fp + LINK_SIZE;
}

static bool leave_frame(const struct stack_copy *copy, const struct frame_shape *shape,
			struct position *at)
{
	uint64_t cfa = cfa_of(shape, *at);

	at->sp = cfa;
	return stack_read(copy, cfa - WORD, WORD, &at->pc) &&
	       (!shape->saved_fp || stack_read(copy, cfa - shape->saved_fp, WORD, &at->fp));
}

/* Whether it is known to have been at its address at that time. */
static bool is_proven(const struct function *function, uint64_t time)
{
	return function->seen_from <= time && time <= function->seen_until;
}

/* A prologue makes a call only to touch the pages of a large frame, and has no link by then. */
static bool calls_with_link(const struct function *function, uint64_t return_address)
{
	return function->links &&
	       return_address - function->start > unwind_info_prologue_size(function->unwind_info);
}

/* Judges the claim that a call returns to this position. */
static enum verdict confirm(struct functions *functions, const struct vm_frame *frame,
			    struct position at)
{
	for (int depth = 0; depth < MOST_UNLINKED_FRAMES; depth++) {
		struct function *function = functions_find(functions, at.pc - 1, 0);
		struct frame_shape shape;

		if (!function || function->kind == FUNCTION_STUB ||
		    !unwind_info_shape(function->unwind_info, at.pc - function->start, &shape))
			return UNCONFIRMED;
		if (!calls_with_link(function, at.pc)) {
			if (!leave_frame(&frame->copy, &shape, &at))
				return UNCONFIRMED;
		} else if (ends_at_link(&shape, at)) {
			return shape.is_from_fp ? UNCONFIRMED : CONFIRMED;
		} else if (function->seen_until >= frame->time ||
			   functions_check(functions, function, at.pc - 1) == function) {
			return functions_may_replace(functions, function) &&
					       !is_proven(function, frame->time)
				       ? UNCONFIRMED
				       : CONTRADICTED;
		}
	}
	return UNCONFIRMED;
}

/* The verdict on a return address that is `slot` words above the stack pointer. */
static struct outcome try_slot(struct functions *functions, const struct vm_frame *frame,
			       struct position at, size_t slot)
{
	struct frame_shape shape = { (uint32_t)(slot + 1) * WORD };

	if (!leave_frame(&frame->copy, &shape, &at))
		return (struct outcome){ BEYOND_COPY };
	return (struct outcome){ confirm(functions, frame, at), false, at };
}

/*
 * A stub ends with a jump, and pushes a few words at most. None of those is a return address, so
 * the unwinder rejects the first word if nothing here can judge it.
 */
static struct outcome step_from_stub(struct functions *functions, const struct vm_frame *frame,
				     struct position at)
{
	if (frame->is_return)
		return (struct outcome){ CONTRADICTED };
	struct outcome first = try_slot(functions, frame, at, 0);

	for (size_t slot = 1; first.verdict != CONFIRMED && slot <= MOST_PUSHED_BY_STUB; slot++) {
		struct outcome outcome = try_slot(functions, frame, at, slot);

		if (outcome.verdict == CONFIRMED)
			return outcome;
	}
	const struct function *caller = functions_find(functions, first.caller.pc - 1, 0);

	if (first.verdict == CONTRADICTED || (caller && caller->kind == FUNCTION_STUB))
		return (struct outcome){ CONTRADICTED };
	return first;
}

/*
 * An epilogue moves the stack pointer away from the link, so a frame that ends there is in none.
 * But the caller's link can be at that distance too, if the frame's size is one that no call needs.
 */
static bool may_be_in_epilogue(const struct function *function, const struct frame_shape *shape,
			       struct position at)
{
	if (shape->size == WORD ||
	    at.pc - function->start < unwind_info_prologue_size(function->unwind_info))
		return false;
	return !ends_at_link(shape, at) || shape->is_from_fp || shape->size % CALL_ALIGNMENT;
}

static struct outcome step_from_method(struct functions *functions, struct function *function,
				       const struct vm_frame *frame, struct position at)
{
	uint64_t offset = at.pc - function->start;
	struct frame_shape shape;

	if (!unwind_info_shape(function->unwind_info, offset, &shape))
		return (struct outcome){ CONTRADICTED };
	if (!frame->is_return && may_be_in_epilogue(function, &shape, at)) {
		const uint8_t *code = functions_code(functions, function);

		if (!code)
			return (struct outcome){ CONTRADICTED };
		epilogue_shape(code, function->size, offset, &shape);
	}
	struct outcome outcome = { CONFIRMED, function->links && ends_at_link(&shape, at), at };

	if (!leave_frame(&frame->copy, &shape, &outcome.caller))
		outcome.verdict = outcome.is_by_link ? CONFIRMED : BEYOND_COPY;
	else if (!outcome.is_by_link || shape.is_from_fp)
		outcome.verdict = confirm(functions, frame, outcome.caller);
	return outcome;
}

static struct outcome step_from(struct functions *functions, struct function *function,
				const struct vm_frame *frame, struct position at)
{
	return function->kind == FUNCTION_STUB ? step_from_stub(functions, frame, at)
					       : step_from_method(functions, function, frame, at);
}

/* Whether the stack also fits a function with a smaller frame, whose caller the step would skip. */
static bool has_rival(struct functions *functions, const struct vm_frame *frame, struct position at,
		      const struct outcome *outcome)
{
	uint64_t cfa = outcome->caller.sp, slots = (cfa - at.sp) / WORD - 1;

	if (slots > MOST_RIVAL_SLOTS || (at.fp >= at.sp && at.fp + LINK_SIZE < cfa))
		return true;
	for (size_t slot = 0; slot < slots; slot++)
		if (try_slot(functions, frame, at, slot).verdict == CONFIRMED)
			return true;
	return false;
}

/* Whether the outcome holds only if this very function was there when the sample was taken. */
static bool needs_proof(struct functions *functions, const struct function *function,
			const struct vm_frame *frame, struct position at,
			const struct outcome *outcome)
{
	return functions_may_replace(functions, function) &&
	       (outcome->verdict != CONFIRMED || has_rival(functions, frame, at, outcome));
}

static struct outcome find_caller(struct functions *functions, struct function *function,
				  const struct vm_frame *frame, struct position at)
{
	struct outcome outcome = step_from(functions, function, frame, at);

	if (outcome.verdict == CONFIRMED && !needs_proof(functions, function, frame, at, &outcome))
		return outcome;
	if (function->seen_until < frame->time) {
		function = functions_check(functions, function, at.pc - frame->is_return);
		outcome = step_from(functions, function, frame, at);
	}
	if (!is_proven(function, frame->time) &&
	    needs_proof(functions, function, frame, at, &outcome))
		outcome.verdict = CONTRADICTED;
	return outcome;
}

static void describe_caller(const struct outcome *outcome, struct vm_step *step)
{
	const struct abi *abi = arch.native;

	if (outcome->verdict == CONTRADICTED) {
		step->caller = CALLER_UNKNOWN;
	} else if (outcome->verdict == BEYOND_COPY) {
		step->caller = CALLER_BEYOND_COPY;
	} else if (outcome->is_by_link) {
		step->caller = CALLER_BY_LINK;
	} else {
		step->caller = CALLER_IN_REGISTERS;
		step->registers.known = 0;
		register_set(&step->registers, abi->pc, outcome->caller.pc);
		register_set(&step->registers, abi->sp, outcome->caller.sp);
		register_set(&step->registers, abi->fp, outcome->caller.fp);
	}
}

/* On the kernel's chain there is no stack to go by, or to check against. */
static enum vm_caller caller_without_stack(struct functions *functions, struct function *function,
					   const struct vm_frame *frame, uint64_t address)
{
	if (!frame->is_return || !function->links)
		return CALLER_UNKNOWN;
	if (!functions_may_replace(functions, function))
		return CALLER_BY_LINK;
	if (function->seen_until < frame->time)
		functions_check(functions, function, address);
	return is_proven(function, frame->time) ? CALLER_BY_LINK : CALLER_UNKNOWN;
}

/* A stub makes no call, so a return address in one is of code that has gone. */
static bool has_name(const struct functions *functions, const struct function *function,
		     const struct vm_frame *frame)
{
	return function->name && !functions_may_replace(functions, function) &&
	       !(function->kind == FUNCTION_STUB && frame->is_return);
}

static void add_name(const struct function *function, struct vm_step *step)
{
	bool is_stub = function->kind == FUNCTION_STUB;

	step->replaces_native = true;
	vm_step_add(step,
		    (struct script_frame){ function->name, 0, is_stub ? TIER_UNKNOWN : TIER_MIDDLE,
					   is_stub ? SCRIPT_STUB : 0 });
}

static void step_frame(struct vm_reader *reader, const struct vm_frame *frame, struct vm_step *step)
{
	struct functions *functions = &((struct dotnet *)reader)->functions;
	const struct abi *abi = arch.native;
	const struct registers *registers = &frame->registers;
	struct position at = { registers->values[abi->pc], registers->values[abi->sp],
			       registers->values[abi->fp] };
	bool has_stack =
		register_is_known(registers, abi->sp) && register_is_known(registers, abi->fp);
	uint64_t address = at.pc - frame->is_return;

	if (arch.elf_machine != EM_X86_64)
		return;
	functions_release(functions);
	struct function *function = functions_find(functions, address, frame->time);

	if (function && has_name(functions, function, frame))
		add_name(function, step);
	if (function && has_stack) {
		struct outcome outcome = find_caller(functions, function, frame, at);

		describe_caller(&outcome, step);
	} else if (function) {
		step->caller = caller_without_stack(functions, function, frame, address);
	}
	reader->bytes = functions->bytes;
}

static struct vm_reader *open_reader(struct vm_target *target, struct error *error)
{
	struct dotnet *dotnet = xmalloc(sizeof *dotnet);

	*dotnet = (struct dotnet){ { target }, { target } };
	return &dotnet->base;
}

static void forget(struct vm_reader *reader)
{
	functions_clear(&((struct dotnet *)reader)->functions);
	reader->bytes = 0;
}

static void close_reader(struct vm_reader *reader)
{
	forget(reader);
	free(reader);
}

const struct vm_reader_ops dotnet_reader = {
	.symbols = (const char *const[]){ NULL },
	.tier_names = { [TIER_BASELINE] = "Tier0",
			[TIER_MIDDLE] = "ReadyToRun",
			[TIER_OPTIMISED] = "Tier1" },
	.open = open_reader,
	.step = step_frame,
	.forget = forget,
	.close = close_reader,
};
