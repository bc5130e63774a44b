/* Rules worked out from instructions, against those that the compiler wrote down. */
#include "tests/support/needs.h"
#include "tests/support/world.h"

#include "os/safe_open.h"
#include "unwind/trace.h"

#define BASE UINT64_C(0x10000000)

#define need_effects()                                       \
	skip_unless(arch.decode_effect &&has_program("gcc"), \
		    "it needs gcc and a decoder of instructions")

struct score {
	size_t tried, found, wrong;
};

/* Its offsets must be its addresses. */
static struct dso *open_library(struct world *world, const char *path)
{
	auto_close int fd = open_regular(path);
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct model *model = &world->model;

	assert_true(elf_file_open(&file, fd));
	world_take(world, (struct record){ RECORD_MAP, .pid = 10, .tid = 10,
					   .map = { BASE,
						    2 * BASE,
						    0,
						    path,
						    { .build_id = elf_file_build_id(&file) } } });
	return resolve_user(&model->machine, machine_find_thread(&model->machine, 10), BASE, 0).dso;
}

/* Where a slot is, from the register that the CFA goes by. */
static struct rule_slot from_register(const struct rule *rule, struct rule_slot slot)
{
	return slot.base == BASE_CFA
		       ? (struct rule_slot){ rule->cfa.offset + slot.offset, rule->cfa.base }
		       : slot;
}

/* Slots that go by different registers cannot be compared. */
static bool slots_differ(struct rule_slot a, struct rule_slot b)
{
	return a.base == b.base && a.offset != b.offset;
}

static bool contradicts(const struct rule *traced, const struct rule *stated)
{
	return slots_differ(from_register(traced, traced->return_address),
			    from_register(stated, stated->return_address)) ||
	       slots_differ(from_register(traced, traced->fp), from_register(stated, stated->fp));
}

static void score_function(struct instructions *code, struct extent function, bool has_symbols,
			   struct score *score)
{
	struct effect effect;
	bool is_padding = false;

	for (uint64_t at = function.start;
	     extent_holds(function, at) && instruction_at(code, at, &effect); at += effect.size) {
		bool is_call = effect.goes == GOES_TO_CALLEE;

		is_padding &= effect.goes == GOES_ON && !effect.move_count && !effect.clobbered;
		bool is_tried = !is_padding && !draw(is_call ? 8 : 64);

		is_padding |= effect.goes != GOES_ON && effect.goes != GOES_EITHER_WAY;
		auto_free Dwarf_Frame *row =
			is_tried ? cfi_row(dso_tables(code->dso)->cfi, at) : NULL;
		struct rule stated = row ? rule_from_row(row, at, arch.native) : (struct rule){ 0 };

		if (stated.kind != RULE_SIMPLE || stated.interrupts)
			continue;
		struct rule traced = trace_rule(
			code, (struct trace_goal){ is_call ? at + effect.size - 1 : at, is_call,
						   has_symbols ? function : (struct extent){ 0 } });

		score->tried++;
		score->found += traced.kind == RULE_SIMPLE;
		score->wrong += traced.kind == RULE_SIMPLE && contradicts(&traced, &stated);
	}
}

static struct score score_library(const char *path, bool has_symbols)
{
	struct world *world = world_create(usual_history());
	CLEANUP(code_cache_deinit) struct code_cache cache = { 0 };
	struct instructions code = { &cache, open_library(world, path) };
	auto_close int fd = open_regular(path);
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	frame_entry_vec entries = { 0 };
	struct frame_section section;
	struct score score = { 0 };

	assert_true(elf_file_open(&file, fd) && frame_section_find_eh(&file, &section));
	frame_section_list(&section, file.header.e_ident, &entries);
	vec_foreach(entry, &entries)
		score_function(&code, (struct extent){ entry->start, entry->size }, has_symbols,
			       &score);
	vec_free(&entries);
	world_destroy(world);
	return score;
}

static void test_traced_rules_agree_with_the_unwind_table_of_libc(void **state)
{
	need_effects();
	for (int has_symbols = 0; has_symbols < 2; has_symbols++) {
		struct score score = score_library(system_library("libc.so.6"), has_symbols);

		assert_between(score.tried, 1000, 1e6);
		assert_between(percent((double)score.found, (double)score.tried), 90, 100);
		/* The table is itself wrong in some assembly, which pushes without saying so. */
		assert_between(percent((double)score.wrong, (double)score.tried), 0, 0.2);
	}
}

static void test_any_bytes_can_be_traced(void **state)
{
	need_effects();
	enum {
		SIZE = 64 * KIB,
		TRIES = 1000
	};
	uint8_t bytes[SIZE];
	size_t found = 0;

	for (size_t i = 0; i < SIZE; i++)
		bytes[i] = (uint8_t)draw(256);
	append_file("bytes", bytes, SIZE);
	write_file("noise.s", ".text\n.incbin \"bytes\"\n");
	shell("gcc -shared -nostdlib -Wl,--build-id noise.s -o noise.so");
	struct world *world = world_create(usual_history());
	CLEANUP(code_cache_deinit) struct code_cache cache = { 0 };
	struct instructions code = { &cache,
				     open_library(world, format("%s/noise.so", scratch_path())) };

	for (size_t i = 0; i < TRIES; i++)
		found += trace_rule(&code, (struct trace_goal){ draw(2 * (uint64_t)SIZE), i % 2 })
				 .kind == RULE_SIMPLE;
	assert_between(found, 0, TRIES * 0.25);
	world_destroy(world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_traced_rules_agree_with_the_unwind_table_of_libc),
		TEST(test_any_bytes_can_be_traced),
	};

	return RUN_TESTS(tests);
}
