#include "runtime/v8/rules.h"

#include "base/number.h"

enum {
	/* By their DWARF numbers. */
	FP = 6,
	SP = 7,
	PC = 16,

	WORD = 8,
	BREAKPOINT = 0xcc, /* which V8 pads with */
	NO_SLOT = INT16_MIN,
	DEEPEST_FRAMES = 4,
	UNKNOWN_FRAMES = UINT8_MAX,
	MOST_VISITS_PER_BYTE = 4,
	LONGEST_TAIL = 16, /* instructions */
};

/* What is known before one instruction. */
struct state {
	int16_t slot;       /* of the return address, from the stack pointer; or NO_SLOT */
	uint16_t holders;   /* a bit for each register that has the return address */
	uint8_t frames;     /* that it has linked, or UNKNOWN_FRAMES */
	uint8_t size;       /* of the instruction, once it has been decoded */
	bool has_pushed_fp; /* and not linked it, as when it saves all registers */
	bool is_reached, is_final;
};

struct trace {
	struct cursor code;
	struct state *states; /* by offset, up to and including the end */
	VEC(uint32_t) pending;
	size_t visits;
	bool leaves_other_frame; /* it takes down one that it did not link */
};

static const struct state in_frame = { NO_SLOT, .frames = 1 };

static void set_slot(struct state *state, int64_t slot)
{
	state->slot = (int16_t)(slot > NO_SLOT && slot <= INT16_MAX ? slot : NO_SLOT);
}

static bool has_return_address(const struct state *state, uint8_t base, int32_t offset)
{
	return base == SP ? state->slot != NO_SLOT && offset == state->slot
			  : base == FP && state->frames == 1 && offset == WORD;
}

static void set_holder(struct state *state, uint8_t number, bool holds)
{
	state->holders = (uint16_t)((state->holders & ~(1U << number)) | (unsigned)holds << number);
}

static bool is_holder(const struct state *state, uint8_t number)
{
	return number < PC && state->holders >> number & 1;
}

static void change_sp(struct state *state, const struct move *move)
{
	if (move->kind == MOVE_SET && move->base == SP && state->slot != NO_SLOT)
		set_slot(state, (int64_t)state->slot - move->offset);
	else if (move->kind == MOVE_SET && move->base == FP && state->frames == 1)
		set_slot(state, (int64_t)WORD - move->offset);
	else
		state->slot = NO_SLOT;
}

static void change_fp(struct trace *trace, struct state *state, const struct move *move)
{
	bool links = move->kind == MOVE_SET && move->base == SP && !move->offset;
	bool unlinks =
		move->kind == MOVE_LOAD && (move->base == SP || move->base == FP) && !move->offset;
	bool restores = unlinks && state->has_pushed_fp;

	state->has_pushed_fp = false;
	if (restores)
		return;
	trace->leaves_other_frame |= unlinks && !state->frames;
	if (links && state->frames < DEEPEST_FRAMES && (state->frames || state->slot == WORD)) {
		state->frames++;
	} else if (unlinks && state->frames && state->frames != UNKNOWN_FRAMES) {
		if (!--state->frames && move->base == SP)
			state->slot = WORD;
	} else {
		state->frames = UNKNOWN_FRAMES;
	}
}

static void apply_move(struct trace *trace, struct state *state, const struct move *move)
{
	if (move->kind == MOVE_STORE) {
		state->has_pushed_fp |=
			move->subject == FP && move->base == SP && move->offset == -WORD;
		if (move->base == SP && is_holder(state, move->subject))
			set_slot(state, move->offset);
		else if (move->base == SP && move->offset == state->slot)
			state->slot = NO_SLOT;
	} else if (move->subject == SP) {
		change_sp(state, move);
	} else if (move->subject == FP) {
		change_fp(trace, state, move);
	} else if (move->subject < PC) {
		set_holder(state, move->subject,
			   move->kind == MOVE_LOAD
				   ? has_return_address(state, move->base, move->offset)
				   : !move->offset && is_holder(state, move->base));
	}
}

static void apply(struct trace *trace, struct state *state, const struct effect *effect)
{
	for (size_t i = 0; i < effect->move_count; i++)
		apply_move(trace, state, &effect->moves[i]);
	state->holders &= effect->goes == GOES_TO_CALLEE ? 0 : (uint16_t)~effect->clobbered;
	/* A callee pops its arguments. Only code with a frame passes any on the stack. */
	if (state->slot < 0 || effect->clobbered >> SP & 1 ||
	    (effect->goes == GOES_TO_CALLEE && state->frames))
		state->slot = NO_SLOT;
	if (effect->clobbered >> FP & 1)
		state->frames = UNKNOWN_FRAMES;
}

/* Keeps what is true on every way to that instruction, and visits it again if that is less. */
static void reach(struct trace *trace, uint64_t offset, struct state state)
{
	if (offset >= trace->code.left || trace->states[offset].is_final)
		return;
	struct state *known = &trace->states[offset];

	if (known->is_reached) {
		state.slot = state.slot == known->slot ? state.slot : NO_SLOT;
		state.holders &= known->holders;
		state.frames = state.frames == known->frames ? state.frames : UNKNOWN_FRAMES;
		if (state.slot == known->slot && state.holders == known->holders &&
		    state.frames == known->frames)
			return;
	}
	*known = state;
	known->is_reached = true;
	vec_push(&trace->pending, (uint32_t)offset);
}

static bool decode(struct cursor code, size_t at, struct effect *effect)
{
	uint8_t bytes[LONGEST_INSTRUCTION] = { 0 };

	if (at >= code.left || !arch.decode_effect)
		return false;
	memcpy(bytes, code.at + at, MIN(code.left - at, sizeof bytes));
	return arch.decode_effect(bytes, effect) && effect->size <= code.left - at;
}

/* A call that never returns may be followed directly by other code. */
static bool has_other_frames(const struct trace *trace, size_t at, const struct state *state)
{
	return trace->states[at].is_reached && trace->states[at].frames != state->frames;
}

/* Builtins have no jump tables, so a computed jump is a tail call. False if it takes too long. */
static bool follow(struct trace *trace, uint64_t start, struct state first)
{
	struct effect effect;

	for (reach(trace, start, first); trace->pending.count;) {
		uint32_t at = trace->pending.items[--trace->pending.count];
		struct state state = trace->states[at];

		if (++trace->visits > MOST_VISITS_PER_BYTE * trace->code.left)
			return false;
		if (!decode(trace->code, at, &effect))
			continue;
		trace->states[at].size = effect.size;
		state.size = 0;
		apply(trace, &state, &effect);
		if (effect.goes == GOES_EITHER_WAY || effect.goes == GOES_TO_TARGET)
			reach(trace, at + (uint64_t)effect.distance, state);
		if (effect.goes <= GOES_EITHER_WAY &&
		    !(effect.goes == GOES_TO_CALLEE &&
		      has_other_frames(trace, at + effect.size, &state)))
			reach(trace, at + effect.size, state);
	}
	return true;
}

/* What the entry does not lead to is entered by an exception or by the deoptimiser, in a frame. */
static bool follow_function(struct trace *trace, struct state first)
{
	memset(trace->states, 0, trace->code.left * sizeof *trace->states);
	if (!follow(trace, 0, first))
		return false;
	bool leaves_other_frame = trace->leaves_other_frame;

	/* Padding and dead code are not reached either, and may lead into code of any kind. */
	for (size_t at = 0; at < trace->code.left; at++)
		trace->states[at].is_final = trace->states[at].is_reached;
	for (size_t at = 0; at < trace->code.left; at += MAX(trace->states[at].size, 1))
		if (!trace->states[at].is_reached && trace->code.at[at] != BREAKPOINT &&
		    !follow(trace, at, in_frame))
			return false;
	trace->leaves_other_frame = leaves_other_frame;
	return true;
}

/* A tail call has the return address on top, however it got there. */
static int64_t slot_before_tail_call(struct cursor code, size_t at)
{
	struct effect effect;
	int64_t slot = 0;

	for (int count = 0; count < LONGEST_TAIL && decode(code, at, &effect); count++) {
		if (effect.goes == GOES_ANYWHERE ||
		    (effect.goes == GOES_TO_TARGET && at + (uint64_t)effect.distance >= code.left))
			return slot;
		/* A loop may be moving the return address there. */
		if ((effect.goes != GOES_ON && effect.goes != GOES_EITHER_WAY) ||
		    effect.distance < 0 || effect.clobbered >> SP & 1)
			break;
		for (const struct move *move = effect.moves;
		     move < effect.moves + effect.move_count; move++)
			if (move->kind == MOVE_SET && move->subject == SP && move->base == SP)
				slot += move->offset;
			else if (move->kind == MOVE_STORE || move->subject == SP)
				return NO_SLOT;
		at += effect.size;
	}
	return NO_SLOT;
}

static struct v8_rule rule_of(const struct state *state, uint32_t offset)
{
	if (state->frames)
		return (struct v8_rule){ offset, .kind = state->frames == UNKNOWN_FRAMES
								 ? V8_RULE_UNKNOWN
								 : V8_RULE_LINKED };
	if (state->slot >= 0)
		return (struct v8_rule){ offset, (uint16_t)state->slot, V8_RULE_ON_STACK };
	if (state->holders)
		return (struct v8_rule){ offset, (uint16_t)__builtin_ctz(state->holders),
					 V8_RULE_IN_REGISTER };
	return (struct v8_rule){ offset, .kind = V8_RULE_LOST };
}

void v8_rules_add(v8_rule_vec *rules, struct v8_rule rule)
{
	while (rules->count && vec_last(rules).offset >= rule.offset)
		rules->count--;
	struct v8_rule last = rules->count ? vec_last(rules) : (struct v8_rule){ 0 };

	if (rule.kind != last.kind || rule.place != last.place)
		vec_push(rules, rule);
}

/* Code that was not reached is linked. */
static void add_states(v8_rule_vec *rules, const struct trace *trace, uint32_t start)
{
	for (uint32_t at = 0; at < trace->code.left; at += MAX(trace->states[at].size, 1))
		v8_rules_add(rules,
			     rule_of(trace->states[at].is_reached ? &trace->states[at] : &in_frame,
				     start + at));
	v8_rules_add(rules, (struct v8_rule){ start + (uint32_t)trace->code.left });
}

void v8_rules_trace_function(v8_rule_vec *rules, struct cursor code, uint16_t pushed)
{
	auto_free struct state *states = xcalloc(code.left + 1, sizeof *states);
	struct trace trace = { code, states };
	bool is_traced =
		arch.decode_effect && follow_function(&trace, (struct state){ (int16_t)pushed });

	/* Then it was jumped to from code that had a frame. */
	if (is_traced && trace.leaves_other_frame)
		is_traced = follow_function(&trace, in_frame);
	for (size_t at = 0; is_traced && at < code.left; at++)
		if (states[at].is_reached && rule_of(&states[at], 0).kind == V8_RULE_LOST)
			set_slot(&states[at], slot_before_tail_call(code, at));
	if (is_traced)
		add_states(rules, &trace, 0);
	else
		v8_rules_add(rules, (struct v8_rule){ .kind = V8_RULE_UNKNOWN });
	vec_free(&trace.pending);
}

void v8_rules_trace_epilogue(v8_rule_vec *rules, struct cursor code, uint32_t offset)
{
	auto_free struct state *states = xcalloc(code.left + 1, sizeof *states);
	struct trace trace = { code, states };

	if (arch.decode_effect && follow(&trace, 0, (struct state){ 0 })) {
		add_states(rules, &trace, offset);
	} else {
		v8_rules_add(rules, (struct v8_rule){ offset, .kind = V8_RULE_UNKNOWN });
		v8_rules_add(rules, (struct v8_rule){ offset + (uint32_t)code.left });
	}
	vec_free(&trace.pending);
}

size_t v8_size_to_first_call(struct cursor code)
{
	struct effect effect;

	for (size_t at = 0; decode(code, at, &effect); at += effect.size)
		if (effect.goes == GOES_TO_CALLEE)
			return at + effect.size;
	return 0;
}

struct v8_rule v8_rule_at(const v8_rule_vec *rules, uint64_t offset)
{
	size_t low = 0;

	for (size_t count = rules->count, half; count > 1; count -= half) {
		half = count / 2;
		low += rules->items[low + half].offset <= offset ? half : 0;
	}
	return rules->count && rules->items[low].offset <= offset ? rules->items[low]
								  : (struct v8_rule){ 0 };
}

static enum vm_caller leave_frameless(struct v8_rule rule, const struct vm_frame *frame,
				      struct registers *caller)
{
	const struct registers *registers = &frame->registers;
	uint64_t pc, sp = registers->values[SP];

	if (!register_is_known(registers, SP) || !register_is_known(registers, FP))
		return CALLER_UNKNOWN;
	if (rule.kind == V8_RULE_IN_REGISTER) {
		if (!register_is_known(registers, rule.place))
			return CALLER_UNKNOWN;
		pc = registers->values[rule.place];
	} else {
		if (!stack_read(&frame->copy, sp + rule.place, WORD, &pc))
			return CALLER_BEYOND_COPY;
		sp += rule.place + WORD;
	}
	/* The stack pointer may be off by the arguments. A caller that passes any has a frame. */
	caller->known = 0;
	register_set(caller, PC, pc);
	register_set(caller, FP, registers->values[FP]);
	register_set(caller, SP, sp);
	return CALLER_IN_REGISTERS;
}

void v8_rule_apply(struct v8_rule rule, const struct vm_frame *frame, struct vm_step *step)
{
	switch (rule.kind) {
	case V8_RULE_LINKED:
		step->caller = CALLER_BY_LINK;
		break;
	case V8_RULE_ON_STACK:
	case V8_RULE_IN_REGISTER:
		step->caller = leave_frameless(rule, frame, &step->registers);
		break;
	case V8_RULE_LOST:
		/* Its frame pointer is all that is known about the caller. */
		vm_step_add(step, (struct script_frame){ NULL });
		step->caller = CALLER_BY_LINK;
		break;
	default:
		step->caller = CALLER_UNKNOWN;
	}
}
