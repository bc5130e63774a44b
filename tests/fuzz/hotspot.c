#include "tests/fuzz/hotspot.h"

#include "base/clock.h"
#include "tests/support/jvm_image.h"

static void change_image(struct jvm_image *image, struct cursor *input)
{
	for (uint8_t count = cursor_u8(input) % 32; count; count--) {
		uint16_t address = cursor_u16(input) % (JVM_IMAGE_SIZE - 1);

		jvm_image_put(image, address, cursor_u16(input), sizeof(uint16_t));
	}
}

static void step_frame(struct vm_reader *reader, struct cursor *input)
{
	uint64_t stack[16];
	struct vm_frame frame = { { (uint8_t *)stack, 0, sizeof stack },
				  .is_return = cursor_u8(input) & 1,
				  .time = clock_now() };
	struct vm_step step = { 0 };

	for (unsigned number = 0; number <= arch.native->pc; number++)
		register_set(&frame.registers, number, cursor_u16(input));
	for (size_t i = 0; i < COUNT_OF(stack); i++)
		stack[i] = cursor_u16(input);
	hotspot_reader.step(reader, &frame, &step);
	for (size_t i = 0; i < step.count; i++)
		if (step.frames[i].function && !strlen(step.frames[i].function->name) &&
		    !(step.frames[i].flags & SCRIPT_STUB))
			abort();
}

void fuzz_hotspot(struct cursor input)
{
	struct jvm_image image;
	struct process_memory *memory = &image.target.memory;

	jvm_image_init(&image, cursor_u8(&input));
	change_image(&image, &input);
	process_memory_begin(memory);
	struct vm_reader *reader = hotspot_reader.open(&image.target, &(struct error){ 0 });

	for (int i = 0; reader && input.left && i < 16; i++) {
		change_image(&image, &input);
		memory->failed = false;
		step_frame(reader, &input);
	}
	process_memory_end(memory);
	if (reader)
		hotspot_reader.close(reader);
	jvm_image_deinit(&image);
}
