/* The state that the unwinder's files share while they walk one sample's user stack. */
#pragma once

#include "runtime/interpreter/reader.h"
#include "unwind/callers.h"
#include "unwind/general.h"
#include "unwind/sites.h"
#include "unwind/stack.h"

enum {
	EARLY_CHAIN_LENGTH = 512
};

/* The latest walk of early.c. */
struct early_walk {
	uint64_t chain[EARLY_CHAIN_LENGTH];
	uint64_t pointers[EARLY_CHAIN_LENGTH]; /* of the stack, in each user frame's caller */
	size_t length, depth;                  /* of those two */
};

struct unwinder {
	struct machine *machine;
	struct unwind_settings settings;
	struct sites sites;
	struct known_callers callers;
	struct general_unwinder *general;
	struct stack stack;
	struct early_walk early;

	/* For interpreters: */
	struct script_stack script;
	VEC(size_t) places;
	VEC(struct known_loop {
		uint64_t file;
		struct extent main;
		struct extent cold;
	}) loops;
};

/* Some of the kernel's call chain. */
struct chain {
	const uint64_t *addresses;
	size_t count;
};

struct walk {
	struct unwinder *unwinder;
	const struct thread *thread;
	const struct record *record;
	const struct abi *abi;
	struct stack_copy copy;
	struct registers registers;
	bool general; /* track every register */
	bool wants_general;
	uint64_t skid; /* from the sampled pc to the one that the other registers are of */
	/* A bit for each depth at which the instructions are believed, and not the tables. */
	uint64_t traced;
	/*
	 * Of a frame whose size had to be searched for: the one that was tried, and the least to
	 * try.
	 */
	uint32_t tried_size, least_size;
	/* The deepest frame's depth and kind, once the walk has ended. */
	size_t last_depth;
	bool last_is_return;
	bool on_chain;
	struct chain linked;     /* on the chain, the return addresses still to come */
	enum stack_end copy_end; /* and why the copy led no further */
};

/* The frame whose caller is being looked for. */
struct frame {
	struct code code;
	uint64_t pc;
	bool is_return;
	bool guessed; /* only the caller's call can confirm its rule */
};

static inline bool unwinder_push(struct unwinder *unwinder, struct code code, uint64_t address)
{
	struct stack *stack = &unwinder->stack;

	if (stack->count == unwinder->settings.max_depth)
		return false;
	stack->addresses[stack->count] = address;
	stack->pointers[stack->count] = 0;
	stack->frames[stack->count++] = code;
	return true;
}

/* Sets the registers of the sampled frame, and returns the stack that they point into. */
static inline struct stack_copy load_registers(struct registers *registers,
					       const struct sample *sample, const struct abi *abi)
{
	registers->known = 0;
	for (unsigned number = 0; number < abi->register_count; number++)
		if (abi->sampled_at[number] < sample->register_count &&
		    (!sample->only_sp_and_pc || number == abi->sp || number == abi->pc))
			register_set(registers, number, sample->registers[abi->sampled_at[number]]);
	return (struct stack_copy){ sample->stack, registers->values[abi->sp], sample->stack_size };
}

static inline struct code walk_resolve(const struct walk *walk, uint64_t address)
{
	return resolve_user(walk->unwinder->machine, walk->thread, address, walk->record->time);
}

static inline uint64_t plain_address(uint64_t return_address)
{
	return arch.strip_pointer ? arch.strip_pointer(return_address) : return_address;
}

static inline bool walk_is_mapped(const struct walk *walk, struct code code)
{
	return code.dso != walk->unwinder->machine->dsos->unknown;
}
