/* x86-64, and the 32-bit programs that it runs. */
#include "arch/arch.h"

#include "base/vec.h"
#include "os/kallsyms_line.h"

#include <elf.h>
#include <string.h>

/* A sample holds its registers in the order of their bits in the mask. */
enum {
	AX,
	BX,
	CX,
	DX,
	SI,
	DI,
	BP,
	SP,
	IP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15
};
#define SAMPLED_REGISTERS 0xff01ff /* all but the flags and the segments */

static const struct abi amd64 = {
	.word_size = 8,
	.register_count = 17,
	.sp = 7,
	.fp = 6,
	.pc = 16,
	.sampled_at = { AX, DX, CX, BX, SI, DI, BP, SP, R8, R9, R10, R11, R12, R13, R14, R15, IP },
	.signal_context = { .fp = 120, .sp = 160, .pc = 168 },
};

static const struct abi ia32 = {
	.word_size = 4,
	.register_count = 9,
	.sp = 4,
	.fp = 5,
	.pc = 8,
	.sampled_at = { AX, CX, DX, BX, SP, BP, SI, DI, IP },
};

static const char *const idle_functions[] = {
	"acpi_idle_do_entry",
	"acpi_idle_enter",
	"acpi_processor_ffh_cstate_enter",
	"acpi_safe_halt",
	"amd_e400_idle",
	"arch_cpu_idle",
	"cpu_idle_poll",
	"cpuidle_enter",
	"cpuidle_enter_state",
	"cpuidle_idle_call",
	"default_idle",
	"default_idle_call",
	"do_idle",
	"intel_idle",
	"intel_idle_ibrs",
	"intel_idle_irq",
	"intel_idle_xstate",
	"io_idle",
	"mwait_idle",
	"mwait_idle_with_hints",
	"native_safe_halt",
	"poll_idle",
	"pv_native_safe_halt",
	"tdx_safe_halt",
	"xen_hypercall_sched_op",
	"xen_safe_halt",
	NULL,
};

#define STARTS_WITH(code, size, bytes) \
	((size) >= sizeof(bytes) - 1 && memcmp(code, bytes, sizeof(bytes) - 1) == 0)

enum {
	PUSH_BP = 0x55,
	RET = 0xc3,
	CALL_RELATIVE = 0xe8,
	JMP_RELATIVE = 0xe9,
	JMP_SHORT = 0xeb,
	BND = 0xf2,
	GROUP_5 = 0xff, /* indirect calls and jumps */
};

/* Compilers move a few instructions between "push %rbp" and "mov %rsp, %rbp". */
enum {
	PUSH_TO_LINK = 24
};

static int64_t displacement(const uint8_t *code)
{
	int32_t value;

	memcpy(&value, code, sizeof value);
	return value;
}

static size_t endbr_length(const uint8_t *code, size_t size)
{
	return STARTS_WITH(code, size, "\xf3\x0f\x1e") && size > 3 && (code[3] | 1) == 0xfb ? 4 : 0;
}

static uint64_t plt_slot(const uint8_t *stub, size_t size, uint64_t address, uint64_t got,
			 size_t word_size)
{
	size_t at = endbr_length(stub, size);

	if (STARTS_WITH(stub + at, size - at, "\x41\xbb")) /* mold: mov $index, %r11d */
		at += 6;
	if (at < size && stub[at] == BND)
		at++;
	if (at + 6 > size || stub[at] != GROUP_5)
		return 0;
	uint64_t operand = (uint64_t)displacement(stub + at + 2);

	if (stub[at + 1] == 0x25) /* jmp *slot(%rip), which is absolute in 32-bit code */
		return word_size == 8 ? address + at + 6 + operand : (uint32_t)operand;
	return stub[at + 1] == 0xa3 ? (uint32_t)(got + operand) : 0; /* jmp *slot(%ebx) */
}

static uint64_t jump_target(const uint8_t *code, size_t size, uint64_t address)
{
	size_t at = endbr_length(code, size);

	if (at + 5 <= size && code[at] == JMP_RELATIVE)
		return address + at + 5 + (uint64_t)displacement(code + at + 1);
	if (at + 2 <= size && code[at] == JMP_SHORT)
		return address + at + 2 + (uint64_t)(int8_t)code[at + 1];
	return 0;
}

/* The length of the indirect call at `code`, or 0 if there is none. */
static size_t indirect_call_length(const uint8_t *code, size_t size)
{
	unsigned mode = code[1] >> 6, operation = code[1] >> 3 & 7, base = code[1] & 7;
	size_t length = 2;

	if (code[0] != GROUP_5 || operation != 2)
		return 0;
	if (mode == 3)
		return length;
	if (base == 4 && size > 2) { /* a SIB byte follows, with the real base */
		base = code[2] & 7;
		length++;
	} else if (base == 4) {
		return 0;
	}
	if (mode == 1)
		return length + 1;
	return mode == 2 || base == 5 ? length + 4 : length;
}

static enum call_kind call_before(const uint8_t code[CALL_WINDOW], int64_t *distance)
{
	const uint8_t *end = code + CALL_WINDOW;

	if (end[-5] == CALL_RELATIVE) {
		*distance = displacement(end - 4);
		return CALL_DIRECT;
	}
	for (size_t length = 2; length <= 7; length++)
		if (indirect_call_length(end - length, length) == length)
			return CALL_INDIRECT;
	return CALL_NONE;
}

static bool returns_from_signal(const uint8_t *code, size_t size)
{
	/* mov $SYS_rt_sigreturn, %rax or %eax; syscall */
	return STARTS_WITH(code, size, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05") ||
	       STARTS_WITH(code, size, "\xb8\x0f\0\0\0\x0f\x05");
}

/* It clears the frame pointer, which marks the outermost frame, and exits after the call. */
static bool starts_thread(const uint8_t code[CALL_WINDOW], size_t size)
{
	/* xor %ebp, %ebp; and later: syscall; hlt */
	return memmem(code, CALL_WINDOW, "\x31\xed", 2) &&
	       memmem(code + CALL_WINDOW, size, "\x0f\x05\xf4", 3);
}

static size_t epilogue_size(const uint8_t *code, size_t size)
{
	/* add $N, %rsp; ret */
	bool found = size > 4 && STARTS_WITH(code, size, "\x48\x83\xc4") && code[4] == RET;

	return found && code[3] <= INT8_MAX ? code[3] : 0;
}

/* The length of a "mov %rsp, %rbp" or "mov %esp, %ebp" at `code`, or 0. */
static size_t link_length(const uint8_t *code, size_t size)
{
	size_t rex = size && code[0] == 0x48;
	bool links = STARTS_WITH(code + rex, size - rex, "\x89\xe5") ||
		     STARTS_WITH(code + rex, size - rex, "\x8b\xec");

	return links ? rex + 2 : 0;
}

static bool follows_push(const uint8_t *code, size_t at)
{
	size_t reach = at < PUSH_TO_LINK ? at : PUSH_TO_LINK;

	return memchr(code + at - reach, PUSH_BP, reach);
}

static size_t count_frame_links(const uint8_t *code, size_t size)
{
	size_t count = 0;

	for (size_t at = 0; at < size; at++) {
		size_t length = link_length(code + at, size - at);

		/* HotSpot stores %rbp in a frame that it has made already. */
		bool follows_store = at >= 5 && STARTS_WITH(code + at - 5, 5, "\x48\x89\x6c\x24");

		if (length && (follows_push(code, at) || follows_store)) {
			count++;
			at += length - 1;
		}
	}
	return count;
}

/* Whether `code` begins with a push, or has a "sub $N, %rsp" anywhere. */
static bool moves_stack_pointer(const uint8_t *code, size_t size)
{
	size_t at = endbr_length(code, size);

	if (at < size && code[at] == 0x41) /* of %r8 to %r15 */
		at++;
	return (at < size && (code[at] & 0xf8) == 0x50) || memmem(code, size, "\x83\xec", 2) ||
	       memmem(code, size, "\x81\xec", 2);
}

/* Whether `at` is after a "push %rbp" and no later than the link that follows it. */
static bool is_before_link(const uint8_t *code, size_t size, size_t at)
{
	size_t first = endbr_length(code, size);

	if (link_length(code + at, size - at))
		return follows_push(code, at);
	return code[first] == PUSH_BP && at > first && !count_frame_links(code, at) &&
	       count_frame_links(code, size < first + PUSH_TO_LINK ? size : first + PUSH_TO_LINK);
}

static enum frame_phase frame_phase(const uint8_t *code, size_t size, size_t at)
{
	if (at >= size || code[at] == RET)
		return FRAME_ABSENT;
	if (is_before_link(code, size, at))
		return FRAME_PUSHED;
	if (!count_frame_links(code, at))
		return moves_stack_pointer(code, at) ? FRAME_UNKNOWN : FRAME_ABSENT;
	/* A tail call just after "pop %rbp" or "leave". */
	bool unlinked = code[at - 1] == 0x5d || code[at - 1] == 0xc9;
	bool jumps = code[at] == JMP_RELATIVE || code[at] == JMP_SHORT || code[at] == GROUP_5;

	return unlinked && jumps ? FRAME_ABSENT : FRAME_LINKED;
}

/* Under page-table isolation, each CPU once entered system calls through a page of its own. */
static void extra_kernel_maps(FILE *kallsyms, extra_map_visitor *visit, void *context)
{
	struct extra_map map = { "__entry_SYSCALL_64_trampoline" };
	VEC(uint64_t) pages = { 0 };

	for (struct kallsyms_line line; kallsyms_next_line(kallsyms, &line);) {
		if (text_equal(line.name, map.name))
			vec_push(&pages, line.address);
		else if (text_equal(line.name, "_entry_trampoline"))
			map.original = line.address;
	}
	vec_foreach(page, &pages) {
		map.start = *page;
		map.end = *page + 4 * KIB;
		if (map.original && map.start < map.end)
			visit(context, &map);
	}
	vec_free(&pages);
}

const struct arch arch = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.compat_elf_machine = EM_386,
	.sampled_registers = SAMPLED_REGISTERS,
	.native = &amd64,
	.compat = &ia32,
	.idle_functions = idle_functions,
	.extra_kernel_maps = extra_kernel_maps,
	.extra_kernel_maps_until = 4,
	.disassemble = arch_disassemble,
#ifdef HAVE_DISASSEMBLER
	.decode_effect = arch_decode_effect,
#endif
	.longest_plt_stub = 16,
	.plt_slot = plt_slot,
	.irelative_32 = R_386_IRELATIVE,
	.irelative_64 = R_X86_64_IRELATIVE,
	.jump_target = jump_target,
	.call_before = call_before,
	.returns_from_signal = returns_from_signal,
	.starts_thread = starts_thread,
	.epilogue_size = epilogue_size,
	.frame_phase = frame_phase,
	.count_frame_links = count_frame_links,
};
