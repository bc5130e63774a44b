/* The state of a kernel's DSO, which the files of this folder share. */
#pragma once

#include "dso/dso_set.h"
#include "dso/kind.h"
#include "dso/positions.h"
#include "kernel/vmlinux.h"

enum kernel_state {
	KERNEL_UNREAD,
	KERNEL_LOADING,
	KERNEL_LOADED,
};

struct kernel_dso {
	struct dso base;
	struct kernel_dso *image;    /* it may be this one */
	struct kernel_dso *names_in; /* this one, or the image */
	const struct origin *origin; /* of its recording, or NULL */
	uint64_t start;              /* of a module */
	bool generated, unloaded;

	enum kernel_state state;
	enum kallsyms_outcome kallsyms;
	struct elf_symbols symbols;

	/* Of an image: */
	pid_t vmm;
	struct anchor anchor;
	struct vmlinux vmlinux;
	struct dso_tables tables; /* only say which CPU its vmlinux is for */
	struct positions positions;
};

static inline struct kernel_dso *as_kernel(const struct dso *dso)
{
	return (struct kernel_dso *)dso;
}

/* Whether it is of the kernel that is running, at the addresses that it has now. */
static inline bool kernel_is_running(const struct kernel_dso *part)
{
	return !part->image->vmm && (!part->origin || part->origin->is_of_this_boot);
}
