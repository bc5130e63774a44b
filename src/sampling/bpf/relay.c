#include "sampling/bpf/relay.h"

#include <errno.h>

#ifdef HAVE_BPF
#include <bpf/bpf.h>

int relay_set_output(const struct relay *relay, int cpu, int event)
{
	return -bpf_map_update_elem(relay->outputs, &cpu, &event, BPF_ANY);
}
#else
int relay_set_output(const struct relay *relay, int cpu, int event)
{
	return ENOSYS;
}
#endif
