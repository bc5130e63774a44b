#include "unwind/vm_frames.h"

#include "runtime/generated.h"
#include "runtime/script_dso.h"

const struct vm_step *vm_frames_ask(const struct walk *walk, const struct frame *frame)
{
	struct vm *vm = walk->thread->process->vm;

	if (!vm_may_own(vm, frame->code.dso) || walk->abi != arch.native)
		return NULL;
	struct vm_frame asked = { walk->copy, walk->registers, frame->is_return,
				  .time = walk->record->time };
	const struct vm_step *step = vm_step(vm, frame->code.dso, &asked);

	return step && (step->count || step->caller != CALLER_BY_UNWINDER) ? step : NULL;
}

bool vm_frames_push(struct walk *walk, const struct frame *frame, const struct vm_step *step)
{
	struct dso *script = vm_dso(walk->thread->process->vm);
	uint64_t address = frame->pc - frame->is_return;
	bool is_announced = generated_is_announced(frame->code);

	if (is_announced || !step->replaces_native || (!step->count && !frame->is_return)) {
		if (!unwinder_push(walk->unwinder, frame->code, address))
			return false;
		address = NO_ADDRESS;
	}
	for (size_t i = 0; i < step->count && !is_announced; i++, address = NO_ADDRESS) {
		struct code code = { script, script_dso_offset(script, &step->frames[i]) };

		if (!unwinder_push(walk->unwinder, code, address))
			return false;
	}
	return true;
}
