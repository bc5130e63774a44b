/* BPF programs and data addresses, on this machine's kernel. */
#include "tests/support/screen.h"

/* ./kernel must be built. */
static bool kernel_compiles_bpf(void)
{
	return attempt("./kernel bpf_once && ! grep -qsx 0 /proc/sys/net/core/bpf_jit_enable && "
		       "grep -q ' bpf_int_jit_compile$' /proc/kallsyms && "
		       "grep -q ' bpf_jit_binary_pack_alloc$' /proc/kallsyms")
		       .status == 0;
}

#define need_bpf()                                           \
	skip_unless(geteuid() == 0 && kernel_compiles_bpf(), \
		    "it needs root, and a kernel that compiles BPF")

static void test_a_bpf_program_that_was_loaded_before(void **state)
{
	build("kernel", "kernel", "");
	need_bpf();
	pid_t pid = start("./kernel bpf_steady");

	await("grep -q loaded output-*");
	assert_between(
		share(report("-p %d", pid), "dso=\\[bpf];symbol=bpf_prog_[0-9a-f]{16}_steady;"), 70,
		100);
}

static void test_bpf_programs_have_the_names_of_their_time(void **state)
{
	build("kernel", "kernel", "");
	need_bpf();
	json_t *json = report("-p %d", start("./kernel bpf_changing"));

	assert_between(share(json, "comm=tick;.*symbol=bpf_prog_.*_tick;"), 5, 85);
	assert_between(share(json, "comm=tock;.*symbol=bpf_prog_.*_tock;"), 5, 85);
	assert_between(share(json, "comm=tick;.*_tock;|comm=tock;.*_tick;"), 0, 0);
}

/* The kernel then pads the records of the one that started first. */
static void test_and_beside_another_profiler(void **state)
{
	build("kernel", "kernel", "");
	need_bpf();
	pid_t pid = start("./kernel bpf_changing");

	launch("sh -c 'sleep 0.2; exec $HEATTOP --duration 5 -p %d >/dev/null'", pid);
	json_t *json = report("-p %d", pid);

	assert_between(share(json, "symbol=bpf_prog_.*_t[io]ck;"), 15, 100);
	assert_between(share(json, "dso=\\[unknown]"), 0, 5);
}

static void assert_seven_kinds_of_memory(const json_t *json)
{
	static const char *const kinds[] = {
		"kernel;symbol_daddr=filled_table", "kernel;symbol_daddr=zeroed_table",
		"\\[stack];symbol_daddr=\\[stack]", "\\[heap];symbol_daddr=\\[heap]",
		"\\[anon];symbol_daddr=\\[anon]",   "\\[shared];symbol_daddr=\\[shared]",
		"pages.dat;symbol_daddr=pages.dat",
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		assert_between(share(json, format("dso_daddr=%s;.*symbol=touch;", kinds[i])), 12,
			       16);
}

#define FAULTS "--data -e page-faults -c 1 --sort dso_daddr,symbol_daddr,symbol "

static void test_data_that_was_mapped_before(void **state)
{
	static const char *const layouts[] = { "", "-no-pie", "-fuse-ld=lld" };

	need_x86_64();
	for (size_t i = 0; i < COUNT_OF(layouts) - !has_program("ld.lld"); i++) {
		shell("rm -f kernel pages.dat");
		build("kernel", "kernel", layouts[i]);
		pid_t pid = start("./kernel faults");

		await("grep -q pages.dat /proc/%d/maps", pid);
		assert_seven_kinds_of_memory(report(FAULTS "-p %d", pid));
	}
}

static void test_data_that_is_mapped_later(void **state)
{
	need_x86_64();
	build("kernel", "kernel", "");
	assert_seven_kinds_of_memory(report(FAULTS "-- ./kernel faults"));
}

static void test_the_variable_behind_a_breakpoint(void **state)
{
	need_x86_64();
	need_breakpoints();
	build("kernel", "kernel", "-no-pie");
	pid_t pid = start("./kernel faults");
	const char *event = format("-e mem:0x%.16s:w", shell("nm kernel | grep zeroed_table"));

	assert_between(share(report("%s --sort symbol_daddr -p %d", event, pid),
			     "symbol_daddr=zeroed_table;"),
		       100, 100);
}

static void test_data_on_the_screen(void **state)
{
	need_screen();
	build("kernel", "kernel", "");
	screen_open(140, 30, "$HEATTOP -d 0.25 --data -c 1 -p %d", start("./kernel faults"));
	shows("page-faults(.*\n)*.*Data object +Data symbol(.*\n)*.*kernel +filled_table +kernel +\\[.] touch",
	      NULL);
	press("/ zeroed Enter");
	shows("zeroed_table", "filled_table");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_bpf_program_that_was_loaded_before),
		TEST(test_bpf_programs_have_the_names_of_their_time),
		TEST(test_and_beside_another_profiler),
		TEST(test_data_that_was_mapped_before),
		TEST(test_data_that_is_mapped_later),
		TEST(test_the_variable_behind_a_breakpoint),
		TEST(test_data_on_the_screen),
	};

	return RUN_TESTS(tests);
}
