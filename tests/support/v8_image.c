#include "tests/support/v8_image.h"

#include "base/number.h"

#include <sys/mman.h>

#define INTEGER(value) ((uint64_t)(value) << 32)
#define WEAK(object) ((object) | 2)
#define OBJECT(image, type, ...)                                   \
	add_object(image, type, (const uint64_t[]){ __VA_ARGS__ }, \
		   COUNT_OF(((const uint64_t[]){ __VA_ARGS__ })))
#define ARRAY(image, ...)                                                                  \
	OBJECT(image, FIXED_ARRAY, INTEGER(COUNT_OF(((const uint64_t[]){ __VA_ARGS__ }))), \
	       __VA_ARGS__)
#define BYTES(image, ...) \
	add_bytes(image, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

enum {
	FUNCTIONS = 0x1000,
	BLOB_SIZE = 0xc0,
	BLOB_DATA = 0x3000,
	NAMES = 0x3100,
	VARIABLES = 0x3400,
	BYTECODE_SIZES = 0x3500,
	ISOLATE = 0x10000,
	PAGE_METADATA = 0x20000,
	DATA_PAGE = 0x40000,
	CODE_PAGE = 0x80000,
	CODE_HEADER = 32,
};

enum type {
	SCRIPT = 167,
	BYTECODE = 186,
	CODE = 187,
	INSTRUCTIONS = 192,
	FIXED_ARRAY = 205,
	BYTE_ARRAY = 217,
	MAP = 272,
	SCOPE_INFO = 280,
	SHARED = 282,
	CLOSURE = 300,
	TYPES,
};

static const char source[] = "function price(n) {\n" /* from 0 */
			     "  return tax(n);\n"    /* 20 */
			     "}\n"
			     "function total(n) {\n" /* 39 */
			     "  n++;\n"              /* 59 */
			     "  return price(n);\n"  /* 66 */
			     "}\n";

void v8_image_put(struct v8_image *image, uint64_t address, uint64_t value)
{
	memcpy(image->bytes + address, &value, sizeof value);
	vec_push(&image->written, address);
}

void v8_image_set(struct v8_image *image, uint64_t object, int offset, uint64_t value)
{
	v8_image_put(image, object - 1 + (uint64_t)offset, value);
}

static void put_bytes(struct v8_image *image, uint64_t address, const void *bytes, size_t size)
{
	memcpy(image->bytes + address, bytes, size);
	for (size_t at = 0; at < size; at += sizeof address)
		vec_push(&image->written, address + at);
}

static void add_symbol(struct v8_image *image, const char *name, uint64_t address, size_t size)
{
	symtab_add(&image->target.symbols, address, size, name, strlen(name), STANDING_EXPORTED);
}

static void add_constants(struct v8_image *image)
{
	static const struct {
		const char *name;
		int32_t value;
	} constants[] = {
		{ "_ZN2v88internal7Version6major_E", 13 },
		{ "_ZN2v88internal7Version6minor_E", 6 },
		{ "_ZN2v88internal7Version6build_E", 233 },
		{ "v8dbg_FirstNonstringType", 128 },
		{ "v8dbg_type_Map__", MAP },
		{ "v8dbg_type_SharedFunctionInfo__", SHARED },
		{ "v8dbg_type_ScopeInfo__", SCOPE_INFO },
		{ "v8dbg_type_Script__", SCRIPT },
		{ "v8dbg_type_BytecodeArray__", BYTECODE },
		{ "v8dbg_type_InterpreterData__", 188 },
		{ "v8dbg_type_FeedbackVector__", 266 },
		{ "v8dbg_type_DebugInfo__", 154 },
		{ "v8dbg_type_Code__", CODE },
		{ "v8dbg_type_InstructionStream__", INSTRUCTIONS },
		{ "v8dbg_off_fp_bytecode_array", -32 },
		{ "v8dbg_off_fp_bytecode_offset", -40 },
		{ "v8dbg_frametype_WasmFrame", 4 },
		{ "v8dbg_class_JSFunction__shared__", 32 },
		{ "v8dbg_class_SharedFunctionInfo__name_or_scope_info__", 24 },
		{ "v8dbg_class_SharedFunctionInfo__flags__", 56 },
		{ "v8dbg_scopeinfo_idx_first_vars", 5 },
		{ "v8dbg_class_BytecodeArray__data__", 64 },
		{ "v8dbg_class_Script__source__", 8 },
		{ "v8dbg_class_Script__name__", V8_SCRIPT_NAME },
		{ "v8dbg_class_Script__line_ends__", 56 },
		{ "v8dbg_class_Code__flags__", 52 },
		{ "v8dbg_class_Code__instruction_size__", 56 },
		{ "v8dbg_class_InstructionStream__instruction_start__", CODE_HEADER },
		{ "v8dbg_CodeKindBaseline", 10 },
		{ "v8dbg_DeoptimizationDataLiteralArrayIndex", 3 },
		{ "v8dbg_DeoptimizationDataOptimizationIdIndex", 6 },
	};

	for (size_t i = 0; i < COUNT_OF(constants); i++) {
		v8_image_put(image, V8_MAJOR + 8 * i, (uint32_t)constants[i].value);
		add_symbol(image, constants[i].name, V8_MAJOR + 8 * i, 4);
	}
}

/* Its code is a load relative to the pc. */
static void add_getter(struct v8_image *image, const char *name, uint64_t index, uint64_t variable)
{
	uint64_t address = FUNCTIONS + 32 + 8 * index;

	v8_image_put(image, address, 0xc300000000058b48 | (variable - address - 7) << 24);
	add_symbol(image, name, address, 8);
}

static void add_builtins(struct v8_image *image)
{
	static const struct {
		const char *name, *code;
	} builtins[] = {
		/* It links, pushes five words, calls *%rcx, and leaves. */
		{ "InterpreterEntryTrampoline",
		  "\x55\x48\x89\xe5\x56\x57\x50\x53\x51\xff\xd1\xc9\xc3" },
		{ "AddHandler", "\x48\x01\xd8\xff\xe1" },   /* add; jmp *%rcx */
		{ "PushArgs", "\x59\x50\x53\x51\xff\xe7" }, /* pop %rcx; three pushes; jmp *%rdi */
	};

	memset(image->bytes + V8_INTERPRETER, 0xcc, BLOB_SIZE);
	for (uint64_t i = 0; i < COUNT_OF(builtins); i++) {
		put_bytes(image, V8_INTERPRETER + 64 * i, builtins[i].code,
			  strlen(builtins[i].code));
		v8_image_put(image, BLOB_DATA + 24 + 16 * i, 64 * i | UINT64_C(60) << 32);
		v8_image_put(image, NAMES + 24 * i, NAMES + 128 + 32 * i);
		put_bytes(image, NAMES + 128 + 32 * i, builtins[i].name, strlen(builtins[i].name));
	}
	v8_image_put(image, VARIABLES, V8_INTERPRETER);
	v8_image_put(image, VARIABLES + 8, BLOB_DATA);
	v8_image_put(image, VARIABLES + 16, BLOB_SIZE);
	add_getter(image, "_ZN2v88internal7Isolate23CurrentEmbeddedBlobCodeEv", 0, VARIABLES);
	add_getter(image, "_ZN2v88internal7Isolate23CurrentEmbeddedBlobDataEv", 1, VARIABLES + 8);
	add_getter(image, "_ZN2v88internal7Isolate27CurrentEmbeddedBlobCodeSizeEv", 2,
		   VARIABLES + 16);
	add_getter(image, "_ZN2v88internal8Builtins4nameENS0_7BuiltinE", 3, NAMES);
	memset(image->bytes + BYTECODE_SIZES, 2, 48);
	add_symbol(image, "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE", BYTECODE_SIZES,
		   48);
}

static uint64_t map_of(struct v8_image *image, int type)
{
	uint64_t map = image->maps + 16 * (uint64_t)type;

	v8_image_put(image, map, image->maps + 16 * MAP + 1);
	v8_image_put(image, map + 8, INTEGER(type));
	return map + 1;
}

static uint64_t add_object(struct v8_image *image, int type, const uint64_t *fields, size_t count)
{
	uint64_t address = image->next;

	v8_image_put(image, address, map_of(image, type));
	put_bytes(image, address + 8, fields, 8 * count);
	image->next += 8 + 8 * count;
	return address + 1;
}

static void append(struct v8_image *image, const void *bytes, size_t size)
{
	put_bytes(image, image->next, bytes, size);
	image->next += roundup(size, 8);
}

static uint64_t add_bytes(struct v8_image *image, const uint8_t *bytes, size_t size)
{
	uint64_t array = OBJECT(image, BYTE_ARRAY, INTEGER(size));

	append(image, bytes, size);
	return array;
}

uint64_t v8_image_text(struct v8_image *image, const char *text)
{
	uint64_t string = OBJECT(image, V8_ONE_BYTE, INTEGER(strlen(text)));

	append(image, text, strlen(text));
	return string;
}

uint64_t v8_image_string(struct v8_image *image, int form, uint32_t length, uint64_t body,
			 uint64_t extra)
{
	return OBJECT(image, form, INTEGER(length), body, extra);
}

static void add_heap(struct v8_image *image)
{
	/* movl $2, 0x220(%rdi); incl 0x238(%rbx) */
	static const uint8_t mark_compact[] = { 0xc7, 0x87, 0x20, 2,    0,    0, 2, 0,
						0,    0,    0xff, 0x83, 0x38, 2, 0, 0 };

	put_bytes(image, FUNCTIONS, mark_compact, sizeof mark_compact);
	add_symbol(image, "_ZN2v88internal4Heap11MarkCompactEv", FUNCTIONS, sizeof mark_compact);
	v8_image_put(image, V8_HEAP + 16, ISOLATE);
	v8_image_put(image, V8_GC_STATE, 0);
	v8_image_put(image, V8_MARK_COMPACTS, 0);
	for (uint64_t page = DATA_PAGE, at = PAGE_METADATA; page <= CODE_PAGE;
	     page += DATA_PAGE, at += 128) {
		v8_image_put(image, page + 8, at);
		v8_image_put(image, at + 64, V8_HEAP);
		v8_image_put(image, at + 72, page + 16);
	}
	image->maps = DATA_PAGE + 16;
	image->next = image->maps + 16 * TYPES;
	map_of(image, MAP);
	v8_image_put(image, V8_ROOT, ARRAY(image, 0));
}

/* Its bytecodes take two bytes each. `positions` is their table. */
static struct v8_image_function add_function(struct v8_image *image, const char *name, int number,
					     int position, uint64_t positions)
{
	struct v8_image_function function;
	uint64_t text = v8_image_text(image, name);

	function.scope = OBJECT(image, SCOPE_INFO, 3 << 12, 0, 0, INTEGER(position), 0, text, 0);
	function.bytecode =
		OBJECT(image, BYTECODE, INTEGER(4), 0, positions, 0, 0, 0, 0, 0x00090009);
	function.shared = OBJECT(image, SHARED, function.bytecode, 0, function.scope, 0,
				 image->script, 0, INTEGER(number));
	function.closure = OBJECT(image, CLOSURE, 0, 0, 0, function.shared);
	return function;
}

static void add_script(struct v8_image *image)
{
	uint64_t text = v8_image_text(image, source), name = v8_image_text(image, "cart.js");

	image->script = OBJECT(image, SCRIPT, text, name, 0, 0, 0, 0, 0, INTEGER(7), 0, 0, 0, 0, 0);
	image->price = add_function(image, "price", 0, 14, BYTES(image, 2, 92));
	/* Its two bytecodes are at the characters 61 and 68. */
	image->total = add_function(image, "total", 1, 53, BYTES(image, 2, 0xf8, 1, 4, 28));
	v8_image_set(image, image->script, 88,
		     ARRAY(image, WEAK(image->price.shared), WEAK(image->total.shared)));
	image->script_list = ARRAY(image, INTEGER(2), 3, WEAK(image->script));
	v8_image_put(image, V8_ROOT + 16, image->script_list);
}

/* Returns the object that describes it. */
static uint64_t add_code(struct v8_image *image, uint64_t start, int kind, uint64_t data,
			 uint64_t table)
{
	/* It links, calls, unlinks and returns. */
	static const uint8_t optimised[] = { 0x55, 0x48, 0x89, 0xe5, 0xe8, 0,    0,
					     0,    0,    0x48, 0x8b, 0xe5, 0x5d, 0xc3 };
	uint64_t stream = start - CODE_HEADER + 1;
	uint64_t code =
		OBJECT(image, CODE, data, table, 0, stream, start, INTEGER(kind), V8_CODE_SIZE);

	v8_image_set(image, stream, 0, map_of(image, INSTRUCTIONS));
	v8_image_set(image, stream, 8, code);
	memset(image->bytes + start, 0xcc, V8_CODE_SIZE);
	put_bytes(image, start, optimised, sizeof optimised);
	return code;
}

/* It has one lazy exit, and one call of `price`, which is at character 75. */
static uint64_t add_deopt_data(struct v8_image *image, uint64_t shared, int id)
{
	uint64_t literals = ARRAY(image, WEAK(image->price.shared));
	uint64_t inlinings = BYTES(image, 152, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

	return ARRAY(image, 0, 0, 0, literals, 0, 0, INTEGER(id), shared, inlinings,
		     INTEGER(V8_LAZY_EXIT), 0, INTEGER(1), 0, 0, INTEGER(V8_AFTER_CALL));
}

void v8_image_optimise(struct v8_image *image, uint64_t start, uint64_t shared, int id)
{
	uint64_t data = add_deopt_data(image, shared, id);

	/* Character 61 from offset 0 on, and from 4 on character 29 of the inlined function. */
	add_code(image, start, 12, data, BYTES(image, 2, 0xf8, 1, 8, 0x80, 0xff, 0xff, 0xff, 0x0f));
}

static void add_maglev(struct v8_image *image, uint64_t start)
{
	static const uint8_t safepoints[] = { 0,
					      0,
					      0,
					      0,
					      1,
					      0,
					      0,
					      0,
					      0x91,
					      0,
					      0,
					      0,
					      0,
					      0,
					      0,
					      0,
					      V8_AFTER_CALL,
					      1,
					      V8_LAZY_EXIT + 1,
					      0 };

	add_code(image, start, 11, add_deopt_data(image, image->total.shared, 2), 0);
	put_bytes(image, start + V8_CODE_SIZE, safepoints, sizeof safepoints);
	/* Backwards: character 29, the first inlining, a reason, and the first exit. */
	v8_image_set(
		image, start - CODE_HEADER + 1, 16,
		BYTES(image, 0, 0, 0, 0, 0, 79, 0, 0, 75, 0, 0, 0, 0, 0, 71, 0, 0, 0, 29, 9, 67));
}

static void add_baseline(struct v8_image *image, uint64_t start)
{
	/* Its prologue is a call, and the code of its first bytecode ends at offset 8. */
	uint64_t code = add_code(image, start, 10, image->total.bytecode, BYTES(image, 5, 3, 20));

	v8_image_put(image, start, 0x90909000000000e8);
	v8_image_set(image, image->total.shared, 8, code);
}

void v8_image_init(struct v8_image *image)
{
	static const struct host host = { "/nonexistent", "/nonexistent" };
	int fd = memfd_create("v8", MFD_CLOEXEC);

	if (fd < 0 || ftruncate(fd, V8_IMAGE_SIZE))
		abort();
	*image = (struct v8_image){
		.target = { &host, .memory.fd = fd },
		.bytes = mmap(NULL, V8_IMAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
		.baseline = CODE_PAGE + 0x100,
		.maglev = CODE_PAGE + 0x300,
		.turbofan = CODE_PAGE + 0x500,
	};
	if (image->bytes == MAP_FAILED)
		abort();
	add_constants(image);
	add_builtins(image);
	add_heap(image);
	add_script(image);
	add_baseline(image, image->baseline);
	add_maglev(image, image->maglev);
	v8_image_optimise(image, image->turbofan, image->total.shared, 1);
}

void v8_image_deinit(struct v8_image *image)
{
	munmap(image->bytes, V8_IMAGE_SIZE);
	process_memory_close(&image->target.memory);
	symtab_deinit(&image->target.symbols);
	vec_free(&image->written);
}
