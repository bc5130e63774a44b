/*
 * Lines and inlined calls are the same in whichever form the DWARF is: each test changes the form
 * but not the code, and compares what is found at every address.
 */
#include "tests/support/support.h"

#include "debuginfo/debug_file.h"
#include "debuginfo/dwarf_info.h"
#include "os/safe_open.h"

#include <errno.h>

struct split_target {
	struct dwarf_info *info;
	uint64_t address;
};

static int read_split_file(void *context, const struct elf_file *file)
{
	const struct split_target *target = context;

	return dwarf_info_add_split_file(target->info, target->address, file);
}

static void describe_address(struct buffer *out, struct dwarf_info *info,
			     struct debug_search *search, uint64_t address)
{
	const struct skeleton *skeleton = dwarf_info_next_skeleton(info, address);
	struct source_position *position = xcalloc(1, sizeof *position);
	struct split_target target = { info, address };

	if (skeleton)
		debug_file_read_split(search, &(struct build_id){ 0 }, skeleton,
				      (struct split_reader){ read_split_file, &target });
	dwarf_info_look_up(info, address, position);
	vec_foreach(call, &position->inlined)
		buffer_printf(out, "%s:%d %s; ", call->file, call->line, call->function);
	if (position->file)
		buffer_printf(out, "%s:%d\n", position->file, position->line);
	source_position_destroy(position);
}

/* A line for each byte of the program's code. */
static const char *describe(const char *program)
{
	static const struct symbol_options options;
	CLEANUP(debug_search_deinit)
	struct debug_search search = { &options, -1, format("%s/%s", scratch_path(), program) };
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	auto_close int fd = open_regular(program);
	auto_buffer struct buffer out = { 0 };
	struct elf_section text = { 0 };
	struct shared_link link;

	assert_true(elf_file_open(&file, fd) && elf_file_section(&file, ".text", &text));
	auto_close int shared = shared_link_read(&file, &link)
					? debug_file_find_shared(&search, &link, search.path, NULL)
					: -1;
	struct dwarf_info *info = dwarf_info_load(fd, shared);

	if (!info)
		return strerror(errno);
	for (uint64_t i = 0; i < text.header.sh_size; i++)
		describe_address(&out, info, &search, text.header.sh_addr + i);
	dwarf_info_destroy(info);
	return keep(buffer_take(&out));
}

static void compile(const char *compiler, const char *flags)
{
	shell("compile() { %s -O2 -g %s \"$@\"; }; mkdir -p objects && "
	      "compile -c $PROGRAMS/inlining.cc -o objects/first.o && "
	      "compile -c $PROGRAMS/inlining.cc -DSECOND -o objects/second.o && "
	      "compile -nodefaultlibs objects/first.o objects/second.o -lc -o program",
	      compiler, flags);
}

/* Builds ./program with plain DWARF, and returns what that says. */
static const char *compile_plain(const char *compiler, const char *flags)
{
	compile(compiler, flags);
	const char *plain = describe("program");

	assert_matches(plain, "outer[^;]*; [^;]*inner");
	return plain;
}

static void check_split(const char *compiler, const char *flags, const char *packer)
{
	const char *plain = compile_plain(compiler, flags);

	compile(compiler, format("%s -gsplit-dwarf", flags));
	assert_string_equal(describe("program"), plain);
	if (!packer)
		return;
	shell("%s objects/*.dwo -o program.dwp && rm objects/*.dwo", packer);
	assert_string_equal(describe("program"), plain);
	shell("rm program.dwp");
}

static void test_split_by_gcc(void **state)
{
	skip_without("g++");
	skip_without("dwp");
	check_split("g++", "-gdwarf-4", "dwp");
	check_split("g++", "-gdwarf-5", NULL);
	check_split("g++", "-gdwarf-5 -gdwarf64 -gz -ffunction-sections", NULL);
}

static void test_split_by_clang(void **state)
{
	skip_without("clang++");
	skip_without("llvm-dwp");
	check_split("clang++", "-gdwarf-4 -ffunction-sections -fsplit-dwarf-inlining", "llvm-dwp");
	check_split("clang++", "-gdwarf-5 -fdebug-types-section", "llvm-dwp");
}

static void test_split_files_move_with_their_tree(void **state)
{
	skip_without("g++");
	compile("g++", "-gsplit-dwarf");
	const char *before = describe("program");

	assert_matches(before, "inner");
	shell("mkdir -p moved/bin && mv objects moved && mv program moved/bin");
	assert_string_equal(describe("moved/bin/program"), before);
}

static void test_split_files_of_another_build_give_only_lines(void **state)
{
	skip_without("g++");
	compile("g++", "-gsplit-dwarf");
	shell("mv program earlier");
	compile("g++", "-gsplit-dwarf -Dinner=impostor");
	assert_matches(describe("earlier"), "inlining.cc:[0-9]+\n");
	assert_lacks(describe("earlier"), "impostor|inner");
}

static void test_compressed(void **state)
{
	skip_without("g++");
	const char *plain = compile_plain("g++", "");

	shell("objcopy --compress-debug-sections=zlib program standard && "
	      "objcopy --compress-debug-sections=zlib-gnu program gnu");
	assert_string_equal(describe("standard"), plain);
	assert_string_equal(describe("gnu"), plain);
}

static void test_compressed_with_zstd(void **state)
{
	skip_without("g++");
	const char *expected = compile_plain("g++", "");

	skip_unless(attempt("objcopy --compress-debug-sections=zstd program").status == 0,
		    "objcopy does not know zstd");
	assert_matches(shell("readelf -t program"), "ZSTD");
#ifndef HAVE_ZSTD
	expected = strerror(ENOTSUP);
#endif
	assert_string_equal(describe("program"), expected);
}

static void test_shared_through_dwz(void **state)
{
	skip_without("g++");
	skip_without("dwz");
	static const char *const forms[] = { "", "--dwarf-5" };
	const char *plain = compile_plain("g++", "");

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		shell("cp program one && cp program twin && dwz %s -m shared -M shared one twin",
		      forms[i]);
		assert_string_equal(describe("one"), plain);
		shell("cp program shared");
		assert_string_equal(describe("one"), strerror(ENOENT));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_split_by_gcc),
		TEST(test_split_by_clang),
		TEST(test_split_files_move_with_their_tree),
		TEST(test_split_files_of_another_build_give_only_lines),
		TEST(test_compressed),
		TEST(test_compressed_with_zstd),
		TEST(test_shared_through_dwz),
	};

	return RUN_TESTS(tests);
}
