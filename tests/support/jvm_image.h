/*
 * The memory of a made-up JVM, as a file. It has an interpreter with one codelet, the methods
 * shop.Cart.total and shop.Cart.price, and compiled code for the first with the second inlined.
 */
#pragma once

#include "runtime/hotspot/reader.h"

/* Addresses in it. */
enum {
	JVM_RELEASE = 0x200,
	JVM_MARKINGS = 0x280,
	JVM_REDEFINITIONS = 0x288,
	JVM_FIRST_LISTED = 0x818, /* of the class's methods */
	JVM_TOTAL = 0x1000,       /* a Method, whose lines are 7 and, from index 4 on, 9 */
	JVM_PRICE = 0x1400,
	JVM_BYTECODE = 0x140,     /* from a Method */
	JVM_SOURCE_INDEX = 0x208, /* likewise; in its constant pool */
	JVM_NAME = 0x286,         /* likewise; its text */
	JVM_CODELET = 0x4120,     /* its code */
	JVM_COMPILE_ID = 0x4858,
	JVM_CODE = 0x4900,      /* of the compiled method, whose frame has 48 bytes */
	JVM_PUSHED = 0x490a,    /* there it has pushed a register */
	JVM_RETURN = 0x4910,    /* from a call in price */
	JVM_EPILOGUE = 0x4914,  /* it has only rbp left to pop */
	JVM_CALL_STUB = 0x4920, /* for its call, while the callee is interpreted */
	JVM_IMAGE_SIZE = 0x8000,
};

struct jvm_image {
	struct vm_target target;
	uint8_t *bytes; /* changes to them show in the target's memory */
};

/* From version 23 on, it keeps its debug information in the newer way. */
void jvm_image_init(struct jvm_image *image, int version);
void jvm_image_deinit(struct jvm_image *image);

void jvm_image_put(struct jvm_image *image, uint64_t address, uint64_t value, size_t size);
