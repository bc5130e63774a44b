/* The text of instructions, as objdump writes it. */
#include "arch/arch.h"
#include "tests/support/support.h"

static void add_text(void *context, const struct instruction *instruction)
{
	buffer_printf(context, "%s\n", instruction->text);
}

static void test_an_indirect_branch_has_one_star(void **state)
{
	static const uint8_t bytes[] = {
		0xff, 0xd0,                   /* through a register */
		0xff, 0x50, 0x08,             /* through memory */
		0xff, 0x15, 0x10, 0,    0, 0, /* through the GOT */
		0x3e, 0xff, 0xe0,             /* notrack */
		0xff, 0x24, 0xc5, 0x10, 0, 0, 0, 0xe8, 0, 0, 0, 0,
	};
	disassembler *disassemble = arch_disassemble;
	struct buffer text = { 0 };

	skip_unless(disassemble && matches(shell("uname -m"), "x86_64"),
		    "there is no disassembler for x86-64");
	disassemble(&(struct machine_code){ bytes, sizeof bytes, 0x1000, 8 }, SYNTAX_ATT, add_text,
		    &text);
	const char *lines = keep(buffer_take(&text));

	assert_matches(lines,
		       "^callq? +\\*%rax\ncallq? +\\*0x0*8\\(%rax\\)\ncallq? +\\*[^*]+\n"
		       "notrack jmpq? +\\*%rax\njmpq? +\\*0x0*10\\([^*]+\ncallq? +0x0*101a$");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_an_indirect_branch_has_one_star),
	};

	return RUN_TESTS(tests);
}
