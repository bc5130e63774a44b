#include "runtime/hotspot/methods.h"

#include "base/number.h"
#include "runtime/hotspot/numbers.h"
#include "runtime/hotspot/spelling.h"
#include "runtime/hotspot/unloading.h"

enum {
	HAS_LINES = 1, /* among a ConstMethod's flags */
	CLASS_IS_LOADED = 1,
	LONG_LINE_ENTRY = 0xff,

	LONGEST_SYMBOL = 2048,
	MOST_LINE_BYTES = 32 * KIB,
	MOST_METHODS = 65535, /* of a class */
	METHOD_OVERHEAD = 48, /* its slots, and malloc's header */
};

/* What tells one method from another at the same address. */
struct description {
	uint64_t address, constant_part, pool, class;
	uint16_t name_index;
	char *class_name, *name, *signature;
	bool is_listed, is_overloaded; /* in its class, once that has been looked at */
};

static void description_deinit(struct description *description)
{
	free(description->class_name);
	free(description->name);
	free(description->signature);
}

/* NULL if it cannot be read. A longer one is cut. */
static char *read_symbol(struct jvm *jvm, uint64_t symbol)
{
	uint16_t length = memory_u16(jvm->memory, symbol + jvm->layout.klass.symbol_length);

	return memory_copy(jvm->memory, symbol + jvm->layout.klass.symbol_text,
			   MIN(length, LONGEST_SYMBOL));
}

/* Up to Java 8, the lowest bit of a constant is a flag. */
static uint64_t symbol_in(struct jvm *jvm, uint64_t pool, uint16_t index)
{
	return memory_u64(jvm->memory, pool + jvm->layout.klass.pool_size + index * WORD) &
	       ~UINT64_C(1);
}

/* The pool of a method handle's intrinsic has its class's indexes, and only two constants. */
static char *read_constant(struct jvm *jvm, uint64_t pool, uint16_t index)
{
	return index && index < memory_u32(jvm->memory, pool + jvm->layout.klass.pool_length)
		       ? read_symbol(jvm, symbol_in(jvm, pool, index))
		       : NULL;
}

static bool describe(struct jvm *jvm, uint64_t address, struct description *method)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct process_memory *memory = jvm->memory;

	method->address = address;
	method->constant_part = memory_u64(memory, address + layout->method.constant_part);
	method->pool = memory_u64(memory, method->constant_part + layout->method.pool);
	method->class = memory_u64(memory, method->pool + layout->klass.pool_holder);
	method->name_index = memory_u16(memory, method->constant_part + layout->method.name_index);
	/* The new version of a class that is being redefined has not even been linked. */
	if (memory_u8(memory, method->class + layout->klass.state) <= CLASS_IS_LOADED ||
	    memory->failed)
		return false;
	method->class_name =
		read_symbol(jvm, memory_u64(memory, method->class + layout->klass.name));
	method->name = read_constant(jvm, method->pool, method->name_index);
	method->signature = read_constant(
		jvm, method->pool,
		memory_u16(memory, method->constant_part + layout->method.signature_index));
	return method->class_name && method->name && method->signature && *method->class_name &&
	       *method->name && *method->signature == '(';
}

static uint64_t identity_of(const struct description *method)
{
	const uint64_t parts[] = { method->constant_part, hash_string(method->class_name),
				   hash_string(method->name), hash_string(method->signature) };

	return hash_bytes(parts, sizeof parts);
}

static bool has_same_name(struct jvm *jvm, const struct description *method, uint64_t other)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t constant_part = memory_u64(jvm->memory, other + layout->method.constant_part);

	return symbol_in(jvm, memory_u64(jvm->memory, constant_part + layout->method.pool),
			 memory_u16(jvm->memory, constant_part + layout->method.name_index)) ==
	       symbol_in(jvm, method->pool, method->name_index);
}

/*
 * A class keeps its present methods sorted by name. A bridge, which the compiler adds for an
 * override with other types, counts as an overload.
 */
static void look_in_class(struct jvm *jvm, struct description *method)
{
	uint64_t array = memory_u64(jvm->memory, method->class + jvm->layout.klass.methods);
	uint32_t length = memory_u32(jvm->memory, array);
	size_t count = MIN(length, MOST_METHODS), at = 0, namesakes = 0;
	auto_free uint64_t *all =
		memory_copy(jvm->memory, array + jvm->layout.klass.methods_items, count * WORD);

	while (all && at < count && all[at] != method->address)
		at++;
	method->is_listed = all && at < count;
	size_t end = method->is_listed ? MIN(at + 2, count) : count;

	for (size_t i = method->is_listed ? subtract_or_zero(at, 1) : 0; all && i < end; i++)
		namesakes += has_same_name(jvm, method, all[i]);
	method->is_overloaded = namesakes > 1;
}

static char *read_source_name(struct jvm *jvm, const struct description *method)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint16_t index = 0;

	if (layout->klass.pool_source_index != ABSENT)
		index = memory_u16(jvm->memory, method->pool + layout->klass.pool_source_index);
	else if (layout->klass.source_index != ABSENT)
		index = memory_u16(jvm->memory, method->class + layout->klass.source_index);
	return read_constant(jvm, method->pool, index);
}

static const struct script_function *name_method(struct jvm *jvm, const struct description *method)
{
	auto_free char *source = read_source_name(jvm, method);
	struct method_names names = { method->class_name, method->name, method->signature,
				      source ? source : "" };
	auto_buffer struct buffer name = { 0 }, path = { 0 };
	enum method_spelling spelling = SPELL_LIKE_A_MAP;

	if (!jvm->base.target->spells_like_map)
		spelling = method->is_overloaded ? SPELL_OVERLOAD : SPELL_PLAINLY;
	spell_method(&name, &names, spelling);
	spell_source_path(&path, &names);
	return jvm_function(jvm, buffer_text(&name), buffer_text(&path));
}

/* The bytecode follows the ConstMethod, and the table of lines follows that. */
static struct method *read_method(struct jvm *jvm, const struct description *described)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct process_memory *memory = jvm->memory;
	uint64_t at = described->constant_part;
	uint16_t code_size = memory_u16(memory, at + layout->method.code_size);
	uint64_t size = memory_u32(memory, at + layout->method.size) * WORD;
	size_t rest = subtract_or_zero(size, layout->method.header_size + code_size);
	size_t lines_size = memory_u8(memory, at + layout->method.flags) & HAS_LINES
				    ? MIN(rest, MOST_LINE_BYTES)
				    : 0;
	struct method *method = xmalloc(sizeof *method + lines_size);

	*method = (struct method){ .identity = identity_of(described),
				   .function = name_method(jvm, described),
				   .code = at + layout->method.header_size,
				   .code_size = code_size,
				   .lines_size = lines_size };
	memory_read(memory, method->code + code_size, method->lines, lines_size);
	return method;
}

/* Takes the method, and leaves the one that it replaces, or NULL. */
static struct method *keep(struct jvm *jvm, uint64_t address, struct method **read)
{
	struct method *method = *read;

	*read = u64map_get_pointer(&jvm->methods, address);
	u64map_set_pointer(&jvm->methods, address, method);
	jvm->base.bytes += sizeof *method + method->lines_size + METHOD_OVERHEAD;
	return method;
}

/*
 * Returns the method that is at the address now, or NULL. A class that is loaded again may get the
 * same addresses as before, with another in between, so no lifetime outlasts an unloading.
 */
static struct method *check(struct jvm *jvm, uint64_t address, struct method *method, uint64_t time)
{
	CLEANUP(description_deinit) struct description described = { 0 };

	if (!describe(jvm, address, &described))
		return NULL;
	bool is_known = method && method->identity == identity_of(&described);
	bool begins = !is_known || method->class_epoch != jvm->class_epoch.number;

	if (begins)
		look_in_class(jvm, &described);
	auto_free struct method *read = is_known ? NULL : read_method(jvm, &described);

	/* Even one that looks the same may be a later load of its class, if the epoch has ended. */
	if (!unloading_confirm(jvm))
		return NULL;
	if (read)
		method = keep(jvm, address, &read);
	if (begins) {
		method->class_epoch = jvm->class_epoch.number;
		method->is_listed = described.is_listed;
		lifetime_begin(&method->lifetime, &jvm->class_epoch);
	}
	lifetime_extend(&method->lifetime, &jvm->epoch, time);
	/* One that was redefined is freed once it returns, and nothing counts that. */
	if (!method->is_listed)
		method->lifetime.epoch = 0;
	return method;
}

const struct method *methods_find(struct jvm *jvm, uint64_t address, uint64_t time)
{
	struct method *method = u64map_get_pointer(&jvm->methods, address);

	if (!address || address % WORD)
		return NULL;
	if (!method || lifetime_needs_check(&method->lifetime, &jvm->epoch, time))
		method = check(jvm, address, method, time);
	return method && lifetime_holds(&method->lifetime, time) ? method : NULL;
}

/* Each entry adds to an index and a line. A short one has five bits and three for them. */
uint32_t method_line(const struct jvm *jvm, const struct method *method, uint32_t index)
{
	struct cursor in = cursor_over(method->lines, method->lines_size);
	uint32_t start = 0, line = 0, best_start = 0, best_line = 0;

	for (uint8_t entry; (entry = cursor_u8(&in));) {
		if (entry == LONG_LINE_ENTRY) {
			start += jvm_difference(&in, jvm->layout.version);
			line += jvm_difference(&in, jvm->layout.version);
		} else {
			start += entry >> 3;
			line += entry & 7;
		}
		if (in.failed)
			break;
		if (start == index)
			return line;
		if (start < index && start >= best_start) {
			best_start = start;
			best_line = line;
		}
	}
	return best_line;
}

void methods_forget(struct jvm *jvm)
{
	u64map_foreach(slot, &jvm->methods)
		free(slot->pointer);
	u64map_deinit(&jvm->methods);
}
