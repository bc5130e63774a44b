/* Stacks of real programs that the copy or the unwind tables alone cannot finish. */
#include "tests/support/reports.h"

#define KERNEL "([^;]*_\\[k\\];)*$" /* an interrupt may come anywhere */
#define WHOLE "^cuts;[^[][^;]*;(.*;)?"

static const char *stacks_of(const char *command, const char *options)
{
	return folded("--no-inline --duration 0.6 --from 0.2 %s -- ./%s 2>/dev/null", options,
		      command);
}

static void expect(const char *command, const char *options, const char *pattern)
{
	assert_between(stack_share(stacks_of(command, options), pattern), 95, 100);
}

static void test_frame_pointers_finish_what_the_copy_lacks(void **state)
{
	need_x86_64();
	static const char *const methods[] = { "", "--call-graph dwarf,512", "--call-graph fp" };

	build("cuts", "cuts", "-fno-omit-frame-pointer -fno-stack-clash-protection -pthread");
	for (size_t i = 0; i < COUNT_OF(methods); i++)
		expect("cuts untouched", methods[i],
		       WHOLE "main;untouched;small_buffer;leaf;" KERNEL);
	/* The chain would lead from `unlinked` straight to main. */
	expect("cuts broken_chain", "",
	       "^cuts;.truncated.;unlinked;untouched;small_buffer;leaf;" KERNEL);
}

static void test_the_kernels_limit_is_named(void **state)
{
	need_x86_64();
	skip_unless(strtol(shell("cat /proc/sys/kernel/perf_event_max_stack"), NULL, 10) < 400,
		    "the kernel's chains are too long");
	build("cuts", "cuts", "-fno-omit-frame-pointer -pthread");
	json_t *json = report("--call-graph fp -p %d", start("./cuts many_frames"));

	assert_between(number_in(json_object_get(json, "stacks"), "too_deep") /
			       number_in(json, "samples"),
		       0.9, 1);
	assert_matches(notices_of(json), "sysctl kernel.perf_event_max_stack");
	assert_lacks(notices_of(json), "no frame pointer");
}

static void test_musl_has_no_unwind_tables(void **state)
{
	need_x86_64();
	need_built_in_disassembler();
	skip_without("musl-gcc");
	static const char *const flags[] = { "", "-static" };

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		shell("musl-gcc -O2 $PROGRAMS/cuts.c -o cuts %s", flags[i]);
		expect("cuts sort", "", "^cuts;_start;[^;]*;main;sort;(__)?qsort");
		expect("cuts print", "", "^cuts;_start;[^;]*;main;print;");
		expect("cuts thread", "", "^cuts;(__clone|.unknown.);[^;]*;worker;sort;(__)?qsort");
	}
}

static void test_assembly_that_pushes_without_saying_so(void **state)
{
	need_x86_64();
	need_built_in_disassembler();
	build("cuts", "cuts", "-pthread");
	expect("cuts undescribed", "", WHOLE "main;undescribed;pushes;(leaf;)?" KERNEL);
}

static void test_a_rule_that_reads_below_the_stack_pointer(void **state)
{
	need_x86_64();
	build("cuts", "cuts", "-pthread");
	expect("cuts below", "", WHOLE "main;below;red_zone;" KERNEL);
}

/* The runtime's other threads take a share that depends on the machine's load. */
static void expect_in_go(const char *mode, const char *marker, const char *pattern)
{
	const char *stacks = stacks_of(format("switches %s", mode), "");
	double marked = stack_share(stacks, marker);

	assert_true(marked > 0);
	assert_between(stack_share(stacks, pattern) / marked, 0.9, 1.001);
}

#define FROM_GO_MAIN "^switches;runtime.goexit;runtime.main;main.main;"

static void test_gos_stack_switches(void **state)
{
	need_x86_64();
	need_built_in_disassembler();
	skip_without("go");
	shell("HOME=${HOME:-$PWD} CC=gcc CGO_ENABLED=1 go build -o switches $PROGRAMS/switches.go");
	expect_in_go(
		"c", ";c_leaf;",
		FROM_GO_MAIN
		"main.intoC;main._Cfunc_c_leaf;runtime.cgocall;runtime.asmcgocall;(.*;)?c_leaf;");
	expect_in_go("clock", ";time.now;", FROM_GO_MAIN "main.clock;time.Now;(.*;)?time.now;");
	expect_in_go(
		"system", ";runtime.ReadMemStats.func1;",
		FROM_GO_MAIN
		"main.systemStack;runtime.ReadMemStats;runtime.systemstack;runtime.ReadMemStats.func1;");
	expect_in_go("scheduler", ";runtime.gosched_m;",
		     "^switches;runtime.mcall;runtime.gosched_m;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_frame_pointers_finish_what_the_copy_lacks),
		TEST(test_the_kernels_limit_is_named),
		TEST(test_musl_has_no_unwind_tables),
		TEST(test_assembly_that_pushes_without_saying_so),
		TEST(test_a_rule_that_reads_below_the_stack_pointer),
		TEST(test_gos_stack_switches),
	};

	return RUN_TESTS(tests);
}
