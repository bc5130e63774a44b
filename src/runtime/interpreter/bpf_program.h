/* Loads the BPF program (program.bpf.c), and talks to it through its maps. */
#pragma once

#include "base/error.h"
#include "runtime/interpreter/protocol.h"
#include "sampling/waits/tracer.h"

struct bpf_walker;

typedef void description_visitor(void *context, const struct description *description, size_t size);

/* It takes some tens of milliseconds. On NULL, `error` says what would give the script's frames. */
struct bpf_walker *bpf_walker_load(description_visitor *visit, void *context, struct error *error);
/* NULL is allowed. */
void bpf_walker_unload(struct bpf_walker *walker);

/* What must be attached to the sampled events. */
struct relay bpf_walker_relay(const struct bpf_walker *walker);

/* Has it add to the stacks of traced waits too. That is as slow as loading. Sets errno. */
bool bpf_walker_join_tracer(struct bpf_walker *walker, const struct wait_hooks *hooks);
void bpf_walker_leave_tracer(struct bpf_walker *walker);

/* Has it walk the processes of that key. It fails if it has no room. */
bool bpf_walker_add(struct bpf_walker *walker, const struct program_key *key,
		    const struct walk_settings *settings);
void bpf_walker_remove(struct bpf_walker *walker, const struct program_key *key);

/* Visits the descriptions that have been sent. That of a function is sent before its sample. */
void bpf_walker_receive(struct bpf_walker *walker);

/* Has it describe each function once more. */
void bpf_walker_forget(struct bpf_walker *walker);
