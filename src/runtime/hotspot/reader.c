#include "runtime/hotspot/reader.h"

#include "runtime/hotspot/blobs.h"
#include "runtime/hotspot/interpreter.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/sites.h"
#include "runtime/hotspot/stubs.h"
#include "runtime/hotspot/unloading.h"

#define LINK_FLAG_SYMBOL "PreserveFramePointer"
#define DEBUG_FLAG_SYMBOL "DebugNonSafepoints"

static void forget(struct vm_reader *reader)
{
	struct jvm *jvm = (struct jvm *)reader;

	blobs_forget(jvm);
	methods_forget(jvm);
	u64map_foreach(slot, &jvm->functions)
		free(slot->pointer);
	u64map_deinit(&jvm->functions);
	reader->bytes = 0;
}

static void close_jvm(struct vm_reader *reader)
{
	struct jvm *jvm = (struct jvm *)reader;

	forget(reader);
	vec_free(&jvm->heaps);
	vec_free(&jvm->codelets);
	vec_free(&jvm->stubs);
	free(jvm->interpreter);
	free(jvm);
}

static bool has_flag(struct jvm *jvm, const char *name)
{
	uint64_t address = vm_symbol(jvm->base.target, name);

	return address && memory_u8(jvm->memory, address);
}

/* A JVM has generated all of its interpreter by the time that it starts its second Java thread. */
static bool read_jvm(struct jvm *jvm, struct error *error)
{
	struct vm_target *target = jvm->base.target;

	if (!jvm_layout_read(&jvm->layout, target, error) ||
	    memory_u32(jvm->memory, jvm->layout.thread_count_at) < 2)
		return false;
	memory_refresh(jvm->memory);
	unloading_find_counters(jvm);
	jvm->stub_list_at = vm_symbol(target, STUB_LIST_SYMBOL);
	jvm->links_frames = has_flag(jvm, LINK_FLAG_SYMBOL);
	jvm->describes_all_code = has_flag(jvm, DEBUG_FLAG_SYMBOL);
	jvm->call_stub_return = memory_u64(jvm->memory, jvm->layout.call_stub_return_at);
	return blobs_find_heaps(jvm) && unloading_observe(jvm) && interpreter_read(jvm);
}

static struct vm_reader *open_jvm(struct vm_target *target, struct error *error)
{
	struct jvm *jvm = xcalloc(1, sizeof *jvm);

	jvm->base.target = target;
	jvm->memory = &target->memory;
	jvm->interpreter = script_function_create("Interpreter", "");
	if (read_jvm(jvm, error))
		return &jvm->base;
	close_jvm(&jvm->base);
	return NULL;
}

static void step_once(struct jvm *jvm, const struct vm_frame *frame, struct vm_step *step)
{
	step->count = 0;
	if (jvm_interprets_at(jvm, frame->registers.values[RIP]))
		interpreter_step(jvm, frame, step);
	else
		sites_step(jvm, frame, step);
}

static void step_frame(struct vm_reader *reader, const struct vm_frame *frame, struct vm_step *step)
{
	struct jvm *jvm = (struct jvm *)reader;

	if (!jvm_heap_of(jvm, frame->registers.values[RIP]))
		return;
	step->replaces_native = true;
	if (!epoch_covers(&jvm->epoch, frame->time) && !unloading_observe(jvm)) {
		vm_step_add(step, (struct script_frame){ 0 });
		step->caller = CALLER_UNKNOWN;
		return;
	}
	uint32_t epoch = jvm->epoch.number;

	step_once(jvm, frame, step);
	if (jvm->epoch.number != epoch)
		step_once(jvm, frame, step);
}

const struct vm_reader_ops hotspot_reader = {
	.symbols = (const char *const[]){ "gHotSpotVM", MARKINGS_SYMBOL, SWEEPS_SYMBOL,
					  UNLOADINGS_SYMBOL, REDEFINITIONS_SYMBOL,
					  HAS_REDEFINED_SYMBOL, NEWEST_METHODS_SYMBOL,
					  STUB_LIST_SYMBOL, LINK_FLAG_SYMBOL, DEBUG_FLAG_SYMBOL,
					  NULL },
	.tier_names = { [TIER_INTERPRETED] = "interpreter",
			[TIER_BASELINE] = "C1",
			[TIER_OPTIMISED] = "C2",
			[TIER_WRAPPER] = "JNI" },
	.open = open_jvm,
	.step = step_frame,
	.forget = forget,
	.close = close_jvm,
};
