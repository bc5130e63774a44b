#include "runtime/v8/reader.h"

#include "runtime/v8/builtins.h"
#include "runtime/v8/code_cache.h"

enum {
	/* The interpreter's registers, by their DWARF numbers. */
	BYTECODE_REGISTER = 12,
	OFFSET_REGISTER = 9,
};

struct v8_reader {
	struct vm_reader base;
	struct v8_layout layout;
	struct v8_objects objects;
	struct v8_heaps heaps;
	struct v8_functions functions;
	struct v8_builtins builtins;
	struct v8_code_cache cache;
	struct script_function *regexp, *wasm, *wrapper;
};

static struct v8_reader *as_v8(struct vm_reader *reader)
{
	return (struct v8_reader *)reader;
}

static uint64_t pc_of(const struct vm_frame *frame)
{
	return frame->registers.values[arch.native->pc];
}

/* The interpreter */

/* A handler without a frame has the offset in a register, and stores it only before a call. */
static void pass_bytecode_offset(const struct vm_frame *frame, struct vm_step *step)
{
	static const unsigned numbers[] = { BYTECODE_REGISTER, OFFSET_REGISTER };

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (register_is_known(&frame->registers, numbers[i]))
			register_set(&step->registers, numbers[i],
				     frame->registers.values[numbers[i]]);
}

/* V8 counts it from the tagged pointer. */
static uint64_t bytecode_offset(const struct v8_reader *v8, const struct vm_frame *frame,
				const struct v8_code *code)
{
	const struct registers *registers = &frame->registers;
	uint64_t first = (uint64_t)v8->layout.bytecode.start - 1;
	uint64_t word = v8_frame_word(frame, v8->layout.frame.bytecode_offset);
	int32_t stored = v8_is_integer(word) ? v8_integer(word) : 0;

	if (register_is_known(registers, BYTECODE_REGISTER) &&
	    register_is_known(registers, OFFSET_REGISTER) &&
	    registers->values[BYTECODE_REGISTER] == code->head.start &&
	    registers->values[OFFSET_REGISTER] - first < code->head.size)
		return registers->values[OFFSET_REGISTER] - first;
	return stored > (int64_t)first ? (uint64_t)stored - first : 0;
}

/* The entry also links a frame of another kind to call the runtime. */
static bool runs_no_function(const struct v8_reader *v8, const struct vm_frame *frame)
{
	const struct registers *registers = &frame->registers;
	uint64_t context = v8_frame_word(frame, V8_FRAME_CONTEXT);

	if (!frame->is_return &&
	    registers->values[arch.native->sp] >
		    registers->values[arch.native->fp] +
			    (uint64_t)(int64_t)v8->layout.frame.bytecode_offset)
		return true;
	return context && !v8_is_object(context);
}

static void add_interpreted(struct v8_reader *v8, const struct vm_frame *frame,
			    struct vm_step *step)
{
	if (runs_no_function(v8, frame))
		return;
	uint64_t object = v8_frame_word(frame, v8->layout.frame.bytecode);
	const struct v8_code *code =
		v8_is_object(object) ? v8_bytecode_at(&v8->cache, frame, object) : NULL;

	if (code)
		v8_source_map_describe(&code->map, bytecode_offset(v8, frame, code), true, step);
	else
		vm_step_add(step, (struct script_frame){ NULL, 0, TIER_INTERPRETED, SCRIPT_ADDED });
}

/* Builtins */

/* `offset` is that of the pc in the blob. */
static void step_builtin(struct v8_reader *v8, const struct vm_frame *frame, uint64_t offset,
			 struct vm_step *step)
{
	struct v8_builtin *builtin = v8_builtin_at(&v8->builtins, offset);

	if (!builtin) {
		step->caller = CALLER_UNKNOWN;
		return;
	}
	struct v8_rule rule = v8_builtin_rule(&v8->builtins, builtin, offset, frame->is_return);

	/* The native frame of a return goes by the byte before it. */
	step->replaces_native = !frame->is_in_file || !v8->layout.builtins.has_symbols ||
				(frame->is_return && offset == builtin->start);
	if (step->replaces_native)
		vm_step_add(step, (struct script_frame){ builtin->named, .flags = SCRIPT_STUB });
	if ((builtin->role == V8_ROLE_INTERPRETER || builtin->role == V8_ROLE_RESUMES) &&
	    rule.kind == V8_RULE_LINKED)
		add_interpreted(v8, frame, step);
	v8_rule_apply(rule, frame, step);
	if (builtin->role == V8_ROLE_HANDLER && step->caller == CALLER_IN_REGISTERS)
		pass_bytecode_offset(frame, step);
}

/* An isolate may have its own copy, so that its code reaches them with short calls. */
static bool step_copied_builtin(struct v8_reader *v8, const struct vm_frame *frame,
				struct vm_step *step)
{
	vec_foreach(heap, &v8->heaps.all) {
		uint64_t offset = pc_of(frame) - (*heap)->builtins;

		if (offset < v8->layout.builtins.size &&
		    v8_heap_cover(&v8->heaps, *heap, frame->time)) {
			step_builtin(v8, frame, offset, step);
			return true;
		}
	}
	return false;
}

/* Code on the heap */

static void step_code(struct v8_reader *v8, const struct vm_frame *frame,
		      const struct v8_code *code, struct vm_step *step)
{
	enum v8_code_kind kind = code->head.kind;
	uint64_t offset = pc_of(frame) - code->head.start;
	const struct v8_builtin *original =
		kind == V8_CODE_BUILTIN ? v8_interpreter_of_size(&v8->builtins, code->head.size)
					: NULL;

	if (original) {
		step_builtin(v8, frame, original->start + offset, step);
		return;
	}
	struct v8_rule rule = frame->is_return ? (struct v8_rule){ .kind = V8_RULE_LINKED }
					       : v8_rule_at(&code->rules, offset);

	step->replaces_native = true;
	if (code->head.function)
		v8_source_map_describe(&code->map, offset - frame->is_return, frame->is_return,
				       step);
	else if (kind == V8_CODE_REGEXP)
		vm_step_add(step, (struct script_frame){ v8->regexp });
	else
		vm_step_add(step,
			    (struct script_frame){ kind == V8_CODE_WRAPPER ? v8->wrapper : NULL,
						   .flags = SCRIPT_STUB });
	v8_rule_apply(rule, frame, step);
}

/*
 * If this code has no frame yet, the link leads past its caller. That invents nothing, as the one
 * frame without a function's name then stands for both.
 */
static void step_unnamed(const struct script_function *label, struct vm_step *step)
{
	step->replaces_native = true;
	vm_step_add(step, (struct script_frame){ label });
	step->caller = CALLER_BY_LINK;
}

static void step_generated(struct v8_reader *v8, const struct vm_frame *frame, struct vm_step *step)
{
	if (step_copied_builtin(v8, frame, step))
		return;
	if (v8_frame_word(frame, V8_FRAME_CONTEXT) == (uint64_t)v8->layout.frame.wasm_marker) {
		step_unnamed(v8->wasm, step);
		return;
	}
	const struct v8_code *code =
		v8_machine_code_at(&v8->cache, frame, pc_of(frame) - frame->is_return);

	if (code) {
		step_code(v8, frame, code, step);
		return;
	}
	/* The attempt may have found another heap. */
	if (!step_copied_builtin(v8, frame, step) && !frame->is_in_file)
		step_unnamed(NULL, step);
}

/* The operations */

static void count_bytes(struct v8_reader *v8)
{
	v8->base.bytes = v8_code_cache_bytes(&v8->cache);
}

static void step(struct vm_reader *reader, const struct vm_frame *frame, struct vm_step *step)
{
	struct v8_reader *v8 = as_v8(reader);
	uint64_t pc = pc_of(frame), offset = pc - v8->layout.builtins.code;

	if (offset < v8->layout.builtins.size)
		step_builtin(v8, frame, offset, step);
	else if (pc && (pc < v8->layout.file.start || pc >= v8->layout.file.data))
		step_generated(v8, frame, step);
	if (v8_is_in_job(&v8->objects))
		count_bytes(v8);
}

static void forget(struct vm_reader *reader)
{
	struct v8_reader *v8 = as_v8(reader);

	v8_code_cache_forget(&v8->cache);
	v8_functions_forget(&v8->functions);
	v8_heaps_prune(&v8->heaps);
	u64map_deinit(&v8->objects.types);
	count_bytes(v8);
}

static void close_reader(struct vm_reader *reader)
{
	struct v8_reader *v8 = as_v8(reader);

	forget(reader);
	v8_builtins_deinit(&v8->builtins);
	v8_heaps_deinit(&v8->heaps);
	free(v8->regexp);
	free(v8->wasm);
	free(v8->wrapper);
	free(v8);
}

static struct vm_reader *open_reader(struct vm_target *target, struct error *error)
{
	struct v8_reader *v8 = xmalloc(sizeof *v8);

	*v8 = (struct v8_reader){
		.base = { target },
		.objects = { &target->memory, &v8->layout },
		.heaps = { &v8->objects },
		.functions = { &v8->heaps },
		.builtins = { &v8->objects },
		.cache = { &v8->functions },
		.regexp = script_function_create("(regular expression)", ""),
		.wasm = script_function_create("(WebAssembly)", ""),
		.wrapper = script_function_create("(WebAssembly wrapper)", ""),
	};
	if (v8_layout_read(&v8->layout, target, error) && v8_builtins_read(&v8->builtins, error) &&
	    v8_heaps_survey(&v8->heaps, target))
		return &v8->base;
	close_reader(&v8->base);
	return NULL;
}

const struct vm_reader_ops v8_reader_ops = {
	.symbols = v8_layout_symbols,
	.tier_names = { [TIER_INTERPRETED] = "Ignition",
			[TIER_BASELINE] = "Sparkplug",
			[TIER_MIDDLE] = "Maglev",
			[TIER_OPTIMISED] = "TurboFan" },
	.open = open_reader,
	.step = step,
	.forget = forget,
	.close = close_reader,
};
