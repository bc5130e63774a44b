#include "runtime/hotspot/frame_rule.h"

#include "base/number.h"
#include "runtime/hotspot/blob_copy.h"
#include "runtime/hotspot/scopes.h"

enum {
	/* A method undoes its pushes well within so many instructions. */
	MOST_METHOD_STEPS = 64,
	MOST_STUB_STEPS = 8192,
	MOST_STORES = 8,
	MOST_BRANCHES = 32,
	LARGEST_OFFSET = 1 << 24,

	/* It stands for the stack pointer after that has been aligned or otherwise lost. */
	MOVED_SP = RIP + 1,
	/* rax, rdx, rcx, rsi, rdi and r8 to r11 */
	CLOBBERED_BY_CALLS = 0xf37,
};

enum {
	SEEN = 1,
	SEEN_WITH_SAME_SP,
};

/* One way onwards, with the values as they are at its present instruction. */
struct path {
	uint64_t at;
	struct term registers[RIP + 1];
	struct store {
		struct term address, value;
	} stores[MOST_STORES];
};

struct tracer {
	struct jvm *jvm;
	const struct blob *blob;
	bool is_return;
	struct path path;
	struct u64map seen;
	struct pc_descriptor next_descriptor;
	uint64_t descriptor_sought_at;
	struct frame_rule rule;
	struct frame_rule fallback; /* if no path finds a certain one */
	size_t branch_count;
	struct path branches[MOST_BRANCHES]; /* that have not been taken yet */
};

static struct term plus(struct term term, int64_t offset)
{
	int64_t sum = term.offset + offset;

	if (!offset)
		return term;
	if (term.kind != TERM_SUM || sum > LARGEST_OFFSET || sum < -LARGEST_OFFSET)
		return (struct term){ 0 };
	return (struct term){ TERM_SUM, term.base, (int32_t)sum };
}

static bool terms_equal(struct term a, struct term b)
{
	return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

static bool sp_is_unchanged(const struct path *path)
{
	return terms_equal(path->registers[RSP], (struct term){ TERM_SUM, RSP });
}

static struct term load(const struct path *path, struct term address)
{
	if (address.kind != TERM_SUM)
		return (struct term){ 0 };
	for (size_t i = 0; i < MOST_STORES; i++)
		if (terms_equal(path->stores[i].address, address))
			return path->stores[i].value;
	address.kind = TERM_LOADED;
	return address;
}

/* The caller's frame pointer is in rbp, and its return address on the stack or in rax. */
static bool may_be_callers(struct term value)
{
	return (value.kind == TERM_LOADED && value.base == RSP) ||
	       (value.kind == TERM_SUM && !value.offset &&
		(value.base == RBP || value.base == RAX));
}

static void store(struct path *path, struct term address, struct term value)
{
	bool is_on_stack = address.base == RSP || address.base == MOVED_SP;

	for (size_t i = 0; i < MOST_STORES && address.kind == TERM_SUM && is_on_stack; i++) {
		struct store *slot = &path->stores[i];

		if (slot->address.kind ? terms_equal(slot->address, address)
				       : may_be_callers(value)) {
			*slot = (struct store){ address, value };
			return;
		}
	}
}

static void apply(struct path *path, const struct effect *effect)
{
	struct term *registers = path->registers;
	uint64_t clobbered =
		effect->clobbered | (effect->goes == GOES_TO_CALLEE ? CLOBBERED_BY_CALLS : 0);

	for (size_t i = 0; i < effect->move_count; i++) {
		const struct move *move = &effect->moves[i];
		struct term address = plus(registers[move->base], move->offset);

		if (move->kind != MOVE_STORE)
			registers[move->subject] =
				move->kind == MOVE_LOAD ? load(path, address) : address;
		else if (move->subject != NO_REGISTER)
			store(path, address, registers[move->subject]);
	}
	for (; clobbered; clobbered &= clobbered - 1)
		registers[__builtin_ctzll(clobbered)] = (struct term){ 0 };
	if (registers[RSP].kind != TERM_SUM)
		registers[RSP] = (struct term){ TERM_SUM, MOVED_SP };
}

static struct frame_rule rule_for_size(const struct path *path, uint32_t size)
{
	struct term sp = plus(path->registers[RSP], size);

	return (struct frame_rule){ load(path, plus(sp, -8)), sp,
				    size > WORD ? load(path, plus(sp, -16))
						: path->registers[RBP] };
}

static struct path path_from(uint64_t address)
{
	struct path path = { address };

	for (unsigned number = 0; number < RIP; number++)
		path.registers[number] = (struct term){ TERM_SUM, (uint8_t)number };
	return path;
}

struct frame_rule frame_rule_by_size(const struct blob *blob)
{
	struct path path = path_from(0);

	return blob->frame_size ? rule_for_size(&path, blob->frame_size) : (struct frame_rule){ 0 };
}

bool frame_rule_is_whole(const struct frame_rule *rule, const struct blob *blob)
{
	struct term sp = { TERM_SUM, RSP, (int32_t)blob->frame_size };

	return blob->frame_size && terms_equal(rule->sp, sp) && rule->fp.kind == TERM_LOADED;
}

static bool is_at_safepoint(struct tracer *tracer)
{
	struct pc_descriptor *next = &tracer->next_descriptor;
	uint64_t at = tracer->path.at;

	if (at < tracer->descriptor_sought_at || (next->address && at > next->address)) {
		*next = scopes_find_descriptor(tracer->jvm, tracer->blob, at);
		tracer->descriptor_sought_at = at;
	}
	return next->address == at && next->scope &&
	       scopes_read(tracer->jvm, tracer->blob, next->scope).has_values;
}

/*
 * The interpreter takes its caller's stack pointer from r13. Compiled code that is called by the
 * interpreter has no use for it, and any that lies further out will do.
 */
static struct frame_rule rule_for_adapter(const struct path *path)
{
	struct frame_rule rule = rule_for_size(path, WORD);

	rule.sp = path->registers[R13];
	if (rule.sp.kind != TERM_SUM || path->registers[RSP].base == MOVED_SP)
		rule.sp = (struct term){ TERM_SUM, RSP, WORD };
	return rule;
}

/* A stub that passes an exception on pops the return address, and jumps to the caller's handler. */
static struct frame_rule rule_for_throw(const struct path *path)
{
	struct frame_rule rule = rule_for_size(path, 0);

	return rule.sp.base == RSP && terms_equal(path->registers[RDX], rule.pc)
		       ? rule
		       : (struct frame_rule){ 0 };
}

/* In a method it goes through a table of cases. Elsewhere it leaves the blob. */
static void note_computed_jump(struct tracer *tracer)
{
	const struct path *path = &tracer->path;
	const struct blob *blob = tracer->blob;

	if (blob->kind == BLOB_METHOD)
		tracer->rule = rule_for_size(path, blob->frame_size);
	else if (blob->kind == BLOB_ADAPTERS)
		tracer->rule = rule_for_adapter(path);
	else if (blob->kind == BLOB_DISPATCH || blob->kind == BLOB_NATIVE_METHOD)
		tracer->fallback = rule_for_size(path, WORD);
	else if (!blob->frame_size)
		tracer->fallback = rule_for_throw(path);
}

/* A stub that has a frame may keep it for the stub that it jumps to. All else makes a tail call. */
static void note_jump_out(struct tracer *tracer)
{
	const struct blob *blob = tracer->blob;

	if (blob->kind < BLOB_DEOPTIMISER)
		tracer->rule = rule_for_size(&tracer->path, WORD);
	else if (!blob->frame_size)
		tracer->fallback = rule_for_size(&tracer->path, WORD);
}

static bool leaves_frame(const struct effect *effect)
{
	return effect->move_count && effect->moves[0].kind == MOVE_SET &&
	       effect->moves[0].subject == RSP && effect->moves[0].base == RBP;
}

/* Moves the path over one instruction. Returns false where it ends, with or without a rule. */
static bool advance(struct tracer *tracer)
{
	const struct blob *blob = tracer->blob;
	struct path *path = &tracer->path;
	uint8_t code[LONGEST_INSTRUCTION] = { 0 };
	struct effect effect;

	if (path->at >= blob->code_end || u64map_get(&tracer->seen, path->at) ||
	    !blob_read(tracer->jvm, blob, path->at, code,
		       MIN(sizeof code, blob->code_end - path->at)) ||
	    !arch.decode_effect(code, &effect))
		return false;
	u64map_set(&tracer->seen, path->at, sp_is_unchanged(path) ? SEEN_WITH_SAME_SP : SEEN);
	uint64_t target = path->at + (uint64_t)effect.distance;
	bool stays = target >= blob->code && target < blob->code_end;

	if (effect.goes == GOES_ANYWHERE || effect.goes == GOES_THROUGH_GOT) {
		note_computed_jump(tracer);
		return false;
	}
	if (effect.goes == GOES_TO_TARGET && !stays) {
		note_jump_out(tracer);
		return false;
	}
	if (effect.goes == GOES_TO_CALLER) {
		tracer->rule = rule_for_size(path, WORD);
		return false;
	}
	/* A stub that saves all registers around a call restores the frame pointer that it has. */
	if (tracer->is_return && leaves_frame(&effect) && path->registers[RBP].kind == TERM_LOADED)
		path->registers[RBP] = (struct term){ TERM_SUM, RBP };
	apply(path, &effect);
	if (effect.goes == GOES_EITHER_WAY && stays && tracer->branch_count < MOST_BRANCHES) {
		tracer->branches[tracer->branch_count] = *path;
		tracer->branches[tracer->branch_count++].at = target;
	}
	path->at = effect.goes == GOES_TO_TARGET ? target : path->at + effect.size;
	return effect.goes != GOES_NOWHERE;
}

static bool is_marked_whole(const struct blob *blob, uint64_t address)
{
	uint64_t at = address - blob->code;

	return blob->whole_at && blob->whole_at[at / CHAR_BIT] >> at % CHAR_BIT & 1;
}

/* Later traces then end as soon as they meet this one. */
static void mark_as_whole(struct jvm *jvm, struct blob *blob, const struct u64map *seen)
{
	size_t size = (blob->code_end - blob->code) / CHAR_BIT + 1;

	if (!blob->whole_at) {
		blob->whole_at = xcalloc(size, 1);
		jvm->base.bytes += size;
	}
	u64map_foreach(slot, seen) {
		uint64_t at = slot->key - blob->code;

		blob->whole_at[at / CHAR_BIT] |= (slot->value == SEEN_WITH_SAME_SP)
						 << at % CHAR_BIT;
	}
}

static bool has_whole_frame(struct tracer *tracer)
{
	const struct blob *blob = tracer->blob;
	uint64_t at = tracer->path.at;

	return blob->kind == BLOB_METHOD && at < blob->code_end &&
	       (at == blob->frame_complete || at >= blob->handlers || is_marked_whole(blob, at) ||
		is_at_safepoint(tracer));
}

static void follow_paths(struct tracer *tracer)
{
	const struct blob *blob = tracer->blob;
	size_t most = blob->kind == BLOB_METHOD ? MOST_METHOD_STEPS : MOST_STUB_STEPS;
	bool sp_has_moved = false;

	for (size_t steps = 0; !tracer->jvm->memory->failed; steps++) {
		sp_has_moved |= !sp_is_unchanged(&tracer->path);
		if (has_whole_frame(tracer))
			tracer->rule = rule_for_size(&tracer->path, blob->frame_size);
		else if (steps < (sp_has_moved ? MOST_STUB_STEPS : most) && advance(tracer))
			continue;
		if (tracer->rule.pc.kind)
			return;
		if (!tracer->branch_count)
			break;
		tracer->path = tracer->branches[--tracer->branch_count];
	}
	if (blob->kind == BLOB_METHOD && !sp_has_moved)
		tracer->fallback = frame_rule_by_size(blob);
	tracer->rule = tracer->fallback;
}

static bool is_usable(struct term term)
{
	return term.kind && term.base != MOVED_SP;
}

struct frame_rule frame_rule_trace(struct jvm *jvm, struct blob *blob, uint64_t address,
				   bool is_return)
{
	auto_free struct tracer *tracer = xmalloc(sizeof *tracer);

	memset(tracer, 0, offsetof(struct tracer, branches));
	tracer->jvm = jvm;
	tracer->blob = blob;
	tracer->is_return = is_return;
	tracer->path = path_from(address);
	tracer->descriptor_sought_at = UINT64_MAX;
	if (arch.decode_effect)
		follow_paths(tracer);
	struct frame_rule rule = tracer->rule;

	if (blob->copy && !jvm->memory->failed && frame_rule_is_whole(&rule, blob))
		mark_as_whole(jvm, blob, &tracer->seen);
	u64map_deinit(&tracer->seen);
	/* Once the deoptimiser has linked a frame of its own, those outside are half written. */
	if (blob->kind == BLOB_DEOPTIMISER && (rule.sp.base == RBP || !is_return))
		return (struct frame_rule){ 0 };
	if (is_usable(rule.pc) && is_usable(rule.sp) && is_usable(rule.fp))
		return rule;
	return is_return ? frame_rule_by_size(blob) : (struct frame_rule){ 0 };
}

static enum vm_caller evaluate(struct term term, const struct vm_frame *frame, uint64_t *value)
{
	if (!term.kind || !register_is_known(&frame->registers, term.base))
		return CALLER_UNKNOWN;
	uint64_t address = frame->registers.values[term.base] + (uint64_t)term.offset;

	*value = address;
	if (term.kind == TERM_SUM || stack_read(&frame->copy, address, WORD, value))
		return CALLER_IN_REGISTERS;
	return address - frame->copy.start < MIB ? CALLER_BEYOND_COPY : CALLER_UNKNOWN;
}

void frame_rule_apply(const struct frame_rule *rule, const struct vm_frame *frame,
		      struct vm_step *step)
{
	uint64_t pc, sp, fp;

	if ((step->caller = evaluate(rule->pc, frame, &pc)) == CALLER_IN_REGISTERS &&
	    (step->caller = evaluate(rule->sp, frame, &sp)) == CALLER_IN_REGISTERS &&
	    (step->caller = evaluate(rule->fp, frame, &fp)) == CALLER_IN_REGISTERS)
		jvm_step_to(step, pc, sp, fp);
}
