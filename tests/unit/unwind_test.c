/* The compact rules against libunwind, and the unwinder against garbage. */
#include "tests/support/world.h"

#include "os/file.h"
#include "os/safe_open.h"
#include "unwind/callers.h"
#include "unwind/general.h"
#include "unwind/rule.h"

#include <fcntl.h>
#include <inttypes.h>

#define STACK_START UINT64_C(0x7ffc00000000)

#define need_registers()                              \
	skip_unless(arch.native &&has_program("gcc"), \
		    "it needs gcc and a CPU with a register table")

static uint64_t stack_words[32768];

/* Every word and register points into the stack, so that any rule finds something to read. */
static struct registers make_state(void)
{
	struct registers registers = { 0 };

	for (size_t i = 0; i < COUNT_OF(stack_words); i++)
		stack_words[i] = STACK_START + 8 * (4096 + draw(4096));
	for (unsigned number = 0; number < arch.native->register_count; number++)
		register_set(&registers, number, STACK_START + 8 * (4096 + draw(4096)));
	register_set(&registers, arch.native->sp, STACK_START);
	return registers;
}

static bool same_register(const struct registers *a, const struct registers *b, unsigned number)
{
	return !register_is_known(a, number) ||
	       (register_is_known(b, number) && a->values[number] == b->values[number]);
}

static void test_the_fast_path_agrees_with_libunwind_on_every_row_of_libc(void **state)
{
	need_registers();
	const struct abi *abi = arch.native;
	const struct stack_copy stack = { (const uint8_t *)stack_words, STACK_START,
					  sizeof stack_words };
	const struct registers start = make_state();
	auto_close int fd = open_regular(system_library("libc.so.6"));
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct general_unwinder *general = general_unwinder_create();
	struct cfi *cfi = cfi_load(fd);
	frame_entry_vec entries = { 0 };
	struct frame_section section;
	size_t rows = 0, simple = 0;

	assert_true(elf_file_open(&file, fd) && frame_section_find_eh(&file, &section));
	frame_section_list(&section, file.header.e_ident, &entries);
	vec_foreach(entry, &entries) {
		for (Dwarf_Addr at = entry->start, end; at < entry->start + entry->size;
		     at = end, rows++) {
			auto_free Dwarf_Frame *row = cfi_row(cfi, at);
			struct rule rule = rule_from_row(row, at, abi);
			struct registers fast = start, slow = start;

			dwarf_frame_info(row, NULL, &end, NULL);
			if (rule.kind != RULE_SIMPLE)
				continue;
			simple++;
			if (rule_apply(&rule, abi, &stack, &fast) !=
				    general_step(general, cfi, at, &stack, &slow) ||
			    !same_register(&fast, &slow, abi->pc) ||
			    !same_register(&fast, &slow, abi->sp) ||
			    !same_register(&fast, &slow, abi->fp))
				give_up("they disagree at %#" PRIx64, at);
		}
	}
	assert_between(rows, 10000, 1e6);
	assert_between(percent((double)simple, (double)rows), 99.5, 100);
	vec_free(&entries);
	cfi_destroy(cfi);
	general_unwinder_destroy(general);
}

static void test_the_return_address_is_found_throughout_a_plt_stub(void **state)
{
	skip_unless(matches(shell("uname -m"), "x86_64"), "it needs x86-64");
	build("shares", "shares", "-fcf-protection=none -Wl,-z,lazy");
	uint64_t stub = strtoull(shell("objdump -d shares | grep '<puts@plt>:'"), NULL, 16);
	const struct stack_copy stack = { (const uint8_t *)stack_words, STACK_START,
					  sizeof stack_words };
	auto_close int fd = open_regular("shares");
	struct general_unwinder *general = general_unwinder_create();
	struct cfi *cfi = cfi_load(fd);
	/* A jump, a push, and a jump with one more word on the stack. */
	static const unsigned instructions[] = { 0, 6, 11 };

	for (size_t i = 0; i < COUNT_OF(instructions); i++) {
		uint64_t pc = stub + instructions[i];
		auto_free Dwarf_Frame *row = cfi_row(cfi, pc);
		struct rule rule = rule_from_row(row, pc, arch.native);
		struct registers slow = make_state(), fast = slow;

		assert_int_equal(general_step(general, cfi, pc, &stack, &slow), STEP_TAKEN);
		assert_int_equal(slow.values[arch.native->pc], stack_words[i == 2]);
		assert_int_equal(rule.kind, RULE_SIMPLE);
		assert_int_equal(rule_apply(&rule, arch.native, &stack, &fast), STEP_TAKEN);
		assert_int_equal(fast.values[arch.native->pc], slow.values[arch.native->pc]);
		assert_int_equal(fast.values[arch.native->sp], slow.values[arch.native->sp]);
	}
	cfi_destroy(cfi);
	general_unwinder_destroy(general);
}

static struct rule_slot draw_slot(enum rule_base usual, int32_t least, uint64_t words)
{
	return (struct rule_slot){ least + 8 * (int32_t)draw(words),
				   draw(4) ? usual : draw(BASE_FP + 1) };
}

static struct site draw_site(struct code code)
{
	return (struct site){ site_key_of(code, true),
			      { draw_slot(draw(2) ? BASE_SP : BASE_FP, -16, 40),
				draw_slot(BASE_CFA, -24, 4), draw_slot(BASE_CFA, -64, 10),
				RULE_SIMPLE, .cfa_stored = !draw(20), .interrupts = !draw(20),
				.linked = draw(2), .loses_sp = !draw(20), .inferred = !draw(20) } };
}

static void test_a_known_caller_steps_as_its_rule_does(void **state)
{
	need_registers();
	const struct abi *abi = arch.native;
	const uint64_t pc = 0x1800;
	struct world *world = world_create(usual_history());
	struct code code = { world->model.dsos.unknown, 0x7ff };
	auto_free struct known_callers *callers = xcalloc(1, sizeof *callers);
	struct registers start = make_state();
	struct map_set *maps = NULL;
	size_t stepped = 0;

	for (int round = 0; round < 20000; round++) {
		struct stack_copy copy = { (const uint8_t *)stack_words, STACK_START, draw(512) };
		struct site site = draw_site(code);
		struct step_registers at;

		map_set_insert(&maps, &(struct map){ 0x1000, 0x2000, .dso = code.dso });
		assert_null(callers_find(callers, map_set_version(maps), pc));
		callers_remember(callers, maps, pc, code, &site);
		const struct known_caller *caller =
			callers_find(callers, map_set_version(maps), pc);

		register_set(&start, abi->sp, STACK_START + 8 * draw(16));
		register_set(&start, abi->fp, STACK_START + 8 * draw(32) - 32);
		struct registers fast = start, slow = start;

		if (!caller || !step_registers_load(&at, &fast, abi) ||
		    !caller_step(caller, &copy, &at))
			continue;
		step_registers_store(at, &fast, abi);
		assert_int_equal(rule_apply(&site.rule, abi, &copy, &slow), STEP_TAKEN);
		assert_memory_equal(&fast, &slow, sizeof fast);
		assert_true(at.sp > start.values[abi->sp]);
		stepped++;
	}
	assert_between(stepped, 1000, 20000);
	map_set_release(maps);
	world_destroy(world);
}

static void test_generated_code_is_never_a_known_caller(void **state)
{
	struct world *world = world_create(usual_history());
	struct code code = { world->model.dsos.unknown, 0x7ff };
	struct site site = { site_key_of(code, true),
			     { { 16, BASE_SP }, { -8, BASE_CFA }, .kind = RULE_SIMPLE } };
	auto_free struct known_callers *callers = xcalloc(1, sizeof *callers);
	struct map_set *maps = NULL;

	map_set_insert(&maps, &(struct map){ 0x1000, 0x2000, .dso = code.dso });
	map_set_insert(&maps, &(struct map){ 0x2000, 0x3000, .is_anonymous = true });
	callers_remember(callers, maps, 0x1800, code, &site);
	callers_remember(callers, maps, 0x2800, code, &site);
	assert_non_null(callers_find(callers, map_set_version(maps), 0x1800));
	assert_null(callers_find(callers, map_set_version(maps), 0x2800));
	map_set_release(maps);
	world_destroy(world);
}

/* An address in the code or in the stack, or any number. */
static uint64_t garbage_word(uint64_t code, uint64_t size)
{
	uint64_t number = draw(UINT64_MAX), rest = number / 3;
	const uint64_t choices[] = { code + rest % size, STACK_START + 8 * (rest % 256), number };

	return choices[number % 3];
}

/* Samples of a process that has the file at 0x10000000. Returns how many frames they gave. */
static size_t unwind_garbage(const char *path, uint64_t from, uint64_t size, int rounds)
{
	const struct abi *abi = arch.native;
	struct world *world = world_create(usual_history());
	auto_close int fd = open_regular(path);
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	uint64_t registers[MAX_REGISTERS], code = 0x10000000 + from;
	size_t frames = 0;

	assert_true(elf_file_open(&file, fd));
	world_take(world, (struct record){ RECORD_MAP, .pid = 10, .tid = 10,
					   .map = { 0x10000000,
						    code + size,
						    0,
						    path,
						    { .build_id = elf_file_build_id(&file) } } });
	for (int round = 0; round < rounds; round++) {
		for (size_t i = 0; i < 256; i++)
			stack_words[i] = registers[i % MAX_REGISTERS] = garbage_word(code, size);
		registers[abi->sampled_at[abi->sp]] =
			round % 9 ? STACK_START : UINT64_MAX - draw(64);
		registers[abi->sampled_at[abi->pc]] = code + draw(size);
		struct record sample = { RECORD_SAMPLE, .pid = 10, .tid = 10,
					 .sample = {
						 code,
						 .registers = registers,
						 .register_count = MAX_REGISTERS,
						 .stack = (const uint8_t *)stack_words,
						 .stack_size = (uint32_t)draw(2048),
					 } };
		const struct stack *stack =
			unwind_sample(world->model.unwinder,
				      machine_find_thread(&world->model.machine, 10), &sample);

		assert_between(stack->count, 1, 64);
		frames += stack->count;
	}
	world_destroy(world);
	return frames;
}

static struct elf_section section_of(const char *path, const char *name)
{
	auto_close int fd = open_regular(path);
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct elf_section section;

	assert_true(elf_file_open(&file, fd) && elf_file_section(&file, name, &section));
	return section;
}

static void test_garbage_registers_and_stacks_end_a_stack_at_once(void **state)
{
	need_registers();
	const char *libc = system_library("libc.so.6");
	GElf_Shdr text = section_of(libc, ".text").header;

	/* A random address follows a call a few times in a hundred. */
	assert_between(unwind_garbage(libc, text.sh_offset, text.sh_size, 4000), 4001, 4300);
}

static void test_garbage_call_frame_information_neither_crashes_nor_loops(void **state)
{
	need_registers();
	build("stacks", "stacks", "");
	const char *path = format("%s/stacks", scratch_path());
	GElf_Shdr text = section_of(path, ".text").header,
		  frames = section_of(path, ".eh_frame").header;
	auto_free uint8_t *whole = xmalloc(frames.sh_size), *damaged = xmalloc(frames.sh_size);
	auto_close int fd = open(path, O_RDWR);

	file_read_at(fd, whole, frames.sh_size, frames.sh_offset);
	for (int round = 0; round < 200; round++) {
		memcpy(damaged, whole, frames.sh_size);
		for (int i = 0; i < 20; i++)
			damaged[draw(frames.sh_size)] = (uint8_t)draw(i % 2 ? 256 : 24);
		assert_int_equal(pwrite(fd, damaged, frames.sh_size, (off_t)frames.sh_offset),
				 frames.sh_size);
		assert_between(unwind_garbage(path, text.sh_offset, text.sh_size, 40), 40, 100);
	}
}

static void test_an_expression_that_loops_ends_the_stack(void **state)
{
	need_registers();
	/* DW_CFA_def_cfa_expression: DW_OP_skip to itself. */
	write_file(
		"loop.s",
		".text\nloop: .cfi_startproc\n.cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff\n.skip 64\n.cfi_endproc\n");
	shell("gcc -shared -nostdlib -Wl,--build-id loop.s -o loop.so");
	assert_int_equal(unwind_garbage(format("%s/loop.so", scratch_path()),
					section_of("loop.so", ".text").header.sh_offset, 64, 3),
			 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_the_fast_path_agrees_with_libunwind_on_every_row_of_libc),
		TEST(test_the_return_address_is_found_throughout_a_plt_stub),
		TEST(test_a_known_caller_steps_as_its_rule_does),
		TEST(test_generated_code_is_never_a_known_caller),
		TEST(test_garbage_registers_and_stacks_end_a_stack_at_once),
		TEST(test_garbage_call_frame_information_neither_crashes_nor_loops),
		TEST(test_an_expression_that_loops_ends_the_stack),
	};

	return RUN_TESTS(tests);
}
