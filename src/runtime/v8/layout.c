#include "runtime/v8/layout.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"

#include <elf.h>

#define INTERNAL "_ZN2v88internal"
#define VERSION_PART INTERNAL "7Version"
#define MARK_COMPACT INTERNAL "4Heap11MarkCompactEv"
#define SET_GC_STATE INTERNAL "4Heap10SetGCStateE"
#define BUILTIN_NAME INTERNAL "8Builtins4nameE"
#define BLOB_CODE INTERNAL "7Isolate23CurrentEmbeddedBlobCodeEv"
#define BLOB_DATA INTERNAL "7Isolate23CurrentEmbeddedBlobDataEv"
#define BLOB_SIZE INTERNAL "7Isolate27CurrentEmbeddedBlobCodeSizeEv"
#define BYTECODE_SIZES INTERNAL "11interpreter9Bytecodes14kBytecodeSizesE"
#define ANY_BUILTIN "Builtins_JSEntry"

const char *const v8_layout_symbols[] = {
	"v8dbg_",  VERSION_PART, MARK_COMPACT,   SET_GC_STATE, BUILTIN_NAME, BLOB_CODE,
	BLOB_DATA, BLOB_SIZE,    BYTECODE_SIZES, ANY_BUILTIN,  NULL,
};

enum {
	OLDEST = V8_VERSION(10, 2), /* node 18 */
	NEWEST = V8_VERSION(13, 6), /* node 24 */
	WORD = 8,
	LARGEST_CONSTANT = 4096,
	LONGEST_FUNCTION = 2048,
};

struct source {
	struct vm_target *target;
	const char *lacks; /* the first thing that was needed and not found */
};

static const struct symbol *find_symbol(const struct vm_target *target, const char *prefix)
{
	vec_foreach(symbol, &target->symbols.symbols) {
		const char *rest = text_after(symtab_name(&target->symbols, symbol), prefix);

		/* A compiler names the parts that it splits off a function with a dot. */
		if (rest && !strchr(rest, '.'))
			return symbol;
	}
	return NULL;
}

static void note_lack(struct source *source, const char *name)
{
	if (!source->lacks)
		source->lacks = name;
}

/* The name of a field's constant ends in the field's type, which varies. So it goes by prefix. */
static int constant_or(struct source *source, const char *prefix, int otherwise)
{
	const struct symbol *symbol = find_symbol(source->target, prefix);

	if (!symbol)
		return otherwise;
	int value = (int)memory_u32(&source->target->memory, symbol->start + source->target->bias);

	if (value >= -LARGEST_CONSTANT && value <= LARGEST_CONSTANT)
		return value;
	note_lack(source, prefix);
	return 0;
}

static int constant(struct source *source, const char *prefix)
{
	if (!find_symbol(source->target, prefix))
		note_lack(source, prefix);
	return constant_or(source, prefix, 0);
}

static void read_types(struct v8_layout *layout, struct source *source)
{
	layout->types.first_nonstring = constant(source, "v8dbg_FirstNonstringType");
	layout->types.map = constant(source, "v8dbg_type_Map__");
	layout->types.shared = constant(source, "v8dbg_type_SharedFunctionInfo__");
	layout->types.scope_info = constant(source, "v8dbg_type_ScopeInfo__");
	layout->types.script = constant(source, "v8dbg_type_Script__");
	layout->types.bytecode = constant(source, "v8dbg_type_BytecodeArray__");
	layout->types.interpreter_data = constant(source, "v8dbg_type_InterpreterData__");
	layout->types.feedback_vector = constant(source, "v8dbg_type_FeedbackVector__");
	layout->types.debug_info = constant(source, "v8dbg_type_DebugInfo__");
	layout->types.code = constant(source, "v8dbg_type_Code__");
	layout->types.instructions =
		constant_or(source, "v8dbg_type_InstructionStream__", layout->types.code);
}

static void read_functions(struct v8_layout *layout, struct source *source)
{
	layout->frame.bytecode = constant(source, "v8dbg_off_fp_bytecode_array");
	layout->frame.bytecode_offset = constant(source, "v8dbg_off_fp_bytecode_offset");
	layout->frame.wasm_marker = 2 * constant_or(source, "v8dbg_frametype_WasmFrame", -1);
	layout->closure.shared = constant(source, "v8dbg_class_JSFunction__shared__");

	layout->shared.data = WORD;
	layout->shared.scope_info =
		constant(source, "v8dbg_class_SharedFunctionInfo__name_or_scope_info__");
	layout->shared.script = layout->shared.scope_info + 2 * WORD;
	layout->shared.literal_id = constant(source, "v8dbg_class_SharedFunctionInfo__flags__") + 4;

	/* After the flags and two counts, it has either the variables or first the position. */
	layout->scope_info.first_variable = constant(source, "v8dbg_scopeinfo_idx_first_vars");
	layout->scope_info.has_fixed_position = layout->scope_info.first_variable > 3;

	layout->bytecode.start = constant(source, "v8dbg_class_BytecodeArray__data__");
	layout->bytecode.positions = layout->version < V8_VERSION(12, 0) ? 4 * WORD : 3 * WORD;
}

static void read_scripts(struct v8_layout *layout, struct source *source)
{
	layout->script.source = constant(source, "v8dbg_class_Script__source__");
	layout->script.name = constant(source, "v8dbg_class_Script__name__");
	layout->script.line_offset = layout->script.name + WORD;
	layout->script.id = constant(source, "v8dbg_class_Script__line_ends__") + WORD;
	layout->script.functions = layout->script.id + 3 * WORD;
	/* The flags lie between. */
	layout->script.source_url =
		constant_or(source, "v8dbg_class_Script__compiled_lazy_function_positions__",
			    layout->script.functions) +
		2 * WORD;
}

static void read_code(struct v8_layout *layout, struct source *source)
{
	bool is_split = layout->types.instructions != layout->types.code;
	bool has_relocations_first = layout->version <= V8_VERSION(11, 3);

	layout->code.data = has_relocations_first ? 2 * WORD : WORD;
	layout->code.positions = layout->code.data + WORD;
	if (layout->version == V8_VERSION(11, 3)) {
		layout->code.flags = 6 * WORD;
		layout->code.size = 7 * WORD;
	} else {
		layout->code.flags = constant(source, "v8dbg_class_Code__flags__");
		layout->code.size = constant(source, "v8dbg_class_Code__instruction_size__");
	}
	layout->code.header_size =
		constant(source, is_split ? "v8dbg_class_InstructionStream__instruction_start__"
					  : "v8dbg_class_Code__instruction_start__");
	layout->code.baseline_kind = constant(source, "v8dbg_CodeKindBaseline");
	layout->deopt.literals =
		constant_or(source, "v8dbg_DeoptimizationDataLiteralArrayIndex", 2);
	layout->deopt.optimisation_id =
		constant_or(source, "v8dbg_DeoptimizationDataOptimizationIdIndex", 5);
}

/* The machine code of a function. It is empty if there is no such symbol. */
struct function_code {
	uint64_t address;
	size_t size;
	uint8_t bytes[LONGEST_FUNCTION];
};

/* The start of an instruction that goes on with a displacement of 32 bits. */
struct pattern {
	size_t size;
	uint8_t bytes[4], mask[4];
	/* What follows the displacement. */
	size_t tail_size;
	uint8_t tail[4];
};

struct match {
	int32_t displacement;
	uint64_t end; /* the address after the displacement */
};

static void read_function(struct function_code *code, struct vm_target *target, const char *name)
{
	const struct symbol *symbol = find_symbol(target, name);

	code->address = symbol ? symbol->start + target->bias : 0;
	code->size = symbol ? MIN(symbol->size, sizeof code->bytes) : 0;
	memory_read(&target->memory, code->address, code->bytes, code->size);
}

static bool matches_at(const uint8_t *bytes, const struct pattern *pattern)
{
	for (size_t i = 0; i < pattern->size; i++)
		if ((bytes[i] & pattern->mask[i]) != pattern->bytes[i])
			return false;
	return memcmp(bytes + pattern->size + sizeof(int32_t), pattern->tail, pattern->tail_size) ==
	       0;
}

/* Counts the places where a pattern matches with a displacement in that range. */
static size_t find_pattern(const struct function_code *code, const struct pattern *pattern,
			   int32_t lowest, int32_t highest, struct match *last)
{
	size_t count = 0, size = pattern->size + sizeof(int32_t);

	for (size_t at = 0; at + size + pattern->tail_size <= code->size; at++) {
		struct match match = { .end = code->address + at + size };

		memcpy(&match.displacement, code->bytes + at + pattern->size, sizeof(int32_t));
		if (matches_at(code->bytes + at, pattern) && match.displacement >= lowest &&
		    match.displacement <= highest) {
			*last = match;
			count++;
		}
	}
	return count;
}

/* The address of the one variable that a function refers to, or 0. */
static uint64_t find_variable(struct vm_target *target, const char *function)
{
	static const struct pattern relative[] = {
		{ 2, { 0x8b, 0x05 }, { 0xff, 0xc7 } }, /* mov D(%rip), %r */
		{ 2, { 0x8d, 0x05 }, { 0xff, 0xc7 } }, /* lea D(%rip), %r */
	};
	static const struct pattern indexed = /* mov D(,%r,8), %r */
		{ 3, { 0x8b, 0x04, 0xc5 }, { 0xff, 0xc7, 0xc7 } };
	struct function_code code;
	struct match match;

	read_function(&code, target, function);
	for (size_t i = 0; i < COUNT_OF(relative); i++)
		if (find_pattern(&code, &relative[i], INT32_MIN, INT32_MAX, &match) == 1)
			return match.end + (uint64_t)(int64_t)match.displacement;
	return find_pattern(&code, &indexed, 1, INT32_MAX, &match) == 1
		       ? (uint64_t)match.displacement
		       : 0;
}

/* The one offset in that range at which a function changes a field in one of those ways, or 0. */
static int find_field(struct vm_target *target, const char *function,
		      const struct pattern *patterns, size_t pattern_count, int lowest, int highest)
{
	struct function_code code;
	struct match match;
	size_t count = 0;

	read_function(&code, target, function);
	for (size_t i = 0; i < pattern_count; i++)
		count += find_pattern(&code, &patterns[i], lowest, highest, &match);
	return count == 1 ? match.displacement : 0;
}

/* Heap::MarkCompact() sets the state, and then adds one to a count that lies shortly after it. */
static void read_heap(struct v8_layout *layout, struct source *source)
{
	static const struct pattern adds_one[] = {
		{ 2, { 0xff, 0x80 }, { 0xff, 0xf8 } },                       /* incl D(%r) */
		{ 3, { 0xff, 0x84, 0x24 }, { 0xff, 0xff, 0xff } },           /* incl D(%r12) */
		{ 2, { 0x83, 0x80 }, { 0xff, 0xf8 }, 1, { 1 } },             /* addl $1, D(%r) */
		{ 3, { 0x83, 0x84, 0x24 }, { 0xff, 0xff, 0xff }, 1, { 1 } }, /* addl $1, D(%r12) */
	};
	static const struct pattern stores_two[] = {
		{ 2, { 0xc7, 0x80 }, { 0xff, 0xf8 }, 4, { 2 } },             /* movl $2, D(%r) */
		{ 3, { 0xc7, 0x84, 0x24 }, { 0xff, 0xff, 0xff }, 4, { 2 } }, /* movl $2, D(%r12) */
	};
	static const struct pattern stores_argument = /* mov %esi, D(%rdi) */
		{ 2, { 0x89, 0xb7 }, { 0xff, 0xff } };
	struct vm_target *target = source->target;
	int state = find_field(target, MARK_COMPACT, stores_two, COUNT_OF(stores_two), 1,
			       LARGEST_CONSTANT);

	if (!state)
		state = find_field(target, SET_GC_STATE, &stores_argument, 1, 1, LARGEST_CONSTANT);
	layout->heap.state = state;
	layout->heap.mark_compacts = find_field(target, MARK_COMPACT, adds_one, COUNT_OF(adds_one),
						state + 1, state + 8 * WORD);
	if (!state || !layout->heap.mark_compacts)
		note_lack(source, "v8::internal::Heap");
}

static void read_builtins(struct v8_layout *layout, struct source *source)
{
	struct vm_target *target = source->target;
	uint64_t code = find_variable(target, BLOB_CODE), data = find_variable(target, BLOB_DATA);
	uint64_t size = find_variable(target, BLOB_SIZE);

	layout->builtins.names = find_variable(target, BUILTIN_NAME);
	if (!code || !data || !size || !layout->builtins.names) {
		note_lack(source, "v8::internal::Builtins");
		return;
	}
	layout->builtins.code = memory_u64(&target->memory, code);
	layout->builtins.data = memory_u64(&target->memory, data);
	layout->builtins.size = memory_u32(&target->memory, size);
	layout->builtins.has_symbols = find_symbol(target, ANY_BUILTIN);
}

static void read_bytecode_sizes(struct v8_layout *layout, struct vm_target *target)
{
	const struct symbol *symbol = find_symbol(target, BYTECODE_SIZES);
	size_t count = symbol ? symbol->size / OPERAND_SCALES : 0;

	for (size_t i = 0; i < OPERAND_SCALES && count && count <= MOST_BYTECODES; i++)
		memory_read(&target->memory, symbol->start + target->bias + i * count,
			    layout->bytecode_sizes[i], count);
}

static void read_version(struct v8_layout *layout, struct source *source)
{
	int major = constant(source, VERSION_PART "6major_E");
	int minor = constant(source, VERSION_PART "6minor_E");

	layout->version = V8_VERSION(major, minor);
	snprintf(layout->version_text, sizeof layout->version_text, "%d.%d.%d", major, minor,
		 constant(source, VERSION_PART "6build_E"));
}

bool v8_layout_lacks(const struct v8_layout *layout, const char *what, struct error *error)
{
	return fail(error, _("this build of version %s does not describe %s"), layout->version_text,
		    what);
}

bool v8_layout_read(struct v8_layout *layout, struct vm_target *target, struct error *error)
{
	struct source source = { target };

	read_version(layout, &source);
	if (target->memory.failed)
		return false;
	if (source.lacks)
		return fail(error, "%s", _("its version cannot be found"));
	if (layout->version < OLDEST || layout->version > NEWEST || arch.elf_machine != EM_X86_64 ||
	    constant_or(&source, "v8dbg_TaggedSizeLog2", 3) != 3)
		return fail(error,
			    _("it is version %s, and heattop reads 10.2 to 13.6 (node 18 to 24) on "
			      "x86-64, without pointer compression"),
			    layout->version_text);
	layout->file.start = target->bias;
	layout->file.data = vm_symbol(target, VERSION_PART "6major_E");
	read_types(layout, &source);
	read_functions(layout, &source);
	read_scripts(layout, &source);
	read_code(layout, &source);
	read_heap(layout, &source);
	read_builtins(layout, &source);
	read_bytecode_sizes(layout, target);
	if (target->memory.failed)
		return false;
	if (source.lacks)
		return v8_layout_lacks(layout, source.lacks, error);
	/* The first isolate sets these. */
	return layout->builtins.code && layout->builtins.data && layout->builtins.size;
}
