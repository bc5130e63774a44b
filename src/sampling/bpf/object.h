/*
 * The BPF objects that are embedded in heattop. Only descriptors hold one in the kernel, so nothing
 * stays behind however heattop ends.
 */
#pragma once

#include <bpf/libbpf.h>

/* Defines NAME_start and NAME_end. They are global, as link-time optimisation moves code. */
#define EMBED_BPF_OBJECT(name, path)                                                      \
	extern const char name##_start[], name##_end[];                                   \
	__asm__(".pushsection .rodata\n"                                                  \
		".balign 8\n"                                                             \
		".globl " #name "_start, " #name "_end\n" #name "_start: .incbin \"" path \
		"\"\n" #name "_end:\n"                                                    \
		".popsection")

/* libbpf's complaints go to the log. On NULL, errno is set. */
struct bpf_object *open_bpf_object(const char *start, const char *end);
