#include "runtime/dotnet/unwind_info.h"

#include "base/cursor.h"
#include "base/mem.h"

enum unwind_operation {
	PUSH_REGISTER = 0,
	ALLOCATE_LARGE = 1,
	ALLOCATE_SMALL = 2,
	SET_FP = 3,
	SAVE_REGISTER = 4,
	SAVE_REGISTER_FAR = 5,
	SAVE_VECTOR = 8,
	SAVE_VECTOR_FAR = 9,
	SET_FP_LARGE = 11, /* .NET's own addition */
};

enum {
	UNWIND_VERSION = 1,
	HANDLER_FLAGS = 3 << 3, /* the only ones; with any other, it continues another function */
	RBP = 5,
	WORD = 8,
	LARGEST_FRAME = 1 << 28,
};

size_t unwind_info_size(const uint8_t header[UNWIND_HEADER_SIZE])
{
	return (header[0] & ~HANDLER_FLAGS) == UNWIND_VERSION
		       ? UNWIND_HEADER_SIZE + 2 * (size_t)header[2]
		       : 0;
}

/* Takes the slots that follow a code, and gives the number of bytes that the code is about. */
static int64_t take_operand(struct cursor *codes, unsigned operation, unsigned detail,
			    const uint8_t *info)
{
	switch (operation) {
	case PUSH_REGISTER:
		return WORD;
	case ALLOCATE_SMALL:
		return (int64_t)WORD * (detail + 1);
	case ALLOCATE_LARGE:
		return detail ? cursor_u32(codes) : (int64_t)WORD * cursor_u16(codes);
	case SET_FP:
		return (int64_t)16 * (info[3] >> 4);
	case SET_FP_LARGE:
		return (int64_t)16 * cursor_u32(codes);
	case SAVE_REGISTER:
	case SAVE_VECTOR:
		return cursor_u16(codes);
	case SAVE_REGISTER_FAR:
	case SAVE_VECTOR_FAR:
		return cursor_u32(codes);
	default:
		codes->failed = true;
		return 0;
	}
}

/* The codes go from the prologue's last instruction to its first, so from the base upwards. */
bool unwind_info_shape(const uint8_t *info, uint64_t offset, struct frame_shape *shape)
{
	struct cursor codes = cursor_over(info + UNWIND_HEADER_SIZE, 2 * (size_t)info[2]);
	int64_t height = 0, fp_height = 0;
	bool saves_fp = false;

	*shape = (struct frame_shape){ 0 };
	while (codes.left && !codes.failed) {
		unsigned done_at = cursor_u8(&codes), code = cursor_u8(&codes);
		unsigned operation = code & 0xf, detail = code >> 4;
		int64_t bytes = take_operand(&codes, operation, detail, info);

		if (done_at > offset)
			continue;
		shape->is_resumed |= !done_at;
		if (operation == PUSH_REGISTER && detail == RBP) {
			saves_fp = true;
			fp_height = height;
		}
		if (operation <= ALLOCATE_SMALL) {
			height += bytes;
		} else if (operation == SET_FP || operation == SET_FP_LARGE) {
			codes.failed |= (info[3] & 0xf) != RBP || saves_fp;
			shape->is_from_fp = true;
			height = -bytes;
		} else if (operation <= SAVE_REGISTER_FAR && detail == RBP) {
			return false;
		}
	}
	if (codes.failed || height < 0 || height > LARGEST_FRAME ||
	    height - fp_height > LARGEST_FRAME)
		return false;
	shape->size = (uint32_t)(height + WORD);
	shape->saved_fp = saves_fp ? (uint32_t)(height + WORD - fp_height) : 0;
	return true;
}

bool prologue_links_frame(const uint8_t *info, const uint8_t *code, size_t size)
{
	/* mov %rsp, %rbp; and lea N(%rsp), %rbp with a short and with a long N */
	static const char *const links[] = { "\x48\x8b\xec", "\x48\x8d\x6c\x24",
					     "\x48\x8d\xac\x24" };
	struct frame_shape body;

	if (!unwind_info_shape(info, UINT8_MAX, &body) || body.saved_fp != LINK_SIZE ||
	    body.is_resumed)
		return false;
	for (size_t i = 0; i < COUNT_OF(links); i++)
		if (memmem(code, size, links[i], strlen(links[i])))
			return true;
	return false;
}

enum {
	REX = 0x40,
	REX_B = 0x41, /* the register is one of r8 to r15 */
	REX_W = 0x48,
	POP = 0x58,
	RET = 0xc3,
	JMP_NEAR = 0xe9,
	JMP_SHORT = 0xeb,
	GROUP_5 = 0xff,
	GROUP_5_JMP = 4,
};

/* A switch jumps through a register, so a tail call that does so is marked with REX.W. */
static bool leaves_function(struct cursor code, size_t function_size)
{
	uint8_t first = cursor_u8(&code), opcode = (first & 0xf0) == REX ? cursor_u8(&code) : first;

	if (opcode == JMP_NEAR || opcode == JMP_SHORT) {
		int64_t distance =
			opcode == JMP_NEAR ? (int32_t)cursor_u32(&code) : (int8_t)cursor_u8(&code);

		return !code.failed &&
		       function_size - code.left + (uint64_t)distance >= function_size;
	}
	if (opcode != GROUP_5)
		return opcode == RET;
	uint8_t operand = cursor_u8(&code);

	return (operand >> 3 & 7) == GROUP_5_JMP && (operand >> 6 != 3 || (first & 0xf8) == REX_W);
}

/* An epilogue releases the locals in one instruction, before which the frame is whole. */
bool epilogue_shape(const uint8_t *code, size_t size, size_t offset, struct frame_shape *shape)
{
	struct cursor rest = cursor_from(cursor_over(code, size), offset);
	uint32_t popped = 0, before_fp = UINT32_MAX;

	for (;; popped += WORD) {
		struct cursor next = rest;
		uint8_t first = cursor_u8(&next),
			opcode = first == REX_B ? cursor_u8(&next) : first;

		if ((opcode & 0xf8) != POP || popped > LARGEST_FRAME)
			break;
		if (first == POP + RBP)
			before_fp = popped;
		rest = next;
	}
	if (!popped && !leaves_function(rest, size))
		return false;
	*shape = (struct frame_shape){ popped + WORD,
				       before_fp == UINT32_MAX ? 0 : popped + WORD - before_fp };
	return true;
}
