/* What the tests of interpreters' frames need. */
#pragma once

#include "tests/support/needs.h"

/* Whether the kernel lets us load a BPF program for perf events, and describes its own types. */
bool may_load_bpf(void);
bool bpf_program_exists(uint32_t id);

#ifdef HAVE_BPF
#define need_bpf() skip_unless(may_load_bpf(), "it needs root, and a kernel with BPF and BTF")
#else
#define need_bpf() skip_unless(false, "heattop is built without BPF")
#endif

#define need_script(interpreter)           \
	do {                               \
		need_bpf();                \
		skip_without(interpreter); \
	} while (0)
