#include "runtime/hotspot/frame_rule.h"

#include "runtime/hotspot/blob_copy.h"
#include "runtime/hotspot/path.h"
#include "runtime/hotspot/scopes.h"

#include <limits.h>

enum {
	/* A method undoes its pushes well within so many instructions. */
	MOST_METHOD_STEPS = 64,
	MOST_STUB_STEPS = 8192,
	MOST_BRANCHES = 32,
};

enum {
	SEEN = 1,
	SEEN_WITH_SAME_SP,
};

struct tracer {
	struct jvm *jvm;
	const struct blob *blob;
	struct jvm_path path;
	struct u64map seen; /* the instructions, by address */
	struct pc_descriptor next_descriptor;
	uint64_t descriptor_sought_at;
	struct frame_rule rule;
	struct frame_rule fallback; /* if no path finds a certain one */
	size_t branch_count;
	struct jvm_path branches[MOST_BRANCHES]; /* that have not been taken yet */
};

/* A frame ends with the caller's frame pointer and the return address. */
static struct frame_rule rule_for_size(const struct jvm_path *path, uint32_t size)
{
	struct term sp = term_plus(path->registers[RSP], size);

	return (struct frame_rule){ jvm_path_load(path, term_plus(sp, -8)), sp,
				    size > WORD ? jvm_path_load(path, term_plus(sp, -16))
						: path->registers[RBP] };
}

struct frame_rule frame_rule_by_size(const struct blob *blob)
{
	struct term sp = term_plus(term_of_register(RSP), blob->frame_size);

	if (!blob->frame_size)
		return (struct frame_rule){ 0 };
	return (struct frame_rule){ term_load(term_plus(sp, -8)), sp,
				    blob->frame_size > WORD ? term_load(term_plus(sp, -16))
							    : term_of_register(RBP) };
}

bool frame_rule_is_whole(const struct frame_rule *rule, const struct blob *blob)
{
	struct frame_rule whole = frame_rule_by_size(blob);

	return terms_equal(&rule->sp, &whole.sp) && terms_equal(&rule->fp, &whole.fp);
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

/* The interpreter takes its caller's stack pointer from r13. */
static struct frame_rule rule_for_adapter(const struct jvm_path *path)
{
	struct frame_rule rule = rule_for_size(path, WORD);

	rule.sp = path->registers[R13];
	return rule;
}

static struct frame_rule rule_for_popped_address(const struct jvm_path *path)
{
	return (struct frame_rule){ jvm_path_load(path, path->popped_from),
				    term_plus(path->popped_from, WORD), path->registers[RBP] };
}

/*
 * In a method it goes through a table of cases. Code that passes an exception on pops the return
 * address into rdx, and jumps to the caller's handler. An intrinsic pops it and jumps there.
 */
static void note_computed_jump(struct tracer *tracer)
{
	const struct jvm_path *path = &tracer->path;
	const struct blob *blob = tracer->blob;

	if (blob->kind == BLOB_METHOD)
		tracer->rule = rule_for_size(path, blob->frame_size);
	else if (blob->kind == BLOB_ADAPTERS)
		tracer->rule = rule_for_adapter(path);
	else if (blob->kind == BLOB_INTERPRETER && path->has_popped_rdx)
		tracer->rule = (struct frame_rule){ path->registers[RDX], path->registers[RSP],
						    path->registers[RBP] };
	else if (blob->kind == BLOB_INTERPRETER)
		tracer->rule = rule_for_popped_address(path);
	else if (blob->kind == BLOB_DISPATCH || blob->kind == BLOB_NATIVE_METHOD)
		tracer->fallback = rule_for_size(path, WORD);
	else if (path->popped == RDX)
		tracer->fallback = rule_for_popped_address(path);
}

/* A stub that has a frame may keep it for the stub that it jumps to. All else makes a tail call. */
static void note_jump_out(struct tracer *tracer)
{
	const struct blob *blob = tracer->blob;

	if (blob->kind != BLOB_DEOPTIMISER && blob->kind != BLOB_STUBS)
		tracer->rule = rule_for_size(&tracer->path, WORD);
	else if (!blob->frame_size)
		tracer->fallback = rule_for_size(&tracer->path, WORD);
}

/* Moves the path over one instruction. Returns false where it ends, with or without a rule. */
static bool advance(struct tracer *tracer)
{
	const struct blob *blob = tracer->blob;
	struct jvm_path *path = &tracer->path;
	struct effect effect;

	if (u64map_get(&tracer->seen, path->at) ||
	    !blob_decode(tracer->jvm, blob, path->at, &effect))
		return false;
	u64map_set(&tracer->seen, path->at, jvm_path_has_same_sp(path) ? SEEN_WITH_SAME_SP : SEEN);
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
	jvm_path_apply(path, &effect);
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

/* The descriptor of a method's last call may lie at the first of its stubs, which have no frame. */
static bool has_whole_frame(struct tracer *tracer)
{
	const struct blob *blob = tracer->blob;
	uint64_t at = tracer->path.at;

	return blob->kind == BLOB_METHOD && at < blob->code_end &&
	       !blob_has_call_stub_at(blob, at) &&
	       (at == blob->frame_complete || at >= blob->handlers || is_marked_whole(blob, at) ||
		is_at_safepoint(tracer));
}

static void follow_paths(struct tracer *tracer)
{
	const struct blob *blob = tracer->blob;
	size_t most = blob->kind == BLOB_METHOD ? MOST_METHOD_STEPS : MOST_STUB_STEPS;
	bool sp_has_moved = false;

	for (size_t steps = 0; !tracer->jvm->memory->failed; steps++) {
		sp_has_moved |= !jvm_path_has_same_sp(&tracer->path);
		if (has_whole_frame(tracer))
			tracer->rule = rule_for_size(&tracer->path, blob->frame_size);
		else if (steps < (sp_has_moved ? MOST_STUB_STEPS : most) && advance(tracer))
			continue;
		if (tracer->rule.pc.is_known)
			return;
		if (!tracer->branch_count)
			break;
		tracer->path = tracer->branches[--tracer->branch_count];
	}
	if (blob->kind == BLOB_METHOD && !sp_has_moved)
		tracer->fallback = frame_rule_by_size(blob);
	tracer->rule = tracer->fallback;
}

/* Of a frame that has made a call, only two registers are known. */
static bool is_usable(const struct term *term, bool is_return)
{
	return term->is_known &&
	       (is_return ? term->base == RSP || term->base == RBP : term->base != MOVED_SP);
}

struct frame_rule frame_rule_trace(struct jvm *jvm, struct blob *blob, uint64_t address,
				   bool is_return)
{
	auto_free struct tracer *tracer = xmalloc(sizeof *tracer);

	memset(tracer, 0, offsetof(struct tracer, branches));
	tracer->jvm = jvm;
	tracer->blob = blob;
	tracer->descriptor_sought_at = UINT64_MAX;
	jvm_path_begin(&tracer->path, address);
	if (arch.decode_effect)
		follow_paths(tracer);
	struct frame_rule rule = tracer->rule;

	if (blob->copy && !jvm->memory->failed && frame_rule_is_whole(&rule, blob))
		mark_as_whole(jvm, blob, &tracer->seen);
	u64map_deinit(&tracer->seen);
	/* Once the deoptimiser has linked a frame of its own, those outside are half written. */
	if (blob->kind == BLOB_DEOPTIMISER && (rule.sp.base == RBP || !is_return))
		return (struct frame_rule){ 0 };
	if (is_usable(&rule.pc, is_return) && is_usable(&rule.fp, is_return) &&
	    (is_usable(&rule.sp, is_return) || blob->kind == BLOB_ADAPTERS))
		return rule;
	return is_return ? frame_rule_by_size(blob) : (struct frame_rule){ 0 };
}

void frame_rule_apply(const struct jvm *jvm, const struct frame_rule *rule,
		      const struct vm_frame *frame, struct vm_step *step)
{
	uint64_t pc, fp, sp, own_sp = frame->registers.values[RSP];

	if ((step->caller = term_evaluate(&rule->pc, frame, &pc)) != CALLER_IN_REGISTERS ||
	    (step->caller = term_evaluate(&rule->fp, frame, &fp)) != CALLER_IN_REGISTERS)
		return;
	step->caller = term_evaluate(&rule->sp, frame, &sp);
	/* An adapter from the interpreter may have put something else in r13. */
	if (jvm_goes_by_link_at(jvm, pc) &&
	    (step->caller != CALLER_IN_REGISTERS || sp <= own_sp || sp > fp))
		jvm_step_to(step, pc, own_sp + WORD, fp);
	else if (step->caller == CALLER_IN_REGISTERS)
		jvm_step_to(step, pc, sp, fp);
}
