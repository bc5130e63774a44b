/*
 * The frames of .NET's x86-64 code. On Linux too, it describes each prologue with Windows's unwind
 * codes, keeps the stack pointer still after that unless it says otherwise, and gives epilogues a
 * form that can be recognised.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	UNWIND_HEADER_SIZE = 4,
	LONGEST_UNWIND_INFO = UNWIND_HEADER_SIZE + 2 * UINT8_MAX,
	/* The frame pointer is set no further than this past the end of the prologue. */
	LINK_AFTER_PROLOGUE = 12,
	LINK_SIZE = 16, /* the caller's frame pointer and the return address */
};

/* A method or one of its funclets, as a table of the runtime lists it. All three are offsets. */
struct runtime_function {
	uint32_t begin, end, unwind_info;
};

/* The CFA is the caller's stack pointer, just above the return address. */
struct frame_shape {
	uint32_t size;     /* from the base register to the CFA */
	uint32_t saved_fp; /* how far below the CFA the caller's frame pointer is; or 0 */
	bool is_from_fp;   /* the base is the frame pointer, as the method allocates on its stack */
	bool is_resumed;   /* it took over a running method's frame: on-stack replacement */
};

/* The size of the unwind information that starts with `header`, or 0 if that is none. */
size_t unwind_info_size(const uint8_t header[UNWIND_HEADER_SIZE]);

static inline size_t unwind_info_prologue_size(const uint8_t *info)
{
	return info[1];
}

/* The frame before the instruction at `offset`, unless that is in an epilogue. */
bool unwind_info_shape(const uint8_t *info, uint64_t offset, struct frame_shape *shape);

/* Whether a function with this prologue joins the chain of frame pointers. */
bool prologue_links_frame(const uint8_t *info, const uint8_t *code, size_t size);

/* If the instruction at `offset` of a whole function is in an epilogue, the frame before it. */
bool epilogue_shape(const uint8_t *code, size_t size, size_t offset, struct frame_shape *shape);
