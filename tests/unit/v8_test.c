/* V8's reader, on a made-up process whose collections the tests make by hand. */
#include "tests/support/needs.h"

#include "tests/support/v8_image.h"

#include <elf.h>

#define need_decoder() \
	skip_unless(arch.elf_machine == EM_X86_64 && arch.decode_effect, "it needs Zydis on x86-64")

enum {
	RCX = 2,
	R9 = 9,
	R12 = 12,
	STACK = 0x7000000,
	FRAME = STACK + 48,
	CALLER = 0x1234, /* the word on top of the stack */
};

static struct v8_image image;
static struct vm_reader *reader;
static struct vm_step step;
static uint64_t stack[8];

static struct vm_reader *open_reader(struct error *error)
{
	process_memory_begin(&image.target.memory);
	struct vm_reader *opened = v8_reader_ops.open(&image.target, error);

	process_memory_end(&image.target.memory);
	return opened;
}

/* A frame of that function, at its second bytecode. The sample is taken now. */
static struct vm_frame frame_of(struct v8_image_function function, uint64_t pc, bool is_return)
{
	struct vm_frame frame = { { (uint8_t *)stack, STACK, sizeof stack },
				  .is_return = is_return,
				  .time = clock_now() };

	memcpy(stack,
	       (uint64_t[]){ CALLER, UINT64_C(65) << 32, function.bytecode, 0, function.closure,
			     image.script, 0, 0 },
	       sizeof stack);
	register_set(&frame.registers, arch.native->pc, pc);
	register_set(&frame.registers, arch.native->sp, STACK);
	register_set(&frame.registers, arch.native->fp, FRAME);
	return frame;
}

static struct vm_frame return_to(uint64_t pc)
{
	return frame_of(image.total, pc, true);
}

static struct vm_frame stopped_at(uint64_t pc)
{
	return frame_of(image.total, pc, false);
}

/* Steps as the engine does, and returns the frames from the innermost on, as "name:line ". */
static const char *describe(struct vm_frame frame)
{
	struct process_memory *memory = &image.target.memory;
	struct buffer text = { 0 };

	memory->deferred = false;
	step = (struct vm_step){ 0 };
	v8_reader_ops.step(reader, &frame, &step);
	if (memory->deferred) {
		step = (struct vm_step){ 0 };
		process_memory_begin(memory);
		v8_reader_ops.step(reader, &frame, &step);
		process_memory_end(memory);
	}
	for (const struct script_frame *at = step.frames; at < step.frames + step.count; at++)
		buffer_printf(&text, "%s:%u ", at->function ? at->function->name : "?", at->line);
	return step.count ? keep(buffer_take(&text)) : "";
}

/* The first sample makes the reader find the heap. */
static void start_reading(void)
{
	reader = open_reader(&(struct error){ 0 });
	assert_non_null(reader);
	describe(return_to(V8_IMAGE_SIZE - 8));
}

static void collect(void)
{
	image.bytes[V8_MARK_COMPACTS]++;
}

static int set_up(void **state)
{
	v8_image_init(&image);
	reader = NULL;
	return scratch_enter(state);
}

static int tear_down(void **state)
{
	if (reader)
		v8_reader_ops.close(reader);
	v8_image_deinit(&image);
	return scratch_leave(state);
}

#define assert_frames(frame, expected) assert_string_equal(describe(frame), expected)
#define INTERPRETER "Builtins_InterpreterEntryTrampoline:0 "
#define INLINED "price:2 total:6 "

static void test_every_tier_has_one_function(void **state)
{
	need_decoder();
	start_reading();
	assert_frames(return_to(V8_INTERPRETER_RETURN), INTERPRETER "total:6 ");
	const struct script_function *total = step.frames[1].function;

	assert_string_equal(total->file, "cart.js");
	assert_string_equal(total->place, "4:15");
	assert_int_equal(step.frames[1].flags, SCRIPT_ADDED);
	assert_frames(stopped_at(image.baseline + 7), "total:5 ");
	assert_frames(stopped_at(image.baseline + 8), "total:6 ");
	assert_ptr_equal(step.frames[0].function, total);
	for (int tier = TIER_MIDDLE; tier <= TIER_OPTIMISED; tier++) {
		uint64_t code = tier == TIER_MIDDLE ? image.maglev : image.turbofan;

		assert_frames(return_to(code + V8_LAZY_EXIT), INLINED);
		assert_frames(return_to(code + V8_AFTER_CALL), INLINED);
		assert_int_equal(step.frames[0].flags, SCRIPT_INLINED);
		assert_int_equal(step.frames[1].tier, tier);
		assert_ptr_equal(step.frames[1].function, total);
		assert_frames(stopped_at(code + V8_AFTER_POP), "total:0 ");
	}
}

static void test_native_code_is_not_read(void **state)
{
	need_decoder();
	start_reading();
	assert_frames(stopped_at(0x1000), "");
	assert_int_equal(step.caller, CALLER_BY_UNWINDER);
	assert_false(image.target.memory.deferred);
}

static void assert_caller(struct vm_frame frame, uint64_t pc)
{
	describe(frame);
	assert_int_equal(step.caller, CALLER_IN_REGISTERS);
	assert_int_equal(step.registers.values[arch.native->pc], pc);
	assert_int_equal(step.registers.values[arch.native->fp], FRAME);
}

static void test_code_without_a_frame(void **state)
{
	need_decoder();
	start_reading();
	struct vm_frame pushing = stopped_at(V8_PUSH_ARGS + 2);

	register_set(&pushing.registers, RCX, 0x5678);
	assert_caller(pushing, 0x5678);
	assert_caller(stopped_at(V8_PUSH_ARGS), CALLER);
	assert_caller(stopped_at(V8_INTERPRETER), CALLER);
	assert_int_equal(step.count, 1);
	assert_caller(stopped_at(image.baseline), CALLER);
	assert_caller(stopped_at(image.turbofan), CALLER);
	assert_caller(stopped_at(image.turbofan + V8_AFTER_PUSH), stack[1]);
	assert_caller(stopped_at(image.turbofan + V8_AFTER_POP), CALLER);
	describe(stopped_at(image.turbofan + V8_AFTER_POP - 1));
	assert_int_equal(step.caller, CALLER_BY_LINK);
}

static void test_a_half_built_frame_has_no_function(void **state)
{
	need_decoder();
	start_reading();
	struct vm_frame frame = stopped_at(V8_INTERPRETER + 6);

	register_set(&frame.registers, arch.native->sp, FRAME - 16);
	assert_frames(frame, INTERPRETER);
	assert_int_equal(step.caller, CALLER_BY_LINK);
}

static void test_a_handler_has_the_newer_offset(void **state)
{
	need_decoder();
	start_reading();
	struct vm_frame frame = stopped_at(V8_HANDLER);

	stack[0] = V8_INTERPRETER_RETURN;
	register_set(&frame.registers, R12, image.total.bytecode);
	register_set(&frame.registers, R9, 63);
	assert_frames(frame, "Builtins_AddHandler:0 ");
	frame.registers = step.registers;
	frame.is_return = true;
	assert_frames(frame, INTERPRETER "total:5 ");
}

static void assert_named(uint64_t string, const char *expected)
{
	v8_image_set(&image, image.total.scope, V8_FUNCTION_NAME, string);
	v8_reader_ops.forget(reader);
	describe(return_to(V8_INTERPRETER_RETURN));
	assert_string_equal(step.frames[1].function ? step.frames[1].function->name : "?",
			    expected);
}

static void test_every_form_of_string(void **state)
{
	need_decoder();
	start_reading();
	uint64_t latin = v8_image_text(&image, "caf\xe9");
	uint64_t wide = v8_image_string(&image, V8_SEQUENTIAL, 4, 0xd800dc9cd83503c0, 0);
	uint64_t cons = v8_image_string(&image, V8_CONS, 8, latin, wide);
	uint64_t endless = v8_image_string(&image, V8_THIN, 4, 0, 0);

	assert_named(latin, "café");
	assert_named(cons, "caféπ𝒜\xef\xbf\xbd");
	assert_named(v8_image_string(&image, V8_SLICED, 3, cons, UINT64_C(2) << 32), "féπ");
	assert_named(v8_image_string(&image, V8_THIN, 4, latin, 0), "café");
	assert_named(v8_image_string(&image, V8_EXTERNAL | V8_ONE_BYTE, 3, 0, latin + 15), "caf");
	assert_named(v8_image_text(&image, ""), "(anonymous)");
	assert_named(v8_image_string(&image, V8_CONS, 9, latin, wide), "?");
	v8_image_set(&image, endless, 16, endless);
	assert_named(endless, "?");
}

static void test_a_modules_url_becomes_a_path(void **state)
{
	need_decoder();
	v8_image_set(&image, image.script, V8_SCRIPT_NAME,
		     v8_image_text(&image, "file:///my%20shop/cart.mjs?v=2"));
	start_reading();
	describe(stopped_at(image.baseline));
	assert_string_equal(step.frames[0].function->file, "/my shop/cart.mjs");
}

static void test_bytecode_needs_a_closure_that_owns_it(void **state)
{
	need_decoder();
	start_reading();
	struct v8_image_function stale = image.total;

	stale.closure = image.price.closure;
	assert_frames(frame_of(stale, V8_INTERPRETER_RETURN, true), INTERPRETER "?:0 ");
	assert_frames(return_to(V8_INTERPRETER_RETURN), INTERPRETER "total:6 ");
	assert_frames(frame_of(stale, V8_INTERPRETER_RETURN, true), INTERPRETER "total:6 ");
}

static void test_baseline_code_without_a_copy_of_its_frame(void **state)
{
	need_decoder();
	start_reading();
	struct vm_frame frame = stopped_at(image.baseline + V8_AFTER_CALL);

	frame.copy.size = 0;
	assert_frames(frame, "total:6 ");
}

static void test_a_dead_function_has_no_name(void **state)
{
	need_decoder();
	start_reading();
	describe(return_to(V8_INTERPRETER_RETURN));
	struct vm_frame frame = return_to(V8_INTERPRETER_RETURN);

	collect();
	v8_image_set(&image, image.script_list, 32, 3);
	assert_frames(frame, INTERPRETER "?:0 ");
}

static void test_code_that_was_replaced_after_the_sample(void **state)
{
	need_decoder();
	start_reading();
	assert_frames(return_to(image.turbofan + V8_AFTER_CALL), INLINED);
	struct vm_frame old = return_to(image.turbofan + V8_AFTER_CALL);

	collect();
	v8_image_optimise(&image, image.turbofan, image.price.shared, 3);
	assert_frames(old, "?:0 ");
	assert_int_equal(step.caller, CALLER_BY_LINK);
	assert_frames(return_to(image.turbofan + V8_AFTER_CALL), "price:2 price:6 ");
}

static void test_code_that_outlived_a_collection(void **state)
{
	need_decoder();
	start_reading();
	describe(return_to(image.turbofan + V8_AFTER_CALL));
	struct vm_frame seen = return_to(image.turbofan + V8_AFTER_CALL);
	struct vm_frame unseen = return_to(image.maglev + V8_AFTER_CALL);

	collect();
	assert_frames(seen, INLINED);
	assert_frames(unseen, "?:0 ");
}

static void test_two_collections_take_a_witness(void **state)
{
	need_decoder();
	start_reading();
	describe(return_to(V8_INTERPRETER_RETURN));
	struct vm_frame frame = return_to(V8_INTERPRETER_RETURN);

	collect();
	collect();
	assert_frames(frame, INTERPRETER "total:6 ");
	stack[4] = image.price.closure;
	assert_frames(frame, INTERPRETER "?:0 ");
}

static void test_other_code_within_dead_code(void **state)
{
	need_decoder();
	start_reading();
	uint64_t inner = image.turbofan + 64;

	describe(return_to(image.turbofan + V8_AFTER_CALL));
	struct vm_frame last = return_to(image.turbofan + V8_AFTER_CALL);

	collect();
	assert_frames(last, INLINED);
	v8_image_optimise(&image, inner, image.price.shared, 3);
	struct vm_frame frame = frame_of(image.price, inner + V8_AFTER_CALL, true);

	collect();
	v8_image_put(&image, inner - 32, 0);
	assert_frames(frame, "?:0 ");
}

static void test_nothing_new_is_read_during_a_collection(void **state)
{
	need_decoder();
	start_reading();
	describe(return_to(image.turbofan + V8_AFTER_CALL));
	image.bytes[V8_GC_STATE] = 2;
	collect();
	for (int i = 0; i < 3; i++) {
		assert_frames(return_to(image.turbofan + V8_AFTER_CALL), INLINED);
		assert_frames(return_to(image.maglev + V8_AFTER_CALL), "?:0 ");
	}
}

static void test_another_isolate_at_the_same_address(void **state)
{
	need_decoder();
	start_reading();
	struct vm_frame unread = return_to(image.maglev + V8_AFTER_CALL);

	describe(return_to(image.turbofan + V8_AFTER_CALL));
	struct vm_frame old = return_to(image.turbofan + V8_AFTER_CALL);

	v8_image_put(&image, V8_ROOT, image.script);
	v8_image_set(&image, image.total.scope, V8_FUNCTION_NAME, v8_image_text(&image, "other"));
	assert_frames(unread, "?:0 ");
	assert_frames(old, "?:0 ");
	assert_frames(return_to(image.turbofan + V8_AFTER_CALL), "price:2 other:6 ");
}

static void test_a_pointer_to_just_below_the_isolate_is_not_taken_for_it(void **state)
{
	need_decoder();
	v8_image_put(&image, V8_HEAP, V8_HEAP - 64 * KIB);
	start_reading();
	assert_frames(return_to(V8_INTERPRETER_RETURN), INTERPRETER "total:6 ");
}

static void test_what_cannot_be_read_gives_its_version(void **state)
{
	need_decoder();
	struct error error = { 0 };

	image.bytes[V8_MAJOR] = 14;
	assert_null(open_reader(&error));
	assert_matches(error.message, "version 14.6.233, and heattop reads");
	image.bytes[V8_MAJOR] = 13;
	image.target.symbols.symbols.count--;
	assert_null(open_reader(&error));
	assert_matches(error.message, "version 13.6.233 does not describe v8::internal::Heap");
}

#define V8_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		V8_TEST(test_every_tier_has_one_function),
		V8_TEST(test_native_code_is_not_read),
		V8_TEST(test_code_without_a_frame),
		V8_TEST(test_a_half_built_frame_has_no_function),
		V8_TEST(test_a_handler_has_the_newer_offset),
		V8_TEST(test_every_form_of_string),
		V8_TEST(test_a_modules_url_becomes_a_path),
		V8_TEST(test_bytecode_needs_a_closure_that_owns_it),
		V8_TEST(test_baseline_code_without_a_copy_of_its_frame),
		V8_TEST(test_a_dead_function_has_no_name),
		V8_TEST(test_code_that_was_replaced_after_the_sample),
		V8_TEST(test_code_that_outlived_a_collection),
		V8_TEST(test_two_collections_take_a_witness),
		V8_TEST(test_other_code_within_dead_code),
		V8_TEST(test_nothing_new_is_read_during_a_collection),
		V8_TEST(test_another_isolate_at_the_same_address),
		V8_TEST(test_a_pointer_to_just_below_the_isolate_is_not_taken_for_it),
		V8_TEST(test_what_cannot_be_read_gives_its_version),
	};

	return RUN_TESTS(tests);
}
