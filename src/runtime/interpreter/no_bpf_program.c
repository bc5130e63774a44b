/*
 * Takes the place of bpf_program.c in a build without BPF. As nothing loads, the rest is not
 * called.
 */
#include "runtime/interpreter/bpf_program.h"

#include "base/i18n.h"

struct bpf_walker *bpf_walker_load(description_visitor *visit, void *context, struct error *error)
{
	error_set(error, false, "%s", _("this heattop was built without libbpf and clang"));
	return NULL;
}

void bpf_walker_unload(struct bpf_walker *walker)
{
}

struct relay bpf_walker_relay(const struct bpf_walker *walker)
{
	abort();
}

bool bpf_walker_join_tracer(struct bpf_walker *walker, const struct wait_hooks *hooks)
{
	abort();
}

void bpf_walker_leave_tracer(struct bpf_walker *walker)
{
	abort();
}

bool bpf_walker_add(struct bpf_walker *walker, const struct program_key *key,
		    const struct walk_settings *settings)
{
	abort();
}

void bpf_walker_remove(struct bpf_walker *walker, const struct program_key *key)
{
	abort();
}

void bpf_walker_receive(struct bpf_walker *walker)
{
	abort();
}

void bpf_walker_forget(struct bpf_walker *walker)
{
	abort();
}
