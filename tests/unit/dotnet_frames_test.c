/* .NET's frames in a made-up process, the labels of its map, and the replies of its socket. */
#include "runtime/dotnet/diagnostics.h"
#include "runtime/dotnet/reader.h"
#include "runtime/jit/jit_formats.h"
#include "runtime/runtime.h"
#include "tests/support/support.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

extern const struct runtime dotnet_runtime;

#define HEAP UINT64_C(0x7f0000000000)
#define HEADERS (HEAP + 0x80000)
#define STACK UINT64_C(0x7ffe00000000)
#define NATIVE UINT64_C(0x550000001234)
#define OUTER_FP (STACK + 0x1000)

#define BYTES(text) cursor_over(text, sizeof(text) - 1)

/* push %rbp; push %rbx; sub $0x18, %rsp; lea 0x20(%rsp), %rbp; call; and the way back */
#define LINKED_CODE \
	BYTES("\x55\x53\x48\x83\xec\x18\x48\x8d\x6c\x24\x20\xe8....\x48\x83\xc4\x18\x5b\x5d\xc3")
#define LINKED_INFO BYTES("\x19\x06\x03\x00\x06\x22\x02\x30\x01\x50")
#define LINKED (HEAP + 0x100)
#define INTO_LINKED (LINKED + 16)

/* push %rax; call; jmp to itself; add $8, %rsp; jmp *slot(%rip) */
#define UNLINKED_CODE BYTES("\x50\xe8....\xeb\xfe\x48\x83\xc4\x08\xff\x25....")
#define UNLINKED_INFO BYTES("\x19\x01\x01\x00\x01\x02")

#define OTHER (HEAP + 0x200)

static struct vm_target target;
static struct vm_reader *reader;

static void poke(uint64_t address, const void *bytes, size_t size)
{
	assert_int_equal(pwrite(target.memory.fd, bytes, size, (off_t)address), size);
}

/* A dynamic method has its header just after its code. */
static void put_method(uint64_t start, struct cursor code, struct cursor info, bool is_dynamic)
{
	uint64_t header = is_dynamic ? start + 0x80 : HEADERS + (start - HEAP);
	uint32_t begin = (uint32_t)(start - HEAP), end = begin + (uint32_t)code.left;

	poke(start - sizeof header, &header, sizeof header);
	poke(start, code.at, code.left);
	poke(start + code.left, info.at, info.left);
	poke(header + 24, &(uint64_t){ HEADERS }, sizeof(uint64_t));
	poke(header + 32, (uint32_t[]){ 1, begin, end, end }, 4 * sizeof(uint32_t));
}

static int enter_process(void **state)
{
	static const struct host host = { "proc", "sys" };

	scratch_enter(state);
	write_file("proc/1/maps", "550000000000-550000100000 r-xp 00000000 08:01 7 /dotnet\n"
				  "7f0000000000-7f0000010000 r-xs 00000000 00:01 9 /memfd:heap\n");
	target = (struct vm_target){ &host, 1, 1, { memfd_create("memory", MFD_CLOEXEC) } };
	poke(HEAP + MIB, "", 1);
	put_method(LINKED, LINKED_CODE, LINKED_INFO, false);
	reader = dotnet_reader.open(&target, &(struct error){ 0 });
	return 0;
}

static int leave_process(void **state)
{
	dotnet_reader.close(reader);
	process_memory_close(&target.memory);
	return scratch_leave(state);
}

#define FRAME_TEST(test) cmocka_unit_test_setup_teardown(test, enter_process, leave_process)
#define need_frames() skip_unless(arch.elf_machine == EM_X86_64, "it needs x86-64")

struct sampled {
	uint64_t pc, fp, stack[16], time;
};

/* The return address that the step leads to, or 0. */
static uint64_t caller_of(struct sampled sampled)
{
	const struct abi *abi = arch.native;
	struct vm_frame frame = { { (const uint8_t *)sampled.stack, STACK, sizeof sampled.stack },
				  .time = sampled.time ? sampled.time : clock_now() };
	struct vm_step step = { 0 };
	uint64_t linked = 0;

	register_set(&frame.registers, abi->pc, sampled.pc);
	register_set(&frame.registers, abi->sp, STACK);
	register_set(&frame.registers, abi->fp, sampled.fp);
	process_memory_begin(&target.memory);
	dotnet_reader.step(reader, &frame, &step);
	process_memory_end(&target.memory);
	if (step.caller == CALLER_BY_LINK)
		stack_read(&frame.copy, sampled.fp + sizeof linked, sizeof linked, &linked);
	return step.caller == CALLER_IN_REGISTERS ? step.registers.values[abi->pc] : linked;
}

/* The frame pointer of the linked method, if the return address into it is in that slot. */
static uint64_t fp_above(size_t slot)
{
	return STACK + 8 * (slot + 1) + 0x20;
}

static void test_each_instruction_of_a_linked_method(void **state)
{
	static const struct {
		uint8_t offset, slot;
		bool has_own_fp;
	} moments[] = { { 0, 0 },        { 1, 1 },        { 2, 2 },
			{ 6, 5 },        { 11, 5, true }, { 16, 5, true },
			{ 20, 2, true }, { 21, 1, true }, { 22, 0 } };

	need_frames();
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		size_t slot = moments[i].slot;
		struct sampled sampled = { LINKED + moments[i].offset, fp_above(slot) };

		sampled.stack[slot] = INTO_LINKED;
		if (slot)
			sampled.stack[slot - 1] = fp_above(slot);
		if (moments[i].has_own_fp)
			sampled.fp = STACK + 8 * (slot - 1);
		assert_int_equal(caller_of(sampled), INTO_LINKED);
	}
}

static void test_a_tail_call_is_told_from_a_jump(void **state)
{
	need_frames();
	put_method(OTHER, UNLINKED_CODE, UNLINKED_INFO, false);
	assert_int_equal(caller_of((struct sampled){ OTHER + 6, OUTER_FP, { 1, NATIVE } }), NATIVE);
	assert_int_equal(caller_of((struct sampled){ OTHER + 12, OUTER_FP, { NATIVE, 1 } }),
			 NATIVE);
}

/* Its own link holds a false return address. The real one is above the frame that it took over. */
static void test_a_method_that_replaced_a_running_one(void **state)
{
	need_frames();
	put_method(OTHER, BYTES("\x48\x8b\x45\x00\x50\x48\x8b\xec\x90\xeb\xfd"),
		   BYTES("\x19\x05\x03\x00\x05\x02\x00\x22\x00\x50"), false);
	assert_int_equal(
		caller_of((struct sampled){
			OTHER + 8, STACK, { OUTER_FP, INTO_LINKED, 0, 0, OUTER_FP, NATIVE } }),
		NATIVE);
}

static void test_a_stub_needs_a_caller_that_fits(void **state)
{
	need_frames();
	poke(OTHER, "\x52\x50\xff\xe0", 4);
	assert_int_equal(caller_of((struct sampled){ OTHER, fp_above(0), { INTO_LINKED } }),
			 INTO_LINKED);
	assert_int_equal(
		caller_of((struct sampled){ OTHER + 2, fp_above(2), { 7, 7, INTO_LINKED } }),
		INTO_LINKED);
	assert_int_equal(caller_of((struct sampled){ OTHER, OUTER_FP, { INTO_LINKED } }), 0);
}

static void test_code_that_came_after_the_sample_skips_no_caller(void **state)
{
	/* An unlinked method ran. With its caller, it is as large as the linked one's frame. */
	struct sampled sampled = { OTHER + 11,
				   STACK + 0x20,
				   { [1] = HEAP + 0x400 + 16, [5] = NATIVE } };

	need_frames();
	put_method(HEAP + 0x400,
		   BYTES("\x55\x48\x83\xec\x10\x48\x8d\x6c\x24\x10\x90\xe8....\xc9\xc3"),
		   BYTES("\x19\x05\x02\x00\x05\x12\x01\x50"), false);
	sampled.time = clock_now();
	put_method(OTHER, LINKED_CODE, LINKED_INFO, true);
	assert_int_equal(caller_of(sampled), 0);
	/* The same stack, once the method is known to have been there before and after. */
	sampled.time = 0;
	assert_int_equal(caller_of(sampled), NATIVE);
}

static void test_a_cached_method_is_replaced(void **state)
{
	struct sampled unlinked = { OTHER + 6, fp_above(1), { 1, INTO_LINKED, [5] = NATIVE } };

	need_frames();
	put_method(OTHER, LINKED_CODE, LINKED_INFO, false);
	assert_int_equal(caller_of((struct sampled){ OTHER + 11, STACK + 0x20, { [5] = NATIVE } }),
			 NATIVE);
	put_method(OTHER, UNLINKED_CODE, UNLINKED_INFO, false);
	assert_int_equal(caller_of(unlinked), INTO_LINKED);
}

static const char *name_at(const struct jit_code *code, uint64_t address, uint64_t time)
{
	uint32_t found = jit_code_find(code, address, time);

	return found && found != JIT_AMBIGUOUS
		       ? strpool_text(&code->names, jit_code_function(code, found)->name)
		       : "none";
}

static void test_a_name_keeps_its_spelling_and_gives_its_tier(void **state)
{
	CLEANUP(jit_code_deinit) struct jit_code code = { .read_label = dotnet_runtime.read_label };

	jit_code_add(&code, 0x100, 16, "void [a] B::C(int32[])[QuickJitted]", 1, 2);
	jit_code_add(&code, 0x200, 16, "void [a] B::C(int32[])[OptimizedTier1OSR]", 1, 2);
	jit_code_add(&code, 0x300, 16, "void [a] B::C(int32[])", 1, 2);
	assert_string_equal(name_at(&code, 0x100, 3), "void [a] B::C(int32[])[QuickJitted]");
	assert_int_equal(jit_code_function(&code, 3)->tier, TIER_UNKNOWN);
	assert_int_equal(jit_code_function(&code, 1)->tier, TIER_BASELINE);
	assert_int_equal(jit_code_function(&code, 2)->tier, TIER_OPTIMISED);
}

static void test_code_that_can_be_freed_names_no_earlier_sample(void **state)
{
	CLEANUP(jit_code_deinit) struct jit_code code = { .read_label = dotnet_runtime.read_label };

	jit_code_add(&code, 0x100, 16, "lasting()[OptimizedTier1]", 10, 20);
	jit_code_add(&code, 0x200, 16, "dynamic()[Optimized]", 10, 20);
	assert_string_equal(name_at(&code, 0x100, 5), "lasting()[OptimizedTier1]");
	assert_string_equal(name_at(&code, 0x200, 5), "none");
	assert_string_equal(name_at(&code, 0x200, 15), "dynamic()[Optimized]");
	code.incomplete_until = 18;
	jit_code_prune(&code, 1);
	assert_string_equal(name_at(&code, 0x100, 15), "lasting()[OptimizedTier1]");
	assert_string_equal(name_at(&code, 0x200, 15), "none");
	assert_string_equal(name_at(&code, 0x200, 25), "dynamic()[Optimized]");
}

static void test_a_jitdump_that_broke_off_does_not_override_the_map(void **state)
{
	CLEANUP(jit_code_deinit) struct jit_code code = { 0 };
	struct {
		uint32_t type, size;
		uint64_t time, ids, address, start, code_size, serial;
		char name[8];
	} loads[] = { { 0, sizeof *loads, 5, .start = 0x100, 16, .name = "old" },
		      { 0, sizeof *loads, 5, .start = 0x200, 16, .name = "other" } };

	jit_code_add(&code, 0x100, 16, "new", 0, 10);
	jit_parse_dump(&code, &(struct jit_piece){ (char *)loads, sizeof loads, 40, .by = 10,
						   .only_fills_gaps = true });
	assert_string_equal(name_at(&code, 0x100, 20), "new");
	assert_string_equal(name_at(&code, 0x200, 20), "other");
}

static const char *verdict_on(struct cursor reply)
{
	struct error error;

	return dotnet_judge_reply(reply.at, reply.left, &error) ? "done"
								: format("%s", error.message);
}

static void test_replies(void **state)
{
#define REPLY(rest) BYTES("DOTNET_IPC_V1\0\x18\0\xff" rest)
	assert_string_equal(verdict_on(REPLY("\0\0\0\0\0\0\0")), "done");
	assert_matches(verdict_on(REPLY("\xff\0\0\x85\x13\x13\x80")), "needs .NET 8 or later");
	assert_matches(verdict_on(REPLY("\0\0\0\x05\x40\0\x80")), "error 0x80004005");
	assert_matches(verdict_on(REPLY("\0\0\0")), "without a valid answer");
	assert_matches(verdict_on(BYTES("")), "without a valid answer");
}

static void test_another_processs_socket_is_sent_nothing(void **state)
{
	pid_t pid = start("env TMPDIR=$PWD sh -c 'echo ready; exec sleep 60'");
	struct sockaddr_un address = { AF_UNIX };
	auto_close int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	atomic_bool cancelled = false;
	struct error error;

	await("grep -q sleep /proc/%d/comm && grep -q TMPDIR /proc/%d/environ", pid, pid);
	snprintf(address.sun_path, sizeof address.sun_path, "dotnet-diagnostic-%d-1-socket", pid);
	assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
	assert_int_equal(listen(listener, 1), 0);
	assert_false(dotnet_enable_map(&real_host, pid, &cancelled, &error));
	assert_matches(error.message, "no diagnostics socket in /");
	auto_close int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	assert_int_equal(read(connection, &(char){ 0 }, 1), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FRAME_TEST(test_each_instruction_of_a_linked_method),
		FRAME_TEST(test_a_tail_call_is_told_from_a_jump),
		FRAME_TEST(test_a_method_that_replaced_a_running_one),
		FRAME_TEST(test_a_stub_needs_a_caller_that_fits),
		FRAME_TEST(test_code_that_came_after_the_sample_skips_no_caller),
		FRAME_TEST(test_a_cached_method_is_replaced),
		TEST(test_a_name_keeps_its_spelling_and_gives_its_tier),
		TEST(test_code_that_can_be_freed_names_no_earlier_sample),
		TEST(test_a_jitdump_that_broke_off_does_not_override_the_map),
		TEST(test_replies),
		TEST(test_another_processs_socket_is_sent_nothing),
	};

	return RUN_TESTS(tests);
}
