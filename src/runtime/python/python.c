/* CPython. From 3.12 on it can call each function through a trampoline that it announces. */
#include "base/i18n.h"
#include "runtime/runtime.h"

const struct runtime python_runtime = {
	.name = "CPython",
	.symbols = { "Py_Initialize" },
	.remedy = N_("Start python with -X perf."),
};
