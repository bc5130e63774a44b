/*
 * libunwind is given only what one step needs: the stack copy, the file's frame section at its
 * ELF address, and a search table with one entry. So it needs no process, and caches nothing stale.
 */
#include "unwind/general.h"

#include "base/number.h"

#include <libunwind.h>

/* Exported for this use, but declared only in libunwind's own sources. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			unw_proc_info_t *info, int need_unwind_info, void *state);

#define TABLE_ADDRESS ((unw_word_t)8)

enum {
	MAX_READS = 200000 /* an expression can loop */
};

struct general_unwinder {
	unw_addr_space_t space;
};

struct step_context {
	uint64_t address;
	const struct frame_entry *entry;
	struct frame_section section;
	const struct stack_copy *stack;
	const struct registers *registers;
	unsigned reads;
	enum step failure;
};

/* Notes the cause, and returns an error. On UNW_ENOINFO, libunwind would start to guess. */
static int fail_step(struct step_context *state, enum step why)
{
	state->failure = why;
	return -UNW_EINVAL;
}

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, void *context)
{
	struct step_context *state = context;
	unw_dyn_info_t table = {
		.start_ip = state->entry->start,
		.end_ip = state->entry->start + state->entry->size,
		.format = UNW_INFO_FORMAT_IP_OFFSET,
		.u.rti = { .segbase = state->section.address,
			   .table_data = TABLE_ADDRESS,
			   .table_len = 8 / sizeof(unw_word_t) },
	};

	if (ip < table.start_ip || ip >= table.end_ip ||
	    search_unwind_table(space, ip, &table, info, need_unwind_info, context) < 0)
		return fail_step(state, STEP_FAILED);
	return 0;
}

/* libunwind reads whole aligned words, which may stick out of the bytes at either end. */
static bool read_word(const void *bytes, size_t size, uint64_t start, uint64_t address,
		      unw_word_t *value)
{
	uint64_t at = address - start;
	uint8_t word[sizeof *value] = { 0 };

	if (at + sizeof word - 1 >= size + sizeof word - 1)
		return false;
	size_t before = at < size ? 0 : -at;

	memcpy(word + before, (const uint8_t *)bytes + (at + before),
	       MIN(sizeof word - before, size - (at + before)));
	memcpy(value, word, sizeof word);
	return true;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
			 void *context)
{
	struct step_context *state = context;
	/* The search table's one entry: a start relative to the function, and its FDE's offset. */
	const uint32_t table[] = { 0, state->entry->offset };
	uint64_t word;

	if (write || ++state->reads > MAX_READS)
		return fail_step(state, STEP_FAILED);
	if (stack_read(state->stack, address, sizeof *value, &word)) {
		*value = (unw_word_t)word;
		return 0;
	}
	if (read_word(state->section.bytes, state->section.size, state->section.address, address,
		      value) ||
	    read_word(table, sizeof table, TABLE_ADDRESS, address, value))
		return 0;
	/* Other reads below the stack get 0. They are for such things as a personality routine. */
	*value = 0;
	return address < state->stack->start ? 0 : fail_step(state, STEP_BEYOND_COPY);
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
			   int write, void *context)
{
	struct step_context *state = context;

	if (write || number < 0 || number >= arch.native->register_count)
		return fail_step(state, STEP_FAILED);
	if (!register_is_known(state->registers, (unsigned)number))
		return fail_step(state, STEP_NEEDS_REGISTER);
	*value = number == arch.native->pc ? state->address : state->registers->values[number];
	return 0;
}

static int access_float(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value, int write,
			void *context)
{
	memset(value, 0, sizeof *value);
	return fail_step(context, STEP_FAILED);
}

static int find_dynamic_list(unw_addr_space_t space, unw_word_t *address, void *context)
{
	*address = 0;
	return -UNW_ENOINFO;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
}

struct general_unwinder *general_unwinder_create(void)
{
	unw_accessors_t accessors = {
		.find_proc_info = find_procedure,
		.put_unwind_info = release_procedure,
		.get_dyn_info_list_addr = find_dynamic_list,
		.access_mem = access_memory,
		.access_reg = access_register,
		.access_fpreg = access_float,
	};
	struct general_unwinder unwinder = { unw_create_addr_space(&accessors, 0) };

	if (unwinder.space)
		unw_set_caching_policy(unwinder.space, UNW_CACHE_NONE);
	return xcopy(&unwinder, sizeof unwinder);
}

void general_unwinder_destroy(struct general_unwinder *unwinder)
{
	if (unwinder && unwinder->space)
		unw_destroy_addr_space(unwinder->space);
	free(unwinder);
}

static void read_caller(unw_cursor_t *cursor, struct registers *registers)
{
	const struct abi *abi = arch.native;
	struct registers caller = { 0 };

	for (unsigned number = 0; number < abi->register_count; number++) {
		unw_save_loc_t slot = { .type = UNW_SLT_NONE };
		unw_word_t value;

		if (abi->lr && number == abi->lr)
			continue; /* the call has overwritten it */
		if (number != abi->sp && number != abi->pc)
			unw_get_save_loc(cursor, (int)number, &slot);
		/* In an epilogue, a row still names the slot that the register was popped from. */
		if (slot.type == UNW_SLT_MEMORY && slot.u.addr < registers->values[abi->sp]) {
			if (register_is_known(registers, number))
				register_set(&caller, number, registers->values[number]);
		} else if (unw_get_reg(cursor, number == abi->pc ? UNW_REG_IP : (int)number,
				       &value) == 0) {
			register_set(&caller, number, value);
		}
	}
	*registers = caller;
}

enum step general_step(struct general_unwinder *unwinder, struct cfi *cfi, uint64_t address,
		       const struct stack_copy *stack, struct registers *registers)
{
	struct step_context state = {
		.address = address, .stack = stack, .registers = registers, .failure = STEP_FAILED
	};
	unw_cursor_t cursor;

	state.entry = cfi_entry(cfi, address, &state.section);
	if (!state.entry || !unwinder->space ||
	    unw_init_remote(&cursor, unwinder->space, &state) != 0)
		return STEP_FAILED;
	int stepped = unw_step(&cursor);

	if (stepped <= 0)
		return state.failure;
	read_caller(&cursor, registers);
	return STEP_TAKEN;
}
