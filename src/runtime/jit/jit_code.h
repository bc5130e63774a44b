/*
 * The functions that a JIT has announced, by address and time. A JIT reuses addresses, and samples
 * are taken in a moment late, so a function stays here for a while after another has replaced it.
 */
#pragma once

#include "api/language.h"
#include "base/strpool.h"
#include "base/u64map.h"

enum {
	JIT_SIZE_BITS = 28,
	/* A function has an entry for each block of 8 KiB that it touches. Past this, the oldest
	 * go. */
	MAX_JIT_ENTRIES = 1024 * 1024,
};

#define MAX_JIT_FUNCTION ((size_t)1 << JIT_SIZE_BITS)

/* What the name in an announcement says of its code. */
struct jit_label {
	enum tier tier;
	bool is_transient; /* such code is often freed, and other code put in its place */
};

typedef struct jit_label jit_label_reader(const char *text);

struct jit_function {
	uint64_t start;
	uint32_t size, name;
	/* It was announced after the one time and no later than the other. */
	uint64_t after, by;
	uint64_t withdrawn_after; /* its announcement was gone after this time; or 0 */
	uint64_t dumped_at;       /* where its code is in the jitdump file, or 0 */
	uint64_t number : 59;     /* for the table's user: not 0 once it has been sampled */
	uint64_t tier : 3, is_transient : 1;
	uint64_t hides_older : 1; /* another was at some of its addresses, and has been dropped */
};

struct jit_entry {
	uint32_t function, older;
};

/* All zeros is an empty one. Functions are numbered from 1, anew by each pruning. */
struct jit_code {
	VEC(struct jit_function) functions;
	VEC(struct jit_entry) entries;
	struct u64map newest_entry; /* by block */
	struct strpool names;
	uint64_t additions; /* ever */
	size_t pruned_to;   /* entries */
	bool has_forgotten; /* functions that may still be there */
	/* It has missed an announcement, and must be pruned before it is used. */
	bool has_overflowed;

	/* The rest is for the table's user to set. */
	jit_label_reader *read_label; /* or NULL */
	/* Until this time, transient functions may have come and gone unannounced. */
	uint64_t incomplete_until;
};

#define JIT_AMBIGUOUS UINT32_MAX

void jit_code_add(struct jit_code *code, uint64_t start, uint64_t size, const char *name,
		  uint64_t after, uint64_t by);

/* Whether it has any function, past or present, at one of these addresses. */
bool jit_code_overlaps(const struct jit_code *code, uint64_t start, uint64_t size);

/* Says that no function is sure to be there after that time, unless it is added again. */
void jit_code_withdraw_all(struct jit_code *code, uint64_t after);

/*
 * The function that was at the address between those times, or else the first one announced there
 * later. 0 if there is none. JIT_AMBIGUOUS if another may have replaced it in between, if it was
 * withdrawn, if the answer may have been dropped, or if it is transient and may have come later.
 */
uint32_t jit_code_find_during(const struct jit_code *code, uint64_t address, uint64_t from,
			      uint64_t to);

static inline uint32_t jit_code_find(const struct jit_code *code, uint64_t address, uint64_t time)
{
	return jit_code_find_during(code, address, time, time);
}

static inline struct jit_function *jit_code_function(const struct jit_code *code, uint32_t number)
{
	return &code->functions.items[number - 1];
}

/* Whether it has grown enough for a pruning to be worth its cost. */
bool jit_code_should_prune(const struct jit_code *code);

/* Drops the functions that others had replaced by that time, and the oldest if too many remain. */
void jit_code_prune(struct jit_code *code, uint64_t time);

size_t jit_code_bytes(const struct jit_code *code);

/* Drops all functions. It can be used again. */
void jit_code_deinit(struct jit_code *code);
