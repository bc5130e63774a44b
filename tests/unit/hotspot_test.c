/* The reader of a JVM's frames, on a made-up JVM. */
#include "runtime/hotspot/jvm.h"
#include "runtime/hotspot/numbers.h"
#include "runtime/hotspot/spelling.h"
#include "tests/support/jvm_image.h"
#include "tests/support/support.h"

#include <elf.h>

#define need_reader()                                                    \
	skip_unless(arch.elf_machine == EM_X86_64 && arch.decode_effect, \
		    "it needs x86-64 and Zydis")

enum {
	STACK = 0x70000,
	LINK = 12, /* the word of the stack at which rbp points */
};

static struct jvm_image image;
static struct vm_reader *reader;
static struct vm_step step;
static uint64_t stack[24];

static const char *open_image(void)
{
	struct error error = { 0 };

	process_memory_begin(&image.target.memory);
	reader = hotspot_reader.open(&image.target, &error);
	process_memory_end(&image.target.memory);
	return format("%s", error.message);
}

static void start_jvm(int version)
{
	jvm_image_init(&image, version);
	assert_string_equal(open_image(), "");
	assert_non_null(reader);
	for (size_t i = 0; i < COUNT_OF(stack); i++)
		stack[i] = JVM_CODE + i;
	stack[LINK - 1] = STACK + 8 * (LINK + 4);
	stack[LINK - 3] = JVM_TOTAL;
	stack[LINK - 8] = JVM_TOTAL + JVM_BYTECODE + 5;
}

static void end_jvm(void)
{
	if (reader)
		hotspot_reader.close(reader);
	jvm_image_deinit(&image);
}

/* Its frames as "name:line", the innermost first. It reads memory only if it has to, as vm.c does.
 */
static const char *frames_at(uint64_t pc, bool is_return, uint64_t time)
{
	struct process_memory *memory = &image.target.memory;
	struct vm_frame frame = { { (uint8_t *)stack, STACK, sizeof stack },
				  .is_return = is_return,
				  .time = time };
	struct buffer text = { 0 };

	register_set(&frame.registers, RIP, pc);
	register_set(&frame.registers, RSP, STACK);
	register_set(&frame.registers, RBP, STACK + 8 * LINK);
	register_set(&frame.registers, R13, JVM_TOTAL + JVM_BYTECODE);
	step = (struct vm_step){ 0 };
	memory->failed = memory->deferred = false;
	hotspot_reader.step(reader, &frame, &step);
	if (memory->deferred) {
		step = (struct vm_step){ 0 };
		process_memory_begin(memory);
		hotspot_reader.step(reader, &frame, &step);
		process_memory_end(memory);
	}
	for (const struct script_frame *at = step.frames; at < step.frames + step.count; at++)
		buffer_printf(&text, "%s:%u;", at->function ? at->function->name : "?", at->line);
	return keep(buffer_take(&text));
}

#define assert_frames(pc, is_return, expected) \
	assert_string_equal(frames_at(pc, is_return, clock_now()), expected)

static void assert_return_address_in(size_t word)
{
	assert_int_equal(step.caller, CALLER_IN_REGISTERS);
	assert_int_equal(step.registers.values[RIP], stack[word]);
}

static void test_inlined_methods_and_lines_in_each_form(void **state)
{
	need_reader();
	for (int version = 17; version <= 25; version += 4) {
		start_jvm(version);
		assert_frames(JVM_RETURN, true, "shop.Cart.price:7;shop.Cart.total:9;");
		assert_int_equal(step.frames[0].flags, SCRIPT_INLINED);
		assert_int_equal(step.frames[1].tier, TIER_OPTIMISED);
		assert_string_equal(step.frames[1].function->file, "shop/Cart.java");
		assert_return_address_in(5);
		end_jvm();
	}
}

static void test_the_caller_is_found_at_each_instruction(void **state)
{
	static const struct {
		uint64_t pc;
		size_t return_address;
	} places[] = { { JVM_CODE, 0 },       { JVM_CODE + 1, 1 },    { JVM_CODE + 5, 5 },
		       { JVM_PUSHED - 1, 5 }, { JVM_PUSHED, 6 },      { JVM_RETURN, 5 },
		       { JVM_EPILOGUE, 1 },   { JVM_EPILOGUE + 1, 0 } };

	need_reader();
	start_jvm(21);
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		size_t word = places[i].return_address;

		assert_matches(frames_at(places[i].pc, false, clock_now()), "total:[0-9]+;$");
		assert_return_address_in(word);
		assert_int_equal(step.registers.values[RSP], STACK + 8 * (word + 1));
		assert_int_equal(step.registers.values[RBP],
				 word ? stack[word - 1] : STACK + 8 * LINK);
	}
	assert_frames(JVM_CALL_STUB, false, "stub to the interpreter:0;");
	assert_return_address_in(0);
	assert_frames(JVM_CODE + 9, true, "");
	assert_int_equal(step.caller, CALLER_UNKNOWN);
	end_jvm();
}

static void test_an_interpreted_frame_must_agree_with_its_method(void **state)
{
	need_reader();
	start_jvm(21);
	assert_frames(JVM_CODELET + 8, true, "shop.Cart.total:9;");
	assert_return_address_in(LINK + 1);
	assert_frames(JVM_CODELET + 8, false, "shop.Cart.total:7;");
	stack[LINK - 3] = JVM_PRICE;
	assert_frames(JVM_CODELET + 8, true, "Interpreter:0;");
	assert_int_equal(step.caller, CALLER_UNKNOWN);
	end_jvm();
}

static void test_a_source_file_beyond_the_pool_costs_only_the_file(void **state)
{
	need_reader();
	start_jvm(21);
	jvm_image_put(&image, JVM_TOTAL + JVM_SOURCE_INDEX, 9000, 2);
	assert_frames(JVM_RETURN, true, "shop.Cart.price:7;shop.Cart.total:9;");
	assert_string_equal(step.frames[1].function->file, "");
	end_jvm();
}

static void collect(void)
{
	image.bytes[JVM_MARKINGS] += 2;
}

static void test_code_that_was_replaced_after_its_sample_has_no_name(void **state)
{
	need_reader();
	start_jvm(21);
	assert_frames(JVM_RETURN, true, "shop.Cart.price:7;shop.Cart.total:9;");
	uint64_t before = clock_now();

	collect();
	assert_matches(frames_at(JVM_RETURN, true, before), "price");
	before = clock_now();
	collect();
	image.bytes[JVM_COMPILE_ID]++;
	image.bytes[JVM_PRICE + JVM_NAME] = 't';
	assert_string_equal(frames_at(JVM_RETURN, true, before), "?:0;");
	assert_int_equal(step.caller, CALLER_UNKNOWN);
	assert_frames(JVM_RETURN, true, "shop.Cart.trice:7;shop.Cart.total:9;");
	end_jvm();
}

/* Another method may have had the address in between. */
static void test_a_method_that_looks_the_same_after_an_unloading_proves_nothing(void **state)
{
	need_reader();
	start_jvm(21);
	assert_frames(JVM_CODELET + 8, true, "shop.Cart.total:9;");
	uint64_t before = clock_now();

	collect();
	assert_string_equal(frames_at(JVM_CODELET + 8, true, before), "?:0;");
	assert_return_address_in(LINK + 1);
	assert_frames(JVM_CODELET + 8, true, "shop.Cart.total:9;");
	end_jvm();
}

/* A freed method stays in memory until its place is taken, and its class may come back to it. */
static void test_a_method_is_not_known_again_after_an_unloading_that_was_not_seen(void **state)
{
	need_reader();
	start_jvm(21);
	collect();
	assert_string_equal(frames_at(JVM_CODELET + 8, true, clock_now()), "?:0;");
	uint64_t sampled = clock_now();

	frames_at(JVM_CALL_STUB, false, sampled);
	collect();
	assert_string_equal(frames_at(JVM_CODELET + 8, true, sampled), "?:0;");
	end_jvm();
}

/* The old method is freed some time after the redefinition, which nothing counts. */
static void test_a_redefined_method_is_not_remembered(void **state)
{
	need_reader();
	start_jvm(21);
	assert_frames(JVM_CODELET + 8, true, "shop.Cart.total:9;");
	image.bytes[JVM_REDEFINITIONS]++;
	jvm_image_put(&image, JVM_FIRST_LISTED, JVM_PRICE, 8);
	assert_frames(JVM_CODELET + 8, true, "?:0;");
	assert_frames(JVM_CODELET + 8, true, "shop.Cart.total:9;");
	image.bytes[JVM_TOTAL + JVM_NAME] = 'm';
	assert_frames(JVM_CODELET + 8, true, "shop.Cart.motal:9;");
	end_jvm();
}

static void test_an_unknown_or_damaged_jvm_is_refused_with_its_version(void **state)
{
	need_reader();
	jvm_image_init(&image, 26);
	assert_string_equal(open_image(),
			    "its version is 26.0.1+2, and heattop reads Java 8 to 25");
	end_jvm();
	jvm_image_init(&image, 21);
	*(char *)memmem(image.bytes, JVM_IMAGE_SIZE, "_frame_size", 11) = 'x';
	assert_matches(open_image(), "^its version is 21.0.1\\+2, and its tables are damaged");
	assert_null(reader);
	end_jvm();
}

static const char *spelt(const char *class, const char *signature, enum method_spelling spelling)
{
	struct buffer name = { 0 };

	spell_method(&name, &(struct method_names){ class, "f", signature, "" }, spelling);
	return keep(buffer_take(&name));
}

static void test_methods_are_spelt_as_in_java(void **state)
{
	const char *signature = "([[ILjava/lang/String;Ljava/lang/ref/Cleaner;Z)[La/B;";

	assert_string_equal(spelt("a/B$C", signature, SPELL_PLAINLY), "a.B$C.f");
	assert_string_equal(spelt("a/B", signature, SPELL_OVERLOAD),
			    "a.B.f(int[][], String, java.lang.ref.Cleaner, boolean)");
	assert_string_equal(spelt("B", signature, SPELL_LIKE_A_MAP),
			    "a.B[] B.f(int[][], java.lang.String, java.lang.ref.Cleaner, boolean)");
	assert_string_equal(spelt("B$$Lambda+0x00007f12", "()V", SPELL_OVERLOAD), "B$$Lambda.f()");
	assert_string_equal(spelt("\xed\xa1\x82\xed\xbe\xb7", "(L", SPELL_OVERLOAD), "𠮷.f()");
}

static void test_compressed_numbers(void **state)
{
	struct cursor old = cursor_over("\x05\xc0\x01\x03", 4),
		      new = cursor_over("\x06\xc1\x02", 3);

	assert_int_equal(jvm_unsigned(&old, 17), 5);
	assert_int_equal(jvm_unsigned(&old, 17), 256);
	assert_int_equal(10 + jvm_difference(&old, 17), 8);
	assert_int_equal(jvm_unsigned(&new, 20), 5);
	assert_int_equal(jvm_unsigned(&new, 20), 256);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_inlined_methods_and_lines_in_each_form),
		TEST(test_the_caller_is_found_at_each_instruction),
		TEST(test_an_interpreted_frame_must_agree_with_its_method),
		TEST(test_a_source_file_beyond_the_pool_costs_only_the_file),
		TEST(test_code_that_was_replaced_after_its_sample_has_no_name),
		TEST(test_a_method_that_looks_the_same_after_an_unloading_proves_nothing),
		TEST(test_a_method_is_not_known_again_after_an_unloading_that_was_not_seen),
		TEST(test_a_redefined_method_is_not_remembered),
		TEST(test_an_unknown_or_damaged_jvm_is_refused_with_its_version),
		TEST(test_methods_are_spelt_as_in_java),
		TEST(test_compressed_numbers),
	};

	return RUN_TESTS(tests);
}
