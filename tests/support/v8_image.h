/*
 * The memory of a made-up V8 13.6, as a file. It has three builtins, and a script cart.js whose
 * function `total` exists in every tier. In the optimised ones, `price` is inlined into it.
 */
#pragma once

#include "runtime/v8/reader.h"

/* Addresses in it. */
enum {
	V8_MAJOR = 0x7000,
	V8_INTERPRETER = 0x2000,
	V8_INTERPRETER_RETURN = V8_INTERPRETER + 11,
	V8_HANDLER = 0x2040,   /* it has no frame */
	V8_PUSH_ARGS = 0x2080, /* from its second byte on, rcx has the return address */
	V8_ROOT = 0x11000,
	V8_HEAP = 0x18000, /* its third word points to its isolate */
	V8_GC_STATE = 0x18220,
	V8_MARK_COMPACTS = 0x18238,
	V8_IMAGE_SIZE = 0xc0000,
};

/* Offsets in each piece of machine code, and fields of objects. */
enum {
	V8_AFTER_PUSH = 1,
	V8_AFTER_CALL = 9, /* in the optimised tiers it is made by `price` */
	V8_AFTER_POP = 13,
	V8_LAZY_EXIT = 160,
	V8_CODE_SIZE = 164,

	V8_FUNCTION_NAME = 48, /* of a scope */
	V8_SCRIPT_NAME = 16,
};

enum v8_string_form {
	V8_SEQUENTIAL = 0,
	V8_CONS = 1,
	V8_EXTERNAL = 2,
	V8_SLICED = 3,
	V8_THIN = 5,
	V8_ONE_BYTE = 8,
};

struct v8_image_function {
	uint64_t shared, scope, bytecode, closure;
};

struct v8_image {
	struct vm_target target;
	uint8_t *bytes;        /* changes to them show in the target's memory */
	VEC(uint64_t) written; /* the address of each word that means something */
	uint64_t next, maps;   /* on its data page */
	uint64_t script, script_list;
	struct v8_image_function total, price;
	uint64_t baseline, maglev, turbofan; /* their first instructions */
};

void v8_image_init(struct v8_image *image);
void v8_image_deinit(struct v8_image *image);

void v8_image_put(struct v8_image *image, uint64_t address, uint64_t value);
void v8_image_set(struct v8_image *image, uint64_t object, int offset, uint64_t value);

uint64_t v8_image_text(struct v8_image *image, const char *text);
/* `body` and `extra` are its two words after the length. */
uint64_t v8_image_string(struct v8_image *image, int form, uint32_t length, uint64_t body,
			 uint64_t extra);

/* Writes TurboFan's code for a function, with `price` inlined, so that it starts at that address.
 */
void v8_image_optimise(struct v8_image *image, uint64_t start, uint64_t shared, int id);
