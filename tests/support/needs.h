/*
 * What a test needs of the machine, and skips without. All of it is found out from the kernel and
 * never from heattop, so that a broken feature fails its test. .ci/expected-skips lists the skips
 * that CI accepts.
 */
#pragma once

#include "tests/support/support.h"

#define AS_NOBODY "setpriv --reuid=65534 --regid=65534 --clear-groups "

enum sampling {
	SAMPLING_OWN_CODE, /* of one's own processes, in user space */
	SAMPLING_KERNEL,
	SAMPLING_ALL_CPUS,
	SAMPLING_BREAKPOINT,
};

/* Whether the kernel opens such an event: for us, and for the user nobody if we can become it. */
bool may_sample(enum sampling kind);
bool nobody_may_sample(enum sampling kind);

bool may_unshare(void);
bool kernel_shows_addresses(void);
/* As "sched/sched_switch". */
bool has_tracepoint(const char *path);

#define need_sampling() skip_unless(may_sample(SAMPLING_OWN_CODE), "this user may not sample")
#define need_x86_64()                                                                      \
	skip_unless(may_sample(SAMPLING_OWN_CODE) && matches(shell("uname -m"), "x86_64"), \
		    "it needs sampling on x86-64")
#define need_root() skip_unless(geteuid() == 0 && may_sample(SAMPLING_ALL_CPUS), "it needs root")
#define need_containers()                                                             \
	skip_unless(geteuid() == 0 && may_sample(SAMPLING_ALL_CPUS) && may_unshare(), \
		    "it needs root and namespaces")
#define need_breakpoints() \
	skip_unless(may_sample(SAMPLING_BREAKPOINT), "this machine has no breakpoint registers")
#define need_kernel_addresses() \
	skip_unless(kernel_shows_addresses(), "the kernel hides its addresses")

/* It leaves a copy of the program that nobody can run, as ./heattop. */
#define need_nobody()                                                                     \
	do {                                                                              \
		skip_unless(nobody_may_sample(SAMPLING_OWN_CODE),                         \
			    "it needs root, and ordinary users to be allowed to sample"); \
		shell("cp \"$HEATTOP\" heattop");                                         \
	} while (0)

/* These are choices of configure's. */
#ifdef HAVE_ZSTD
#define need_stores() (void)0
#else
#define need_stores() skip_unless(false, "heattop is built without zstd")
#endif
#ifdef HAVE_DISASSEMBLER
#define need_built_in_disassembler() (void)0
#else
#define need_built_in_disassembler() skip_unless(false, "heattop is built without a disassembler")
#endif
