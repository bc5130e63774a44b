/* Made-up samples of a small library: what the unwinder makes of each, and where it stops. */
#include "tests/support/needs.h"
#include "tests/support/world.h"

#include "dso/kind.h"
#include "engine/stack_sizer.h"
#include "os/safe_open.h"
#include "sampling/settings.h"

#define BASE UINT64_C(0x10000000)
#define STACK UINT64_C(0x7ffc00000000)

#define need_library()                                                          \
	skip_unless(matches(shell("uname -m"), "x86_64") && has_program("gcc"), \
		    "it needs gcc on x86-64")

/* A label after a call is that call's return address. */
static const char source[] =
	".macro function name\n.type \\name, @function\n\\name:\n.endm\n"
	".macro end name\n.size \\name, . - \\name\n.endm\n"
	".text\n.skip 64\n"

	"function first; .cfi_startproc; .cfi_undefined rip\n"
	"call outer; to_outer: call red; to_red: call red; to_red_again: call dies; to_dies: hlt\n"
	".cfi_endproc; end first\n"

	"function outer; .cfi_startproc\n"
	"push %rbp; .cfi_adjust_cfa_offset 8; .cfi_offset rbp, -16\n"
	"mov %rsp, %rbp; .cfi_def_cfa_register rbp\n"
	"call inner; to_inner: leave; ret; .cfi_endproc; end outer\n"

	"function inner; .cfi_startproc\n"
	"push %rbx; .cfi_adjust_cfa_offset 8\n"
	"pushed: nop; before_call: call tiny; to_tiny: pop %rbx; .cfi_adjust_cfa_offset -8\n"
	"ret; .cfi_endproc; end inner\n"

	"function tiny; .cfi_startproc; nop; in_tiny: ret; .cfi_endproc; end tiny\n"

	"function red; .cfi_startproc; nop\n"
	".cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8\n"
	"in_red: jmp in_red; .cfi_endproc; end red\n"

	/* Neither has call frame information, and the first one's call never returns. */
	"function dies; push %rbx; call tiny; to_death: end dies\n"
	"function next; ret; end next\n"

	/* Nor have these. The second saves the frame pointer in another place than the first. */
	"function jumps; push %rbp; push %rbx; in_jumps: pop %rbx; pop %rbp; jmp lands; end jumps\n"
	"function lands; push %rbx; push %rbp; pop %rbp; pop %rbx; ret; end lands\n"
	".skip 4096\n";

static struct world *world;

static int open_world(void **state)
{
	world = NULL;
	return scratch_enter(state);
}

static int close_world(void **state)
{
	if (world)
		world_destroy(world);
	return scratch_leave(state);
}

static void load_library(void)
{
	write_file("code.s", source);
	shell("gcc -shared -nostdlib -Wl,--build-id code.s -o code.so");
	auto_close int fd = open_regular("code.so");
	CLEANUP(elf_file_close) struct elf_file file = { 0 };

	assert_true(elf_file_open(&file, fd));
	world = world_create(usual_history());
	world_take(world, (struct record){ RECORD_MAP, .pid = 10, .tid = 10,
					   .map = { BASE,
						    2 * BASE,
						    0,
						    format("%s/code.so", scratch_path()),
						    { .build_id = elf_file_build_id(&file) } } });
}

static uint64_t at(const char *label)
{
	return BASE + strtoull(shell("nm code.so | grep ' %s$'", label), NULL, 16);
}

struct state {
	uint64_t ip, pc, fp;
	uint64_t words[8];
	uint32_t word_count;
	uint64_t chain[8];
	uint16_t chain_limit;
	bool precise, in_kernel, lacks_user_part;
	pid_t pid;
};

static const struct stack *unwind(struct state state)
{
	const struct abi *abi = arch.native;
	uint64_t registers[MAX_REGISTERS] = { 0 };
	pid_t pid = state.pid ? state.pid : 10;
	struct record record = { RECORD_SAMPLE, state.in_kernel ? MODE_KERNEL : MODE_USER,
				 .pid = pid, .tid = pid };

	registers[abi->sampled_at[abi->sp]] = STACK;
	registers[abi->sampled_at[abi->fp]] = state.fp;
	registers[abi->sampled_at[abi->pc]] = state.pc;
	record.sample = (struct sample){
		.ip = state.ip ? state.ip : state.pc,
		.chain = state.chain,
		.registers = state.pc ? registers : NULL,
		.register_count = MAX_REGISTERS,
		.stack = (const uint8_t *)state.words,
		.stack_size = state.word_count * (uint32_t)sizeof *state.words,
		.chain_limit = state.chain_limit,
		.precise = state.precise,
		.lacks_user_part = state.lacks_user_part,
	};
	while (state.chain[record.sample.chain_length])
		record.sample.chain_length++;
	return unwind_sample(world->model.unwinder, machine_thread(&world->model.machine, pid, pid),
			     &record);
}

/* The callers are the labels of their return addresses, and end with NULL. */
static void check_stack(const struct stack *stack, enum stack_end end, const char *leaf,
			const char *const *callers)
{
	size_t count = 1;

	assert_int_equal(stack->addresses[0], at(leaf));
	for (; *callers; callers++, count++)
		assert_int_equal(stack->addresses[count], at(*callers) - 1);
	assert_int_equal(stack->count, count);
	assert_int_equal(stack->end, end);
}

#define assert_stack(stack, end, leaf, ...) \
	check_stack(stack, end, leaf, (const char *[]){ __VA_ARGS__, NULL })

static void test_the_chain_goes_on_only_from_a_linked_frame(void **state)
{
	need_library();
	load_library();
	struct state sample = { .pc = at("tiny"),
				.fp = STACK + MIB,
				.words = { at("to_tiny"), 0, at("to_inner") },
				.word_count = 3,
				.chain = { PERF_CONTEXT_USER, at("tiny"), at("to_outer") } };

	assert_stack(unwind(sample), STACK_WHOLE, "tiny", "to_tiny", "to_inner", "to_outer");
	sample.word_count = 2;
	assert_stack(unwind(sample), STACK_UNREADABLE, "tiny", "to_tiny");
	/* As for a uprobe. */
	sample.word_count = 3;
	sample.chain[2] = at("to_tiny");
	sample.chain[3] = at("to_outer");
	assert_stack(unwind(sample), STACK_WHOLE, "tiny", "to_tiny", "to_inner", "to_outer");
}

static void test_a_chain_at_the_kernels_limit_says_so(void **state)
{
	need_library();
	load_library();
	const uint64_t kernel = UINT64_C(0xffffffff81000100);
	struct state sample = { .ip = at("tiny"),
				.chain = { PERF_CONTEXT_USER, at("tiny"), at("to_tiny") },
				.chain_limit = 2 };

	assert_stack(unwind(sample), STACK_CHAIN_LIMIT, "tiny", "to_tiny");
	sample.chain_limit = 3;
	assert_stack(unwind(sample), STACK_NO_RULE, "tiny", "to_tiny");

	/* The user's frames did not call the last of the kernel's that there was room for. */
	const struct stack *stack = unwind((struct state){
		kernel, at("first"), .chain = { PERF_CONTEXT_KERNEL, kernel, kernel },
		.chain_limit = 2, .in_kernel = true });

	assert_int_equal(stack->end, STACK_CHAIN_LIMIT);
	assert_int_equal(stack->count, 2);
}

static void test_only_a_kernel_thread_is_whole_without_a_user_part(void **state)
{
	need_library();
	load_library();
	const uint64_t kernel = UINT64_C(0xffffffff81000100);
	struct state sample = { kernel, .chain = { PERF_CONTEXT_KERNEL, kernel }, .in_kernel = true,
				.lacks_user_part = true };

	assert_int_equal(unwind(sample)->end, STACK_NO_USER_PART);
	sample.pid = 2;
	assert_int_equal(unwind(sample)->end, STACK_WHOLE);
}

/* The state at `pushed`. */
static struct state precise_in_inner(const char *ip, const char *pc)
{
	return (struct state){ at(ip),     at(pc),
			       STACK + 16, { 0, at("to_inner"), 0, at("to_outer") },
			       4,          .precise = true };
}

static void test_a_precise_address_is_the_leaf_whatever_the_pc(void **state)
{
	need_library();
	load_library();
	assert_stack(unwind(precise_in_inner("inner", "pushed")), STACK_WHOLE, "inner", "to_inner",
		     "to_outer");
	/* It has made a call since, or has returned, or is in no known way related. */
	assert_stack(unwind(precise_in_inner("outer", "pushed")), STACK_WHOLE, "outer", "to_outer");
	assert_stack(unwind(precise_in_inner("tiny", "to_tiny")), STACK_WHOLE, "tiny", "to_tiny",
		     "to_inner", "to_outer");
	assert_stack(unwind(precise_in_inner("red", "pushed")), STACK_BAD_FRAME, "red", NULL);
}

static void test_a_precise_pc_with_later_registers(void **state)
{
	need_library();
	need_built_in_disassembler();
	load_library();
	struct state in_tiny = { .pc = at("before_call"),
				 .fp = STACK + 24,
				 .words = { at("to_tiny"), 0, at("to_inner"), 0, at("to_outer") },
				 .word_count = 5,
				 .precise = true };

	assert_stack(unwind(precise_in_inner("inner", "inner")), STACK_WHOLE, "inner", "to_inner",
		     "to_outer");
	assert_stack(unwind(in_tiny), STACK_WHOLE, "before_call", "to_inner", "to_outer");
	/* Here the pc's own rule finds a return address, but of the call that was made since. */
	in_tiny.pc = at("inner");
	assert_stack(unwind(in_tiny), STACK_WHOLE, "inner", "to_inner", "to_outer");
	/* After a return, the caller's return address is on top. It did not call this function. */
	assert_stack(unwind((struct state){ .pc = at("in_tiny"),
					    .fp = STACK + 8,
					    .words = { at("to_inner"), 0, at("to_outer") },
					    .word_count = 3,
					    .precise = true }),
		     STACK_BAD_FRAME, "in_tiny", NULL);
}

static void test_the_value_below_the_stack_pointer_must_be_beyond_doubt(void **state)
{
	need_library();
	load_library();
	struct state sample = { .pc = at("in_red"),
				.words = { STACK + 16, STACK + 24, at("to_outer"), at("to_red") },
				.word_count = 4 };

	assert_stack(unwind(sample), STACK_WHOLE, "in_red", "to_red");
	sample.words[2] = at("to_red_again");
	assert_stack(unwind(sample), STACK_UNREADABLE, "in_red", NULL);
}

static void test_the_next_functions_return_is_not_taken_for_ones_own(void **state)
{
	need_library();
	need_built_in_disassembler();
	load_library();
	assert_stack(
		unwind((struct state){ .pc = at("tiny"),
				       .words = { at("to_death"), at("to_outer"), at("to_dies") },
				       .word_count = 3 }),
		STACK_WHOLE, "tiny", "to_death", "to_dies");
}

static void test_a_tail_call_does_not_move_the_saved_frame_pointer(void **state)
{
	need_library();
	need_built_in_disassembler();
	load_library();
	/* The saved rbx points to what also looks like a linked frame. */
	assert_stack(unwind((struct state){ .pc = at("in_jumps"),
					    .words = { STACK + 40, STACK + 24, at("to_inner"), 0,
						       at("to_outer"), 0, at("to_red") },
					    .word_count = 7 }),
		     STACK_WHOLE, "in_jumps", "to_inner", "to_outer");
}

static void test_code_is_traced_while_its_symbols_are_late(void **state)
{
	need_library();
	need_built_in_disassembler();
	load_library();
	struct machine *machine = &world->model.machine;
	struct code code = resolve_user(machine, machine_thread(machine, 10, 10), at("lands"), 0);
	const struct dso_ops *usual = code.dso->ops;
	struct dso_ops impatient = *usual;

	impatient.await_symbols = NULL;
	code.dso->ops = &impatient;
	const struct stack *stack = unwind(
		(struct state){ .pc = at("lands"), .words = { at("to_outer") }, .word_count = 1 });

	code.dso->ops = usual;
	assert_int_equal(dso_name_at(code.dso, code.offset).naming, NAME_LOADING);
	assert_stack(stack, STACK_WHOLE, "lands", "to_outer");
}

/* The size that is advised after 1,000 stacks, of which some outgrew a copy of 16 KiB. */
static uint32_t size_after(uint64_t time, size_t deepest, int cut)
{
	struct stack_sizer sizer = { .since = SECOND };
	auto_free struct stack *stack = xcalloc(1, sizeof *stack);

	for (int i = 0; i < 1000; i++) {
		stack->bytes_used = i ? draw(deepest) : deepest;
		stack->outgrew_copy = i < cut;
		stack_sizer_note(&sizer, stack);
	}
	return stack_sizer_advise(&sizer, 16 * KIB, SECOND + time);
}

static void test_the_copy_grows_at_once_and_shrinks_late_with_room_to_spare(void **state)
{
	assert_int_equal(size_after(SECOND, 16 * KIB, 10), 32 * KIB);
	assert_int_equal(size_after(SECOND, 16 * KIB, 100), MAX_STACK_COPY);
	assert_int_equal(size_after(19 * SECOND, 7 * KIB, 0), 16 * KIB);
	assert_int_equal(size_after(20 * SECOND, 7 * KIB, 0), 12 * KIB);
	assert_int_equal(size_after(20 * SECOND, 100, 0), 4 * KIB);
	assert_int_equal(size_after(20 * SECOND, 15 * KIB, 0), 16 * KIB);
	assert_int_equal(size_after(20 * SECOND, 7 * KIB, 1), 16 * KIB);
}

#define WORLD_TEST(function) cmocka_unit_test_setup_teardown(function, open_world, close_world)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(test_the_chain_goes_on_only_from_a_linked_frame),
		WORLD_TEST(test_a_chain_at_the_kernels_limit_says_so),
		WORLD_TEST(test_only_a_kernel_thread_is_whole_without_a_user_part),
		WORLD_TEST(test_a_precise_address_is_the_leaf_whatever_the_pc),
		WORLD_TEST(test_a_precise_pc_with_later_registers),
		WORLD_TEST(test_the_value_below_the_stack_pointer_must_be_beyond_doubt),
		WORLD_TEST(test_the_next_functions_return_is_not_taken_for_ones_own),
		WORLD_TEST(test_a_tail_call_does_not_move_the_saved_frame_pointer),
		WORLD_TEST(test_code_is_traced_while_its_symbols_are_late),
		TEST(test_the_copy_grows_at_once_and_shrinks_late_with_room_to_spare),
	};

	return RUN_TESTS(tests);
}
