/*
 * The kind of DSO that is a part of a kernel: its image, a module, or a piece of code that it has
 * generated. An offset is the address itself. names.c reads the names, when the part is first used.
 */
#pragma once

#include "dso/dso_set.h"

/* `vmm` is the process that runs a guest's kernel, or 0 for the host's. */
struct dso *kernel_image_create(struct dso_set *set, pid_t vmm);

/* Takes in what the kernel's own map says, which must come before its first sample. */
void kernel_image_describe(struct dso *image, const struct mapping *map);

struct dso *kernel_module_create(struct dso *image, const struct mapping *map);
struct dso *kernel_ksymbol_create(struct dso *image, const struct record *record);

/*
 * Notes that other code may be at its addresses now. It does nothing for an image or another
 * kind.
 */
void kernel_part_unload(struct dso *dso);
