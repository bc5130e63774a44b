#include "runtime/hotspot/jvm.h"

enum {
	FUNCTION_OVERHEAD = 80 /* its struct, its slots and malloc's header */
};

const struct script_function *jvm_function(struct jvm *jvm, const char *name, const char *file)
{
	struct script_function *function = script_function_create(name, file);
	const struct script_function *known = u64map_get_pointer(&jvm->functions, function->hash);

	if (known) {
		free(function);
		return known;
	}
	u64map_set_pointer(&jvm->functions, function->hash, function);
	jvm->base.bytes += strlen(name) + strlen(file) + FUNCTION_OVERHEAD;
	return function;
}

void jvm_step_to(struct vm_step *step, uint64_t pc, uint64_t sp, uint64_t fp)
{
	step->caller = CALLER_IN_REGISTERS;
	step->registers.known = 0;
	register_set(&step->registers, RIP, pc);
	register_set(&step->registers, RSP, sp);
	register_set(&step->registers, RBP, fp);
}
