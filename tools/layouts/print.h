/*
 * The programs in this folder print one initialiser of a runtime's layout, for tools/make-layout.
 */
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define BEGIN(major, minor, variant)                         \
	printf("/* %d.%d%s */\n{\n", major, minor, variant); \
	VALUE_OF(version, 100 * (major) + (minor))
#define END() puts("},")

#define VALUE_OF(name, value) printf("\t." #name " = %ld,\n", (long)(value))
#define OFFSET_OF(name, type, member) VALUE_OF(name, offsetof(type, member))
