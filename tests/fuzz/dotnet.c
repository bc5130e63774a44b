#include "tests/fuzz/dotnet.h"

#include "base/number.h"
#include "runtime/dotnet/diagnostics.h"
#include "runtime/dotnet/entry_points.h"
#include "runtime/dotnet/reader.h"
#include "runtime/dotnet/spelling.h"
#include "runtime/dotnet/unwind_info.h"

#include <sys/mman.h>
#include <sys/stat.h>

/* The input is there twice: as an image after its header, and as a heap. */
#define IMAGE UINT64_C(0x100000000)
#define HEAP UINT64_C(0x100100000)
#define MAPS                                                 \
	"100000000-100000400 r--p 00000000 08:01 7 /a.dll\n" \
	"100000400-100100000 r-xp 00000400 08:01 7 /a.dll\n" \
	"100100000-100200000 r-xs 00000000 00:01 9 /memfd:heap\n"

enum {
	STACK = 0x10000,
	STACK_SIZE = 128,
	FRAMES = 4,
	FRAME_SIZE = 6,
	FUNCTIONS = 256,
};

static const struct host host = { "dotnet", "sys" };

static void write_maps(void)
{
	static bool is_written;

	if (is_written)
		return;
	mkdir("dotnet", 0700);
	mkdir("dotnet/1", 0700);
	auto_fclose FILE *maps = fopen("dotnet/1/maps", "we");

	is_written = maps && fputs(MAPS, maps) >= 0;
}

static void open_memory(struct process_memory *memory, struct cursor bytes)
{
	memory->fd = memfd_create("memory", MFD_CLOEXEC);
	if (pwrite(memory->fd, bytes.at, bytes.left, IMAGE) < 0 ||
	    pwrite(memory->fd, bytes.at, bytes.left, HEAP) < 0 ||
	    ftruncate(memory->fd, (off_t)(HEAP + roundup(bytes.left, 4 * KIB))) != 0)
		abort();
	process_memory_begin(memory);
}

static void close_memory(struct process_memory *memory)
{
	process_memory_end(memory);
	process_memory_close(memory);
}

static struct vm_frame take_frame(struct cursor *input, const void *stack)
{
	uint8_t flags = cursor_u8(input);
	struct vm_frame frame = { { stack, STACK, STACK_SIZE },
				  .is_return = flags & 1,
				  .time = flags & 2 ? 1 : UINT64_MAX / 2 };

	register_set(&frame.registers, arch.native->pc,
		     (flags & 4 ? HEAP : IMAGE) + cursor_u32(input) % MIB);
	register_set(&frame.registers, arch.native->fp, STACK + cursor_u8(input));
	if (!(flags & 8))
		register_set(&frame.registers, arch.native->sp, STACK);
	return frame;
}

void fuzz_dotnet(struct cursor input)
{
	struct cursor frames = input;
	struct vm_target target = { &host, 1, 1 };
	static struct vm_step step;
	struct error error;

	cursor_take(&input, FRAMES * FRAME_SIZE);
	const void *stack = cursor_take(&input, STACK_SIZE);

	if (!stack || !arch.native)
		return;
	write_maps();
	open_memory(&target.memory, input);
	struct vm_reader *reader = dotnet_reader.open(&target, &error);

	for (int i = 0; i < FRAMES; i++) {
		struct vm_frame frame = take_frame(&frames, stack);

		step.caller = CALLER_BY_UNWINDER;
		step.count = 0;
		dotnet_reader.step(reader, &frame, &step);
		if (step.count > 1 || (step.count && !*step.frames[0].function->name))
			abort();
	}
	dotnet_reader.close(reader);
	close_memory(&target.memory);
}

static void fuzz_unwind_info(struct cursor input, size_t offset)
{
	struct frame_shape shape;

	if (epilogue_shape(input.at, input.left, offset, &shape) && shape.saved_fp > shape.size)
		abort();
	if (input.left < UNWIND_HEADER_SIZE || !unwind_info_size(input.at) ||
	    unwind_info_size(input.at) > input.left)
		return;
	unwind_info_shape(input.at, offset, &shape);
	prologue_links_frame(input.at, input.at, input.left);
}

static void fuzz_metadata(struct cursor input, size_t offset)
{
	struct process_memory memory;
	struct metadata metadata;

	open_memory(&memory, input);
	if (metadata_open(&metadata, &memory, IMAGE)) {
		free(name_of_method(&metadata, offset % FUNCTIONS));
		memory.failed = false;
		free(name_of_instance(&metadata, cursor_from(input, offset)));
	}
	close_memory(&memory);
}

void fuzz_dotnet_formats(struct cursor input)
{
	uint16_t offset = cursor_u16(&input);
	struct entry_points points = { (uint32_t[FUNCTIONS]){ 0 }, FUNCTIONS };
	struct error error;

	if (input.failed)
		return;
	dotnet_judge_reply(input.at, input.left, &error);
	entry_points_add_methods(&points, input);
	entry_points_add_instances(&points, input);
	fuzz_unwind_info(input, offset);
	fuzz_metadata(input, offset);
}
