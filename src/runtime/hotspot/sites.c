#include "runtime/hotspot/sites.h"

#include "base/i18n.h"
#include "runtime/hotspot/blob_copy.h"
#include "runtime/hotspot/blobs.h"
#include "runtime/hotspot/frame_rule.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/next_scope.h"
#include "runtime/hotspot/scopes.h"
#include "runtime/hotspot/stubs.h"
#include "runtime/hotspot/unloading.h"

enum {
	SITE_OVERHEAD = 48, /* its slots, and malloc's header */
	MOST_SCOPES = 256,
	SITES_OF_HOT_METHOD = 2,
};

struct site {
	struct frame_rule rule;
	bool is_impossible; /* as a return address, or where a virtual thread's frames go on in the
			       heap */
	bool is_whole;      /* the frame is */
	size_t count;
	struct script_frame frames[];
};

static bool follows_call(struct jvm *jvm, const struct blob *blob, uint64_t address)
{
	uint8_t code[CALL_WINDOW];

	return blob_read(jvm, blob, address - sizeof code, code, sizeof code) &&
	       arch.call_before(code, &(int64_t){ 0 }) != CALL_NONE;
}

/* Returns whether the method is proven. */
static bool add_method(struct jvm *jvm, struct vm_step *frames, const struct blob *blob,
		       struct scope scope, uint64_t time)
{
	const struct method *method = methods_find(jvm, scope.method, time);
	struct script_frame frame = { .tier = blob->tier,
				      .flags = scope.outer ? SCRIPT_INLINED : 0 };

	if (method) {
		frame.function = method->function;
		frame.line =
			scope.index < method->code_size ? method_line(jvm, method, scope.index) : 0;
	}
	vm_step_add(frames, frame);
	return method;
}

/* Code that has no scope, such as a prologue, counts for the compiled method with no line. */
static bool add_methods(struct jvm *jvm, struct vm_step *frames, const struct blob *blob,
			uint32_t innermost, uint64_t time)
{
	struct scope scope = { innermost };
	bool is_proven = true;

	if (!innermost)
		return add_method(jvm, frames, blob, (struct scope){ 0, blob->method, UINT32_MAX },
				  time);
	for (size_t depth = 0; scope.outer && depth < MOST_SCOPES; depth++) {
		scope = scopes_read(jvm, blob, scope.outer);
		is_proven &= add_method(jvm, frames, blob, scope, time);
	}
	return is_proven;
}

/*
 * A descriptor describes the code that ends at it. A thread that has stopped at a poll has the
 * poll's own address as its return address.
 */
static bool analyse(struct jvm *jvm, struct blob *blob, const struct vm_frame *frame,
		    struct site *site, struct vm_step *frames)
{
	uint64_t pc = frame->registers.values[RIP];
	struct pc_descriptor descriptor = scopes_find_descriptor(jvm, blob, pc + !frame->is_return);
	struct frame_rule whole = frame_rule_by_size(blob);
	bool is_described = frame->is_return && descriptor.address == pc && descriptor.scope;

	site->is_impossible = frame->is_return && !is_described && !follows_call(jvm, blob, pc);
	if (is_described && scopes_read(jvm, blob, descriptor.scope).has_values)
		site->rule = whole;
	else if (!site->is_impossible)
		site->rule = frame_rule_trace(jvm, blob, pc, frame->is_return);
	site->is_whole = frame_rule_is_whole(&site->rule, blob);
	if (site->is_impossible)
		return true;
	if (!blob_is_method(blob) || blob_has_call_stub_at(blob, pc - frame->is_return)) {
		const struct script_function *name =
			blob_is_method(blob) ? jvm_function(jvm, "stub to the interpreter", "")
					     : stubs_name(jvm, blob, pc - frame->is_return);

		vm_step_add(frames, (struct script_frame){ name, .flags = SCRIPT_STUB });
		return true;
	}
	bool is_outside_frame = !frame->is_return && site->rule.sp.base == RSP &&
				site->rule.sp.offsets[0] < whole.sp.offsets[0];

	if (is_outside_frame || pc < blob->frame_complete)
		return add_methods(jvm, frames, blob, 0, frame->time);
	if (is_described || blob->kind != BLOB_METHOD || jvm->describes_all_code)
		return add_methods(jvm, frames, blob, descriptor.scope, frame->time);
	bool is_proven = add_methods(jvm, frames, blob, next_scope(jvm, blob, pc, descriptor.scope),
				     frame->time);

	if (frames->count > 1)
		jvm->base.caveat = N_(
			"In %s (%d), the split of a compiled method's time among its inlined methods is approximate. For exact figures, start Java with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.");
	return is_proven;
}

static uint64_t key_of(const struct vm_frame *frame)
{
	return frame->registers.values[RIP] << 1 | frame->is_return;
}

/* Puts the site's frames in the step. It is cached if all of it is certain. */
static struct site describe(struct jvm *jvm, struct blob *blob, const struct vm_frame *frame,
			    struct vm_step *step)
{
	const struct site *known = u64map_get_pointer(&blob->sites, key_of(frame));
	uint32_t epoch = jvm->epoch.number;
	struct site site = { 0 };

	if (known) {
		step->count = known->count;
		memcpy(step->frames, known->frames, known->count * sizeof *known->frames);
		return *known;
	}
	bool is_in_job = jvm->memory->cache;

	if (!is_in_job && !blob->copy) {
		jvm->memory->deferred = true;
		return site;
	}
	if (is_in_job && blob->kind == BLOB_METHOD && blob->sites.count >= SITES_OF_HOT_METHOD &&
	    blob->lifetime.epoch == epoch)
		blob_copy_take(jvm, blob);
	bool is_proven = analyse(jvm, blob, frame, &site, step);

	if (jvm->memory->failed || jvm->epoch.number != epoch ||
	    (is_in_job && !unloading_confirm(jvm))) {
		step->count = 0;
		return (struct site){ 0 };
	}
	/* Only a blob that is known to be in use cannot have been freed meanwhile. */
	if (!is_proven || blob->lifetime.epoch != epoch)
		return site;
	size_t size = sizeof site + step->count * sizeof *site.frames;
	struct site *kept = memcpy(xmalloc(size), &site, sizeof site);

	kept->count = step->count;
	memcpy(kept->frames, step->frames, step->count * sizeof *step->frames);
	u64map_set_pointer(&blob->sites, key_of(frame), kept);
	jvm->base.bytes += size + SITE_OVERHEAD;
	return site;
}

/* A frame whose code has been thrown away returns to a handler, and keeps its real address. */
static bool find_original_pc(const struct blob *blob, struct vm_frame *frame)
{
	uint64_t *pc = &frame->registers.values[RIP];

	if (!frame->is_return || (*pc != blob->deopt_returns[0] && *pc != blob->deopt_returns[1]))
		return true;
	return register_is_known(&frame->registers, RSP) &&
	       stack_read(&frame->copy, frame->registers.values[RSP] + blob->original_pc_offset,
			  WORD, pc) &&
	       *pc > blob->code && *pc <= blob->code_end;
}

static void name_as_unknown(struct vm_step *step)
{
	step->count = 0;
	vm_step_add(step, (struct script_frame){ 0 });
}

void sites_step(struct jvm *jvm, const struct vm_frame *sampled, struct vm_step *step)
{
	uint64_t address = sampled->registers.values[RIP] - sampled->is_return;
	struct blob *blob = blobs_find(jvm, address, sampled->time);
	struct vm_frame frame = *sampled;

	step->caller = CALLER_UNKNOWN;
	/* One that is only unproven has nearly always been there, so its rule is worth trying. */
	if (!blob || (blob->replaces_another && !lifetime_holds(&blob->lifetime, frame.time)) ||
	    !find_original_pc(blob, &frame)) {
		name_as_unknown(step);
		return;
	}
	struct site site = describe(jvm, blob, &frame, step);

	if (!site.is_impossible && (!step->count || !lifetime_holds(&blob->lifetime, frame.time)))
		name_as_unknown(step);
	frame_rule_apply(jvm, &site.rule, &frame, step);
	if (frame.registers.values[RIP] == jvm->call_stub_return ||
	    (site.is_whole && jvm->links_frames && blob_is_method(blob) &&
	     step->caller != CALLER_IN_REGISTERS))
		step->caller = CALLER_BY_LINK;
	else if (step->caller == CALLER_IN_REGISTERS && blob->kind != BLOB_STUBS &&
		 !jvm_heap_of(jvm, step->registers.values[RIP]))
		step->caller = CALLER_UNKNOWN; /* only stubs are called from C++ */
}

bool sites_is_return_address(struct jvm *jvm, uint64_t address, uint64_t time)
{
	struct vm_frame frame = { .is_return = true, .time = time };
	struct vm_step step;

	if (jvm_interprets_at(jvm, address))
		return true;
	struct blob *blob = jvm_heap_of(jvm, address) ? blobs_find(jvm, address - 1, time) : NULL;

	register_set(&frame.registers, RIP, address);
	step.count = 0;
	return blob && describe(jvm, blob, &frame, &step).rule.pc.is_known;
}
