/* A kernel's names, from kallsyms or its vmlinux, and words for people about them. */
#pragma once

#include "dso/kernel/state.h"

/* Starts reading them, unless that has been done or the loader has no room. */
void kernel_load_names(struct kernel_dso *part);

/* Operations of kind.h. */
char *kernel_describe_names(const struct dso *dso);
char *kernel_advise(const struct dso *dso);
char *kernel_advise_on_lines(const struct dso *dso);
