/* The names of the functions in a ReadyToRun image, from its own tables and metadata. */
#pragma once

#include "runtime/dotnet/image.h"

struct image_names;

/* Only in a job. An image that cannot be understood gives one without names. */
struct image_names *image_names_create(const struct image *image, struct process_memory *memory);
void image_names_destroy(struct image_names *names);
size_t image_names_bytes(const struct image_names *names);

/* A funclet has the name of its method. NULL if it cannot be proven. Free it. */
char *image_names_find(struct image_names *names, struct process_memory *memory, uint32_t function);
