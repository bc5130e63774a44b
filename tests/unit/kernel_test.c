/* Modules, trampolines, generated code, vmlinux and guests, on made-up machines. */
#include "tests/support/world.h"

#include "arch/arch.h"
#include "dso/code.h"
#include "sampling/proc/kernel_maps.h"

#include <inttypes.h>

#define TEXT "ffffffff81000000 T _text\nffffffff81000100 T host_work\nffffffff81000200 T _etext\n"
#define MODULE UINT64_C(0xffffffffc0000000)

static struct world *create(const char *kallsyms)
{
	struct world *world = world_create(usual_history());

	write_file("proc/kallsyms", kallsyms);
	return world;
}

static void sample_in(struct world *world, enum cpu_mode mode, pid_t pid, uint64_t address)
{
	world_take(world, (struct record){ RECORD_SAMPLE, mode, .pid = pid, .tid = pid,
					   .sample = { address, 1 } });
	model_tend(&world->model);
}

static void sample(struct world *world, uint64_t address)
{
	sample_in(world, MODE_KERNEL, 10, address);
}

/* "machine dso symbol samples", a line each, then the notices. It destroys the world. */
static const char *finish(struct world *world)
{
	struct query query = { .keys = { { KEY_MACHINE, KEY_COMM, KEY_DSO, KEY_SYMBOL }, 4 },
			       .order = ORDER_BY_NAME };
	auto_result struct result *result = world_query(world, query);
	struct buffer text = { 0 };

	vec_foreach(row, &result->rows)
		buffer_printf(&text, "%s%s%s %s %" PRIu64 "\n",
			      row->facts.machine ? row->facts.comm : "",
			      row->facts.machine ? " " : "", row->facts.dso, row->facts.symbol,
			      row->self.samples);
	vec_foreach(notice, &result->notices)
		buffer_printf(&text, "! %s\n", *notice);
	world_destroy(world);
	return keep(buffer_take(&text));
}

static void test_a_module_that_takes_the_place_of_another(void **state)
{
	struct world *world = create(TEXT "ffffffffc0000000 t first\t[old]\n");
	CLEANUP(module_watch_deinit) struct module_watch watch = { 0 };

	write_file("proc/modules", "old 4096 0 - Live 0xffffffffc0000000 (O)\n");
	module_watch_update(&watch, &world->host, world_sink(world));
	sample(world, MODULE + 8);
	write_file("proc/kallsyms", TEXT "ffffffffc0000000 t second\t[new]\n");
	write_file("proc/modules", "new 8192 0 - Live 0xffffffffc0000000\n");
	module_watch_update(&watch, &world->host, world_sink(world));
	assert_true(watch.must_recheck);
	sample(world, MODULE + 8); /* of either */
	module_watch_update(&watch, &world->host, world_sink(world));
	sample(world, MODULE + 8);
	sample(world, MODULE + 16);
	assert_matches(finish(world),
		       "^\\[unknown] \\[unknown] 1\n\\[old] first 1\n\\[new] second 2$");
}

static void test_a_module_that_has_gone_gets_no_other_name(void **state)
{
	struct world *world = create(TEXT "ffffffffc0000000 t second\t[new]\n");
	CLEANUP(module_watch_deinit) struct module_watch watch = { 0 };

	write_file("proc/modules", "old 4096 0 - Live 0xffffffffc0000000\n");
	module_watch_update(&watch, &world->host, world_sink(world));
	sample(world, MODULE);
	assert_string_equal(finish(world), "[old] [unknown] 1\n");
}

static void take_ksymbol(struct world *world, const char *name, bool removed)
{
	world_take(world, (struct record){ RECORD_KSYMBOL,
					   .ksymbol = { MODULE, 64, true, removed, name } });
}

static void test_generated_code_has_the_name_of_its_time(void **state)
{
	struct world *world = create(
		TEXT
		"ffffffffc0000000 t bpf_prog_later\t[bpf]\nffffffffc0002000 t ftrace_trampoline\t[__builtin__ftrace]\n");

	world->model.dsos.follows_ksymbols = true;
	take_ksymbol(world, "one", false);
	sample(world, MODULE);
	take_ksymbol(world, "one", true);
	sample(world, MODULE);
	take_ksymbol(world, "two", false);
	sample(world, MODULE + 63);
	sample(world, MODULE + 64);
	sample(world, MODULE + 0x2010);
	const char *rows = finish(world);

	assert_matches(rows, "^\\[bpf] one 1$");
	assert_matches(rows, "^\\[bpf] two 1$");
	assert_matches(rows, "^\\[kernel.kallsyms] ftrace_trampoline 1$");
	assert_lacks(rows, "later");
}

#define TRAMPOLINES                                                                                                                                   \
	"ffffffff81000000 T _text\nffffffff81a00000 T _entry_trampoline\nffffffff81a00000 T entry_SYSCALL_64_trampoline\nffffffff81a00100 T _etext\n" \
	"fffffe0000006000 t __entry_SYSCALL_64_trampoline\nfffffe0000032000 t __entry_SYSCALL_64_trampoline\n"

static void test_the_trampolines_of_all_cpus_add_up(void **state)
{
	skip_unless(arch.extra_kernel_maps, "this CPU has no extra kernel maps");
	struct world *world = create(TRAMPOLINES);

	write_file("proc/sys/kernel/osrelease", "4.19.0\n");
	write_file("guest", TRAMPOLINES);
	world->symbols.guests.kallsyms = "guest";
	synthesize_kernel(&world->host, world_sink(world));
	sample(world, UINT64_C(0xfffffe0000006010));
	sample(world, UINT64_C(0xfffffe0000032020));
	sample_in(world, MODE_GUEST_KERNEL, 7, UINT64_C(0xfffffe0000032020));
	const char *rows = finish(world);

	assert_matches(rows, "^\\[kernel.kallsyms] entry_SYSCALL_64_trampoline 2$");
	assert_matches(rows,
		       "^\\[guest/7] \\[guest.kernel.kallsyms] entry_SYSCALL_64_trampoline 1$");
}

static void test_each_guest_has_its_own_names_and_never_the_hosts(void **state)
{
	struct world *world = create(TEXT);

	write_file("guests/7/proc/kallsyms",
		   "ffffffff81000000 T seven\r\nffffffffc0000000 t driver    [virtio]\r\n");
	write_file("guests/7/proc/modules", "virtio 4096 0 - Live 0xffffffffc0000000\r\n");
	write_file("guests/8/proc/kallsyms", "ffffffff81000000 T eight\n");
	write_file("guests/9/proc/modules", "");
	assert_int_equal(
		symlink(format("%s/proc/kallsyms", scratch_path()), "guests/9/proc/kallsyms"), 0);
	world->symbols.guests.mount = "guests";
	for (pid_t vmm = 7; vmm <= 9; vmm++)
		sample_in(world, MODE_GUEST_KERNEL, vmm, UINT64_C(0xffffffff81000100));
	sample_in(world, MODE_GUEST_KERNEL, 7, MODULE);
	sample_in(world, MODE_GUEST_USER, 7, UINT64_C(0xffffffff81000100));
	sample_in(world, MODE_KERNEL, 7, UINT64_C(0xffffffff81000100));

	auto_result struct result *zoomed = world_query(
		world, (struct query){ .filter = { { { KEY_MACHINE, { .number = 7 } } }, 1 } });
	auto_result struct result *whole = world_query(world, (struct query){ 0 });
	const char *rows = finish(world);

	assert_int_equal(zoomed->window.shown.samples, 3);
	assert_true(whole->window.guest_weight == 5 && whole->window.kernel_weight == 1);
	assert_matches(rows, "^\\[guest/7] \\[guest.kernel.kallsyms] seven 1$");
	assert_matches(rows, "^\\[guest/7] \\[virtio] driver 1$");
	assert_matches(rows, "^\\[guest/7] \\[guest] \\[unknown] 1$");
	assert_matches(rows, "^\\[guest/8] .* eight 1$");
	assert_matches(rows, "^\\[guest/9] .* \\[unknown] 1$");
	assert_matches(rows, "^\\[kernel.kallsyms] host_work 1$");
	assert_matches(rows, "guest 9 has no names.*--guestkallsyms");
}

static void test_hidden_addresses_leave_one_row_and_a_remedy(void **state)
{
	struct world *world = create("0000000000000000 T _text\n0000000000000000 t work\t[mod]\n");
	CLEANUP(module_watch_deinit) struct module_watch watch = { 0 };

	write_file("proc/modules", "mod 4096 0 - Live 0x0000000000000000\n");
	synthesize_kernel(&world->host, world_sink(world));
	module_watch_update(&watch, &world->host, world_sink(world));
	sample(world, MODULE);
	sample(world, UINT64_C(0xffffffff81000100));
	assert_matches(finish(world),
		       "^\\[kernel.kallsyms] \\[unknown] 2\n! .*sysctl kernel.kptr_restrict=");
}

/* The running kernel has the build id 01020304, and is 16 MiB above where it was linked. */
static struct world *create_with_vmlinux(const char *build_id)
{
	static const uint32_t note[] = { 4, 4, NT_GNU_BUILD_ID, 0x554e47, 0x04030201 };
	struct world *world = create(TEXT);

	write_file(
		"k.s",
		".globl _text\n_text: .skip 0x100\n.type exact, %function\nexact: .ascii \"code\"\n.size exact, 4\n");
	shell("as k.s -o k.o && ld -Ttext=0xffffffff80000000 -e _text --build-id=%s k.o -o built",
	      build_id);
	write_file("sys/kernel/notes", "");
	append_file("sys/kernel/notes", note, sizeof note);
	synthesize_kernel(&world->host, world_sink(world));
	return world;
}

static void test_a_vmlinux_is_checked_and_relocated(void **state)
{
	skip_without("ld");
	struct world *world = create_with_vmlinux("0x01020304");

	world->symbols.vmlinux = "built";
	sample(world, UINT64_C(0xffffffff81000102));
	assert_string_equal(finish(world), "[kernel.kallsyms] exact 1\n");

	world = create_with_vmlinux("0x01020305");
	world->symbols.vmlinux = "built";
	sample(world, UINT64_C(0xffffffff81000102));
	assert_matches(finish(world), "host_work 1\n! built is not used.*build id, 01020304");
}

static void test_a_vmlinux_is_found_unasked(void **state)
{
	skip_without("ld");
	struct world *world = create_with_vmlinux("0x01020304");
	char code[5] = "";

	write_file("proc/sys/kernel/osrelease", "6.1.0-9\n");
	shell("mkdir -p root/usr/lib/debug/boot && mv built root/usr/lib/debug/boot/vmlinux-6.1.0-9");
	world->symbols.symfs = "root";
	sample(world, UINT64_C(0xffffffff81000102));
	CLEANUP(code_cache_deinit) struct code_cache cache = { 0 };
	struct code start = { world->model.machine.kernel, UINT64_C(0xffffffff81000100) };

	assert_true(code_cache_read(&cache, start, code, 4));
	assert_string_equal(code, "code");
	world_destroy(world);
}

static void test_data_without_a_name_stops_loading_with_its_file(void **state)
{
	struct world *world = create(TEXT);
	struct query query = { .window.to = FOREVER, .keys = { { KEY_SYMBOL_DADDR }, 1 } };

	world->model.machine.tracks_data = true;
	world_take(world, (struct record){ RECORD_SAMPLE, MODE_KERNEL, .pid = 10, .tid = 10,
					   .sample = { UINT64_C(0xffffffff81000100), 1,
						       .address = MODULE } });
	world->time += SECOND;
	model_advance(&world->model, world->time);
	auto_result struct result *before = model_query(&world->model, &query);
	auto_result struct result *after = world_query(world, query);

	assert_true(before->incomplete);
	assert_false(after->incomplete);
	world_destroy(world);
}

static void test_rates_make_up_for_multiplexing(void **state)
{
	struct result result = { .event = { "instructions", .period = 1, .missed = 0.75 },
				 .window.span.to = SECOND };

	assert_between(result_rate(&result, &result.window, &(struct amount){ 1, 100 }), 400, 400);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_module_that_takes_the_place_of_another),
		TEST(test_a_module_that_has_gone_gets_no_other_name),
		TEST(test_generated_code_has_the_name_of_its_time),
		TEST(test_the_trampolines_of_all_cpus_add_up),
		TEST(test_each_guest_has_its_own_names_and_never_the_hosts),
		TEST(test_hidden_addresses_leave_one_row_and_a_remedy),
		TEST(test_a_vmlinux_is_checked_and_relocated),
		TEST(test_a_vmlinux_is_found_unasked),
		TEST(test_data_without_a_name_stops_loading_with_its_file),
		TEST(test_rates_make_up_for_multiplexing),
	};

	return RUN_TESTS(tests);
}
