/* Any other CPU: names, and stacks as the kernel finds them by frame pointer. */
#include "arch/arch.h"

static const char *const idle_functions[] = {
	"arch_cpu_idle",     "cpu_do_idle",
	"cpuidle_enter",     "cpuidle_enter_state",
	"cpuidle_idle_call", "cpu_idle_poll",
	"default_idle_call", "do_idle",
	"poll_idle",         NULL,
};

const struct arch arch = { .idle_functions = idle_functions };
