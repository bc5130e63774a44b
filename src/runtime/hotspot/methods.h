/* A JVM's methods, by the address of their Method: names, bytecode and lines. */
#pragma once

#include "runtime/hotspot/jvm.h"

struct method {
	struct lifetime lifetime;
	uint32_t class_epoch; /* in which its lifetime began */
	bool is_listed;       /* among its class's methods */
	uint64_t identity;    /* a hash of its names and of where its bytecode is */
	const struct script_function *function;
	uint64_t code; /* the address of its bytecode */
	uint32_t code_size;
	size_t lines_size;
	uint8_t lines[]; /* as the JVM has compressed them */
};

/*
 * The method that was at the address when a sample was taken, or NULL if that cannot be proven.
 * The epoch must cover the time. The method is valid until the next call.
 */
const struct method *methods_find(struct jvm *jvm, uint64_t address, uint64_t time);

/* The line of the bytecode at that index, or 0. */
uint32_t method_line(const struct jvm *jvm, const struct method *method, uint32_t index);

void methods_forget(struct jvm *jvm);
