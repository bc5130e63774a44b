/* The kind of DSO that is all the code which one process has generated since its last exec. */
#pragma once

#include "dso/dso_set.h"
#include "runtime/runtime.h"

/* `since` is the time of the fork or exec that began the program, or 0 if that was not seen. */
struct dso *generated_create(struct dso_set *set, pid_t pid, const char *comm, uint64_t since);

/*
 * Whether the code is named by what its process announces as it goes, rather than in a snapshot.
 * The DSO may be of any kind.
 */
bool generated_is_announced(struct code code);

/* Whether it is of a runtime that has `omits_links`. The DSO may be of any kind. */
bool generated_omits_links(const struct dso *dso);

/* These take only DSOs of this kind. */

/* What is announced from that time on is of the next program. */
void generated_note_exec(struct dso *dso, uint64_t time);

void generated_set_runtime(struct dso *dso, const struct runtime *runtime);

/* A runtime tells where its jitdump file is by mapping it. The first path counts. */
bool is_jitdump_path(const char *path);
void generated_set_jitdump(struct dso *dso, const char *path);

/* The offset for code that thread `tid` ran at that time. It may wait for the latest names. */
uint64_t generated_offset(struct dso *dso, pid_t tid, uint64_t address, uint64_t time);
