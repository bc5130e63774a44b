/* What a row of instructions does to the registers and to the stack. */
#pragma once

#include "runtime/hotspot/jvm.h"
#include "runtime/hotspot/term.h"

enum {
	MOST_STORES = 8,
	/* As a term's base, it stands for the stack pointer after that has been aligned. */
	MOVED_SP = RIP + 1,
};

struct jvm_path {
	uint64_t at; /* the next instruction */
	struct term registers[RIP + 1];
	/* Of the stores to the stack, only those of what may lead to the caller are kept. */
	struct store {
		struct term address, value;
	} stores[MOST_STORES];
	struct term popped_from; /* the address of the latest pop, */
	uint8_t popped;          /* and its register */
	bool has_popped_rdx;
};

void jvm_path_begin(struct jvm_path *path, uint64_t address);
void jvm_path_apply(struct jvm_path *path, const struct effect *effect);

/* What is at that address by now. */
struct term jvm_path_load(const struct jvm_path *path, struct term address);

bool jvm_path_has_same_sp(const struct jvm_path *path);
