/* Whole, true stacks of real programs. */
#include "tests/support/reports.h"

#define FROM_MAIN "^stacks;_start;(__libc_start[a-z_]*;|libc.so.6\\+0x[0-9a-f]+;)+main;"
#define KERNEL "([^;]*_\\[k\\];)*$" /* an interrupt may come anywhere */
#define NO_CFI "-fno-asynchronous-unwind-tables -fno-unwind-tables "

static const char *stacks_of(const char *mode, const char *options)
{
	return folded("--no-inline --duration 0.7 --from 0.2 %s -- ./stacks %s 2>/dev/null",
		      options, mode);
}

static void expect(const char *mode, const char *pattern)
{
	assert_between(stack_share(stacks_of(mode, ""), pattern), 97, 100);
}

static void test_without_frame_pointers(void **state)
{
	need_x86_64();
	build("stacks", "stacks", "-fomit-frame-pointer");
	expect("shallow", FROM_MAIN "shallow;(small_frame;){5}leaf;" KERNEL);
	expect("callback", FROM_MAIN "(callback;(.*;compare;)?|$)");
	assert_between(stack_share(stacks_of("callback", ""), "callback;.*qsort.*;compare;"), 90,
		       100);
	expect("no_return", FROM_MAIN "no_return;forever;leaf;" KERNEL);
}

static void test_in_prologues_and_epilogues(void **state)
{
	need_x86_64();
	build("stacks", "stacks", "");
	expect("edges", FROM_MAIN "(edges;(middle;(inner;)?)?)?" KERNEL);
	expect("realigned", FROM_MAIN "(realigned;(aligned_frame;(inner;)?)?)?" KERNEL);
}

static void test_through_signals_the_vdso_and_the_plt(void **state)
{
	need_x86_64();
	build("stacks", "stacks", "-fno-builtin");
	assert_between(stack_share(stacks_of("signalled", ""),
				   FROM_MAIN "signalled;.*(raise|kill).*;handler;"),
		       95, 100);
	expect("vdso", FROM_MAIN "(vdso;(clock_gettime[^;]*;.*)?)?" KERNEL);
	expect("plt", FROM_MAIN "(plt;([^;]*;)?)?" KERNEL);
}

static void test_through_assembly(void **state)
{
	need_x86_64();
	build("stacks", "stacks", "-fno-omit-frame-pointer");
	expect("assembly", FROM_MAIN "assembly;by_rbx;leaf;" KERNEL);
	need_built_in_disassembler();
	/* The frame pointer would lead past its caller to main. */
	expect("bare_assembly", FROM_MAIN "bare_assembly;without_cfi;leaf;" KERNEL);
	shell("strip stacks");
	expect("bare_assembly",
	       "__libc_start_main;[^;]*;(stacks.0x[0-9a-f]+;){2}.unknown.;stacks.0x[0-9a-f]+;" KERNEL);
}

static void test_any_form_of_call_frame_information(void **state)
{
	need_x86_64();
	static const char *const flags[] = { "-Wl,--no-eh-frame-hdr", "-static", "-g " NO_CFI,
					     "-g -gz " NO_CFI };

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		build("stacks", "stacks", flags[i]);
		expect("shallow", FROM_MAIN "shallow;(small_frame;){5}leaf;" KERNEL);
	}
	/* A rule that only libunwind can follow, in .debug_frame; then in a debug file's. */
	expect("assembly", FROM_MAIN "assembly;by_rbx;leaf;" KERNEL);
	shell("objcopy --only-keep-debug stacks stacks.debug && strip stacks");
	expect("shallow", FROM_MAIN "shallow;(small_frame;){5}leaf;" KERNEL);
}

static void test_musl(void **state)
{
	need_x86_64();
	skip_without("musl-gcc");
	static const char *const flags[] = { "", "-static" };

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		shell("musl-gcc -O2 -D_GNU_SOURCE $PROGRAMS/stacks.c -o stacks %s", flags[i]);
		expect("shallow", ";main;shallow;(small_frame;){5}leaf;" KERNEL);
		assert_between(
			stack_share(
				stacks_of("signalled", ""),
				";(raise|__restore_sigs|ld-musl[^;]*|libc.so[^;]*|.unknown.);[^;]*;handler;"),
			95, 100);
	}
}

static void test_by_checked_frame_pointer_where_there_is_no_cfi(void **state)
{
	need_x86_64();
	build("stacks", "stacks", "-fno-omit-frame-pointer " NO_CFI);
	expect("shallow", FROM_MAIN "shallow;(small_frame;){5}leaf;" KERNEL);
	expect("edges", FROM_MAIN "(edges;(middle;(inner;)?)?)?" KERNEL);
	shell("strip stacks");
	expect("shallow", "__libc_start_main;[^;]*;(.unknown.;){8}" KERNEL);
}

static void test_no_caller_is_invented(void **state)
{
	need_x86_64();
	build("stacks", "stacks", "-fomit-frame-pointer " NO_CFI);
	expect("shallow",
	       "(" FROM_MAIN
	       "shallow;(small_frame;){5}|^stacks;.truncated.;((main;)?shallow;(small_frame;){5}|(small_frame;)+))leaf;" KERNEL);
	build("stacks", "stacks", "");
	expect("coroutine", "^stacks;.truncated.;coroutine_body;forever;leaf;" KERNEL);
	assert_between(stack_share(stacks_of("shallow", "--call-graph fp"),
				   "^stacks;.truncated.;(small_frame;)+leaf;|" FROM_MAIN
				   "shallow;(small_frame;){5}leaf;"),
		       97, 100);
}

static void test_the_kernels_frame_pointer_chain(void **state)
{
	need_x86_64();
	build("stacks", "stacks", "-fno-omit-frame-pointer");
	assert_between(stack_share(stacks_of("large", "--call-graph fp"),
				   ";main;large;(large_frame;){12}leaf;"),
		       97, 100);
}

static void test_the_copy_grows_with_the_program(void **state)
{
	need_x86_64();
	build("stacks", "stacks", "");
	assert_between(stack_share(stacks_of("large", "--duration 1.5 --from 0.7"),
				   FROM_MAIN "large;(large_frame;){12}leaf;"),
		       95, 100);
	assert_between(stack_share(stacks_of("deep", ""), FROM_MAIN "deep;(small_frame;)+leaf;"),
		       90, 100);
}

static void test_cut_stacks_say_so_and_why(void **state)
{
	need_x86_64();
	build("stacks", "stacks", "");
	expect("huge", "^stacks;.truncated.;(large_frame;)+leaf;");
	assert_between(
		stack_share(stacks_of("deep", "--max-stack 7"), "^stacks;.truncated.;([^;]*;){7}$"),
		97, 100);
	json_t *json = report("--call-graph dwarf,1024 -p %d", start("./stacks large"));

	assert_between(number_in(json_object_get(json, "stacks"), "copy_too_small") /
			       number_in(json, "samples"),
		       0.95, 1);
	assert_matches(notices_of(json), "longer than the copy");
}

static void test_a_recursive_function_counts_once_in_its_total(void **state)
{
	need_x86_64();
	build("stacks", "stacks", "");
	json_t *json = report("-g --symbols small_frame -p %d", start("./stacks shallow"));

	assert_between(number_in(json_array_get(json_object_get(json, "rows"), 0), "total"), 95,
		       100);
}

static void test_inlined_frames(void **state)
{
	need_x86_64();
	static const char *const flags[] = { "-gdwarf-4", "-gdwarf-5", "-g -gz -flto" };

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		build("stacks", "stacks", flags[i]);
		assert_between(stack_share(stacks_of("inlined", "--inline"),
					   "main;repeat_.i.;inlined;inlined_call_.i.;leaf;"),
			       97, 100);
	}
	expect("inlined", FROM_MAIN "inlined;leaf;");
}

static void test_the_kernels_chain_is_joined_to_the_users(void **state)
{
	need_root();
	need_x86_64();
	build("tasks", "tasks", "-ldl");
	assert_between(stack_share(folded("--no-inline -p %d", start("./tasks in_kernel")),
				   "^tasks;_start;.*;main;in_kernel;[a-z]+;([^;]*_.k.;){3}"),
		       85, 100);
}

static void test_the_text_report_draws_the_graph(void **state)
{
	need_x86_64();
	build("shares", "shares", "");
	const char *text = shell("$HEATTOP -g --stdio --duration 1 -p %d", start("./shares"));

	assert_matches(text, "^ +[0-9.]+% +(100|9.)\\...% .* \\[\\.\\] main\n +\\|\n");
	assert_matches(text, "\\|--[0-9.]+%--half$");
	assert_matches(text, " --[0-9.]+%--sixth$");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_without_frame_pointers),
		TEST(test_in_prologues_and_epilogues),
		TEST(test_through_signals_the_vdso_and_the_plt),
		TEST(test_through_assembly),
		TEST(test_any_form_of_call_frame_information),
		TEST(test_musl),
		TEST(test_by_checked_frame_pointer_where_there_is_no_cfi),
		TEST(test_no_caller_is_invented),
		TEST(test_the_kernels_frame_pointer_chain),
		TEST(test_the_copy_grows_with_the_program),
		TEST(test_cut_stacks_say_so_and_why),
		TEST(test_a_recursive_function_counts_once_in_its_total),
		TEST(test_inlined_frames),
		TEST(test_the_kernels_chain_is_joined_to_the_users),
		TEST(test_the_text_report_draws_the_graph),
	};

	return RUN_TESTS(tests);
}
