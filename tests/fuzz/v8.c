#include "tests/fuzz/v8.h"

#include "base/clock.h"
#include "tests/support/v8_image.h"

enum {
	STACK = 0x7000000
};

/* One of the image's meaningful words, or its address, or a number. */
static uint64_t read_value(const struct v8_image *image, struct cursor *input)
{
	uint8_t kind = cursor_u8(input) % 4;
	uint16_t number = cursor_u16(input);
	uint64_t address = image->written.items[number % image->written.count], word;

	memcpy(&word, image->bytes + address, sizeof word);
	return (uint64_t[]){ word, address + 1, (uint64_t)(int16_t)number << 32, number }[kind];
}

static void change_image(struct v8_image *image, struct cursor *input)
{
	for (uint8_t count = cursor_u8(input) % 32; count; count--) {
		uint8_t *word = image->bytes +
				image->written.items[cursor_u16(input) % image->written.count];
		uint8_t byte = cursor_u8(input) % 16;

		if (byte < sizeof(uint64_t))
			word[byte] = cursor_u8(input);
		else
			memcpy(word, &(uint64_t){ read_value(image, input) }, sizeof(uint64_t));
	}
}

static void step_frame(const struct v8_image *image, struct vm_reader *reader, uint64_t earlier,
		       struct cursor *input)
{
	const uint64_t places[] = { V8_INTERPRETER, image->baseline, image->maglev,
				    image->turbofan };
	uint64_t stack[] = { 0, 0, image->total.bytecode, 0, image->total.closure, image->script,
			     0, 0 };
	uint8_t choices = cursor_u8(input);
	struct vm_frame frame = { { (uint8_t *)stack, STACK, sizeof stack },
				  .is_return = choices & 4,
				  .time = choices & 8 ? earlier : clock_now() };
	struct vm_step step = { 0 };

	if (choices & 16)
		stack[cursor_u8(input) % COUNT_OF(stack)] = read_value(image, input);
	for (unsigned number = 0; number < arch.native->pc; number++)
		register_set(&frame.registers, number, image->total.bytecode);
	register_set(&frame.registers, arch.native->pc, places[choices % 4] + cursor_u8(input));
	register_set(&frame.registers, arch.native->sp, STACK);
	register_set(&frame.registers, arch.native->fp, STACK + 48);
	v8_reader_ops.step(reader, &frame, &step);
	for (size_t i = 0; i < step.count; i++)
		if (step.frames[i].function && !*step.frames[i].function->name)
			abort();
	if (choices >= 0xe0)
		v8_reader_ops.forget(reader);
}

void fuzz_v8(struct cursor input)
{
	struct v8_image image;
	struct process_memory *memory = &image.target.memory;

	v8_image_init(&image);
	change_image(&image, &input);
	process_memory_begin(memory);
	struct vm_reader *reader = v8_reader_ops.open(&image.target, &(struct error){ 0 });

	for (int i = 0; reader && input.left && i < 32; i++) {
		uint64_t earlier = clock_now();

		change_image(&image, &input);
		image.bytes[V8_MARK_COMPACTS] += cursor_u8(&input) % 4;
		memory_refresh(memory);
		step_frame(&image, reader, earlier, &input);
	}
	process_memory_end(memory);
	if (reader)
		v8_reader_ops.close(reader);
	v8_image_deinit(&image);
}
