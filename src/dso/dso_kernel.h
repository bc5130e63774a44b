/*
 * The DSOs of a kernel: its image, each module, and each piece of generated code. An offset in
 * one is the address itself.
 */
#pragma once

#include "dso/dso.h"

/* `vmm` is 0 for the host's. */
struct dso *dso_set_add_kernel(struct dso_set *set, pid_t vmm);

/* Takes in what the kernel's own map says, which must come before its first sample. */
void dso_kernel_describe(struct dso *image, const struct mapping *map);

struct dso *dso_set_add_module(struct dso_set *set, struct dso *image, const struct mapping *map);
struct dso *dso_set_add_ksymbol(struct dso_set *set, struct dso *image,
				const struct record *record);

/* Has the names loaded aside. */
void dso_load_kernel(struct dso_set *set, struct dso *dso);

/* From /proc/kcore, or else from vmlinux. A failure leaves kcore's errno in `problem`. */
bool dso_read_kernel(struct dso_set *set, struct dso *dso, uint64_t address, void *bytes,
		     size_t size);
