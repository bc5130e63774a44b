#include "runtime/hotspot/interpreter.h"

#include "base/number.h"
#include "base/text.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/sites.h"

/* A frame's slots, in words from its link. Java 9 added one between the last two. */
enum {
	RETURN_SLOT = 1,
	CALLERS_SP_SLOT = -1,
	METHOD_SLOT = -3,
	BYTECODE_SLOT = -8,
};

enum {
	LARGEST_INTERPRETER = 8 * MIB,
	LONGEST_EXIT = 48, /* from the pop of the return address to the jump there */
	LONGEST_DESCRIPTION = 128,
	LINK_SIZE = 4, /* push %rbp; mov %rsp,%rbp */
};

/* The address of each `pattern` in turn, or 0 after the last. */
static uint64_t find_code(const struct codelet *codelet, const uint8_t *code, uint64_t from,
			  const char *pattern)
{
	const uint8_t *found = memmem(code + (from - codelet->start), codelet->end - from, pattern,
				      strlen(pattern));

	return found ? codelet->start + (uint64_t)(found - code) : 0;
}

static void find_landmarks(struct codelet *codelet, const uint8_t *code)
{
	static const char link[] = "\x50\x55\x48\x8b\xec"; /* push %rax; push %rbp; mov %rsp,%rbp */
	static const struct {
		const char *code;
		uint8_t pc, sp;
	} exits[] = {
		{ "\x41\x5d\x48\x8b\xe3", R13, RBX }, /* pop %r13; mov %rbx,%rsp */
		{ "\x5f\x49\x8b\xe3", RDI, R11 },     /* pop %rdi; mov %r11,%rsp */
	};
	uint64_t at = codelet->is_entry ? find_code(codelet, code, codelet->start, link) : 0;
	size_t count = 0;

	codelet->linked_at = at ? at + 1 : 0;
	for (size_t i = 0; i < COUNT_OF(exits); i++)
		for (at = codelet->start;
		     count < MOST_EXITS && (at = find_code(codelet, code, at, exits[i].code));)
			codelet->exits[count++] =
				(struct codelet_exit){ at++, exits[i].pc, exits[i].sp };
}

static void find_throw(struct codelet *codelet, const uint8_t *code)
{
	static const char exit[] = "\x5a\x48\x8b\xe3"; /* pop %rdx; mov %rbx,%rsp */

	for (uint64_t at = codelet->start; (at = find_code(codelet, code, at, exit));)
		codelet->throws_from = at++;
}

static bool read_codelet(struct jvm *jvm, uint64_t address)
{
	struct process_memory *memory = jvm->memory;
	uint32_t size = memory_u32(memory, address + jvm->layout.codelet_size);
	uint64_t described = memory_u64(memory, address + jvm->layout.codelet_description);
	struct codelet codelet = { address, address + size };
	char description[LONGEST_DESCRIPTION] = "";

	if (size < LONGEST_INSTRUCTION || codelet.end > jvm->interpreter_end)
		return false;
	auto_free uint8_t *code = memory_copy(memory, address, size);

	if (!code ||
	    (described && !memory_string(memory, described, description, sizeof description)))
		return false;
	codelet.is_entry = strstr(description, "method entry point");
	codelet.is_call =
		strstr(description, "invoke") || strstr(description, "return entry points");
	find_landmarks(&codelet, code);
	if (text_equal(description, "exception handling"))
		find_throw(&codelet, code);
	vec_push(&jvm->codelets, codelet);
	return true;
}

bool interpreter_read(struct jvm *jvm)
{
	uint64_t queue = memory_u64(jvm->memory, jvm->layout.interpreter_at);
	uint32_t size = memory_u32(jvm->memory, queue + jvm->layout.stubs_end);

	jvm->interpreter_start = memory_u64(jvm->memory, queue + jvm->layout.stubs_start);
	jvm->interpreter_end = jvm->interpreter_start + size;
	if (!size || size > LARGEST_INTERPRETER || jvm->interpreter_end < size)
		return false;
	for (uint64_t at = jvm->interpreter_start; at < jvm->interpreter_end;
	     at = vec_last(&jvm->codelets).end)
		if (!read_codelet(jvm, at))
			return false;
	return true;
}

static int compare_with_codelet(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct codelet *codelet = item;

	return address < codelet->start ? -1 : address >= codelet->end;
}

static bool read_slot(const struct vm_frame *frame, int slot, uint64_t *value)
{
	return stack_read(&frame->copy, frame->registers.values[RBP] + (uint64_t)slot * WORD, WORD,
			  value);
}

static void add_interpreter(struct jvm *jvm, struct vm_step *step)
{
	vm_step_add(step, (struct script_frame){ jvm->interpreter, .flags = SCRIPT_STUB });
}

/* `bytecode` is an address, which gives a line if it is the method's. */
static void add_method(struct jvm *jvm, struct vm_step *step, const struct method *method,
		       uint64_t bytecode)
{
	struct script_frame frame = { .tier = TIER_INTERPRETED };

	if (method) {
		frame.function = method->function;
		if (bytecode - method->code < method->code_size)
			frame.line = method_line(jvm, method, (uint32_t)(bytecode - method->code));
	}
	vm_step_add(step, frame);
}

static void step_by_link(struct jvm *jvm, const struct vm_frame *frame, struct vm_step *step)
{
	uint64_t link = frame->registers.values[RBP], pc, fp, sp = frame->registers.values[R13];

	if (!read_slot(frame, RETURN_SLOT, &pc) || !read_slot(frame, 0, &fp))
		step->caller = CALLER_BY_LINK;
	else if ((frame->registers.values[RSP] == link || read_slot(frame, CALLERS_SP_SLOT, &sp)) &&
		 sp > link && jvm_heap_of(jvm, pc))
		jvm_step_to(step, pc, sp, fp);
}

/* The frame has no link yet. The return address is on top of the stack, or has been popped. */
static void step_before_link(struct jvm *jvm, const struct vm_frame *frame,
			     const struct codelet *codelet, struct vm_step *step)
{
	const uint64_t *registers = frame->registers.values;
	uint64_t top = registers[RSP] + (registers[RIP] == codelet->linked_at + 1 ? WORD : 0), pc;

	if (!stack_read(&frame->copy, top, WORD, &pc) ||
	    !sites_is_return_address(jvm, pc, frame->time))
		pc = registers[RAX];
	if (sites_is_return_address(jvm, pc, frame->time))
		jvm_step_to(step, pc, registers[R13], registers[RBP]);
}

/* An entry has the method in rbx until it has stored it. */
static void step_in_entry(struct jvm *jvm, const struct vm_frame *frame,
			  const struct codelet *codelet, struct vm_step *step)
{
	const uint64_t *registers = frame->registers.values;
	bool is_linked = registers[RIP] >= codelet->linked_at + LINK_SIZE;
	uint64_t address = registers[RBX];

	if (is_linked && registers[RSP] <= registers[RBP] + (uint64_t)METHOD_SLOT * WORD)
		read_slot(frame, METHOD_SLOT, &address);
	const struct method *method = methods_find(jvm, address, frame->time);

	add_method(jvm, step, method, method ? method->code : 0);
	if (is_linked)
		step_by_link(jvm, frame, step);
	else
		step_before_link(jvm, frame, codelet, step);
}

/* Returns whether the frame has been left already. */
static bool step_in_exit(struct jvm *jvm, const struct vm_frame *frame,
			 const struct codelet *codelet, struct vm_step *step)
{
	const uint64_t *registers = frame->registers.values;

	for (const struct codelet_exit *exit = codelet->exits; exit < codelet->exits + MOST_EXITS;
	     exit++) {
		uint64_t pc = registers[exit->pc];

		if (registers[RIP] - exit->address >= LONGEST_EXIT ||
		    (registers[RIP] == exit->address &&
		     !stack_read(&frame->copy, registers[RSP], WORD, &pc)) ||
		    !sites_is_return_address(jvm, pc, frame->time))
			continue;
		add_interpreter(jvm, step);
		jvm_step_to(step, pc, registers[exit->sp], registers[RBP]);
		return true;
	}
	return false;
}

static bool has_bytecode(const struct method *method, uint64_t address)
{
	return !method->code_size || address - method->code < method->code_size;
}

/*
 * The frame pointer may be an outer frame's while exceptions unwind or code is replaced. Unless
 * that is ruled out by `is_own_link`, r13 must point into the frame's method.
 */
static void step_in_method(struct jvm *jvm, const struct vm_frame *frame, bool is_own_link,
			   struct vm_step *step)
{
	int bytecode_slot = BYTECODE_SLOT + (jvm->layout.version == 8);
	const uint64_t *registers = frame->registers.values;
	uint64_t address, bytecode;

	if (!read_slot(frame, METHOD_SLOT, &address) ||
	    !read_slot(frame, bytecode_slot, &bytecode)) {
		bool is_beyond = registers[RBP] - frame->copy.start < MIB &&
				 registers[RBP] >= frame->copy.start + frame->copy.size;

		add_interpreter(jvm, step);
		step->caller = is_beyond && frame->is_return ? CALLER_BY_LINK : CALLER_UNKNOWN;
		return;
	}
	const struct method *method = methods_find(jvm, address, frame->time);

	if (method && register_is_known(&frame->registers, R13) && !frame->is_return &&
	    has_bytecode(method, registers[R13])) {
		bytecode = registers[R13];
	} else if (method && (!has_bytecode(method, bytecode) || !is_own_link)) {
		add_interpreter(jvm, step);
		return;
	}
	add_method(jvm, step, method, bytecode);
	step_by_link(jvm, frame, step);
}

/* The entry of an intrinsic does the method's work itself, and links no frame. */
static void step_in_intrinsic(struct jvm *jvm, const struct vm_frame *frame, struct vm_step *step)
{
	sites_step(jvm, frame, step);
	if (step->caller == CALLER_IN_REGISTERS &&
	    !jvm_goes_by_link_at(jvm, step->registers.values[RIP]))
		step->caller = CALLER_UNKNOWN;
}

static void step_in_caller(struct jvm *jvm, const struct vm_frame *frame,
			   const struct codelet *codelet, struct vm_step *step)
{
	bool is_linked = frame->registers.values[RIP] > codelet->linked_at;

	if (is_linked && register_is_known(&frame->registers, RBP)) {
		step_in_method(jvm, frame, true, step);
		return;
	}
	add_interpreter(jvm, step);
	step->caller = is_linked ? CALLER_BY_LINK : CALLER_UNKNOWN;
}

/* Outside of a signal's handler, a frame that was interrupted has lost r13 and others. */
static void step_in_innermost(struct jvm *jvm, const struct vm_frame *frame,
			      const struct codelet *codelet, struct vm_step *step)
{
	if (!register_is_known(&frame->registers, R13)) {
		if (register_is_known(&frame->registers, RBP) && !codelet->is_entry &&
		    !codelet->exits[0].address)
			step_in_method(jvm, frame, true, step);
		else
			add_interpreter(jvm, step);
	} else if (step_in_exit(jvm, frame, codelet, step)) {
		return;
	} else if (codelet->is_entry) {
		step_in_entry(jvm, frame, codelet, step);
	} else {
		step_in_method(jvm, frame, codelet->is_call, step);
	}
}

void interpreter_step(struct jvm *jvm, const struct vm_frame *frame, struct vm_step *step)
{
	uint64_t address = frame->registers.values[RIP] - frame->is_return;
	const struct codelet *codelet = bsearch(&address, jvm->codelets.items, jvm->codelets.count,
						sizeof *codelet, compare_with_codelet);

	step->caller = CALLER_UNKNOWN;
	if (!codelet)
		return;
	if (codelet->throws_from && address >= codelet->throws_from)
		sites_step(jvm, frame, step);
	else if (codelet->is_entry && !codelet->linked_at)
		step_in_intrinsic(jvm, frame, step);
	else if (frame->is_return)
		step_in_caller(jvm, frame, codelet, step);
	else
		step_in_innermost(jvm, frame, codelet, step);
}
