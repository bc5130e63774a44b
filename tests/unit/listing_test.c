/* Instructions against objdump, and source text. */
#include "tests/support/support.h"

#include "arch/arch.h"
#include "debuginfo/source_text.h"
#include "elf/elf_file.h"
#include "os/safe_open.h"

#include <errno.h>
#include <inttypes.h>

#define need_disassembler()                                    \
	skip_unless(arch.disassemble &&has_program("objdump"), \
		    "it needs a disassembler and objdump")

struct comparison {
	FILE *expected;
	uint64_t address;
	size_t count, undecoded, wide;
};

static void compare_instruction(void *context, const struct instruction *instruction)
{
	struct comparison *comparison = context;
	char line[32] = "";

	/* objdump joins a wait with the x87 instruction after it. */
	static bool after_wait;

	if (!after_wait || !text_after(instruction->text, "fn"))
		if (!fgets(line, sizeof line, comparison->expected) ||
		    strtoull(line, NULL, 16) != comparison->address)
			give_up("%s is at %" PRIx64 ", but objdump has %s", instruction->text,
				comparison->address, line);
	after_wait = text_equal(instruction->text, "fwait");
	comparison->address += instruction->size;
	comparison->count++;
	comparison->undecoded +=
		text_equal(instruction->text, "(bad)") || text_after(instruction->text, ".inst");
	comparison->wide += strstr(instruction->text, "%zmm") != NULL;
}

static void test_instruction_boundaries_of_libc_are_objdumps(void **state)
{
	need_disassembler();
	const char *libc = system_library("libc.so.6");
	auto_close int fd = open_regular(libc);
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct elf_section text = { 0 };
	bool is_x86 = text_equal(arch.name, "x86_64");

	assert_true(elf_file_open(&file, fd) && elf_file_section(&file, ".text", &text));
	struct cursor code = elf_section_bytes(&text);

	/* On arm64 the boundaries are fixed, and objdump is slow under emulation. */
	code.left = is_x86 ? code.left : 64 * KIB;
	shell("objdump -dz -j .text --no-show-raw-insn --stop-address=%" PRIu64
	      " %s | grep -o '^ *[0-9a-f]*:' >starts",
	      text.header.sh_addr + code.left, libc);
	auto_fclose FILE *expected = fopen("starts", "re");
	struct comparison comparison = { expected, text.header.sh_addr };

	arch.disassemble(&(struct machine_code){ code.at, code.left, comparison.address, 8 },
			 SYNTAX_ATT, compare_instruction, &comparison);
	assert_int_equal(getc(expected), EOF);
	assert_between(comparison.count, 16000, 1e7);
	assert_between(comparison.undecoded, 0, is_x86 ? 0 : 50);
	assert_between(comparison.wide, is_x86 ? 100 : 0, 1e6);
}

static void describe_instruction(void *text, const struct instruction *instruction)
{
	buffer_printf(text, "%s %d %" PRIx64 ";", instruction->text, instruction->flow,
		      instruction->target);
}

static const char *disassembled(const char *bytes, size_t size, uint8_t word_size,
				enum syntax syntax)
{
	struct buffer text = { 0 };

	arch.disassemble(&(struct machine_code){ (const uint8_t *)bytes, size, 0x1000, word_size },
			 syntax, describe_instruction, &text);
	return keep(buffer_take(&text));
}

static void test_syntax_and_flow(void **state)
{
	need_disassembler();
	if (text_equal(arch.name, "aarch64")) {
		assert_string_equal(
			disassembled(
				"\x3f\x23\x03\xd5\x02\0\0\x94\xe0\xff\xff\xb4\xc0\x03\x5f\xd6\0",
				17, 8, SYNTAX_ATT),
			"paciasp 0 0;bl #0x100c 1 100c;cbz x0, #0x1004 2 1004;ret 3 0;.inst 0x00000000 0 0;");
		return;
	}
	assert_string_equal(
		disassembled("\x48\x89\xe5\xe8\x08\0\0\0\x75\xf6\xc3\x0f", 12, 8, SYNTAX_ATT),
		"mov %rsp, %rbp 0 0;call 0x1010 1 1010;jnz 0x1000 2 1000;ret 3 0;(bad) 0 0;");
	assert_string_equal(disassembled("\xff\xe0", 2, 8, SYNTAX_ATT), "jmp *%rax 3 0;");
	assert_string_equal(disassembled("\x48\x89\xe5", 3, 4, SYNTAX_INTEL),
			    "dec eax 0 0;mov ebp, esp 0 0;");
}

static const char *line_of(const struct source_text *text, int number)
{
	struct buffer line = { 0 };

	return source_text_line(text, number, &line) ? keep(buffer_take(&line)) : "none";
}

static void test_source_as_people_save_it(void **state)
{
	CLEANUP(source_text_deinit) struct source_text text = { 0 }, huge = { 0 };

	write_file("a.c", format(BYTE_ORDER_MARK
				 "a\tb\r\ncaf\xe9\r\n\ncaf\xc3\xa9\rold mac\n%02000d\nlast",
				 0));
	shell("truncate -s 65M huge.c");
	auto_close int fd = open_regular("a.c"), huge_fd = open_regular("huge.c");

	assert_int_equal(source_text_read(&text, fd), 0);
	assert_string_equal(line_of(&text, 1), "a       b");
	assert_string_equal(line_of(&text, 2), "caf\xc3\xa9");
	assert_string_equal(line_of(&text, 3), "");
	assert_string_equal(line_of(&text, 4), "caf\xc3\xa9");
	assert_string_equal(line_of(&text, 5), "old mac");
	assert_string_equal(line_of(&text, 6), format("%01000d...", 0));
	assert_string_equal(line_of(&text, 7), "last");
	assert_string_equal(line_of(&text, 8), "none");
	assert_string_equal(line_of(&text, 0), "none");
	assert_int_equal(source_text_read(&huge, huge_fd), EFBIG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_instruction_boundaries_of_libc_are_objdumps),
		TEST(test_syntax_and_flow),
		TEST(test_source_as_people_save_it),
	};

	return RUN_TESTS(tests);
}
