/* Names and inlined calls of stripped Go programs, however they were linked. */
#include "tests/support/support.h"

#include "debuginfo/go_position.h"
#include "elf/go_module.h"
#include "os/safe_open.h"

#include <fcntl.h>
#include <link.h>

/* Leaves ./stripped, and returns the address of main.Host. */
static uint64_t build_go(const char *flags)
{
	shell("HOME=${HOME:-$PWD} CC=gcc CGO_ENABLED=1 go build %s -o whole $PROGRAMS/inlined.go && "
	      "strip whole -o stripped",
	      flags);
	return strtoull(shell("nm whole | grep ' [tT] .*\\.Host$'"), NULL, 16);
}

static int line_of(const char *text)
{
	return (int)strtol(shell("grep -nF '%s' $PROGRAMS/inlined.go", text), NULL, 10);
}

/* The first instruction that is in two inlined calls. */
static struct source_position *find_innermost(const struct go_table *table,
					      const struct go_function *function)
{
	for (uint64_t i = 0; i < function->size; i++) {
		struct source_position *position = xcalloc(1, sizeof *position);

		go_position_look_up(table, function, function->start + i, position);
		if (position->inlined.count == 2)
			return position;
		source_position_destroy(position);
	}
	give_up("nothing is inlined twice in %s", function->name);
}

static void check_stripped(uint64_t host)
{
	auto_close int fd = open_regular("stripped");
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct go_function function;

	assert_true(elf_file_open(&file, fd));
	struct go_table *table = go_table_load(&file);

	assert_non_null(table);
	assert_true(go_table_find(table, host + 1, &function));
	assert_matches(function.name, "\\.Host$");
	assert_int_equal(function.start, host);
	struct source_position *position = find_innermost(table, &function);
	const struct inlined_call *calls = position->inlined.items;

	assert_matches(calls[0].function, "\\.outer$");
	assert_int_equal(calls[0].line, line_of("return outer("));
	assert_matches(calls[1].function, "\\.inner$");
	assert_int_equal(calls[1].line, line_of("return inner("));
	assert_matches(calls[1].file, "/inlined.go$");
	assert_int_equal(position->line, line_of("value*value"));
	source_position_destroy(position);
	go_table_destroy(table);
}

/* Gives any release's table the header of Go 1.26, whose third word is 0. */
static void erase_code_base(void)
{
	auto_close int fd = open("stripped", O_RDWR);
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct elf_layout layout;
	struct go_module module = { 0 };
	uint64_t offset = 0;

	assert_true(elf_file_open(&file, fd) && go_module_find(&file, &module));
	elf_layout_init(&layout, &file);
	assert_true(elf_layout_offset(&layout, module.address, &offset));
	vec_free(&layout.segments);
	if (module.magic != GO_1_16)
		assert_int_equal(pwrite(fd, &(uint64_t){ 0 }, module.word_size,
					(off_t)(offset + 8 + 2 * (uint64_t)module.word_size)),
				 module.word_size);
}

static void erase_section_headers(void)
{
	auto_close int fd = open("stripped", O_RDWR);
	ElfW(Ehdr) header;

	assert_int_equal(pread(fd, &header, sizeof header, 0), sizeof header);
	header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
	assert_int_equal(pwrite(fd, &header, sizeof header, 0), sizeof header);
}

static void test_cgo_with_a_header_that_does_not_say_where_the_code_is(void **state)
{
	skip_without("go");
	uint64_t host = build_go("");

	check_stripped(host);
	erase_code_base();
	check_stripped(host);
}

static void test_without_section_headers(void **state)
{
	skip_without("go");
	uint64_t host = build_go("");

	erase_section_headers();
	check_stripped(host);
}

/* Unlike GNU's linker, lld leaves no address in place. */
static void test_pointers_that_only_relocations_have(void **state)
{
	skip_without("go");
	skip_without("ld.lld");
	check_stripped(build_go("-buildmode=pie -ldflags=-extldflags=-fuse-ld=lld"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_cgo_with_a_header_that_does_not_say_where_the_code_is),
		TEST(test_without_section_headers),
		TEST(test_pointers_that_only_relocations_have),
	};

	return RUN_TESTS(tests);
}
