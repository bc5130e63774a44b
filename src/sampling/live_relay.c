/* Attaches a BPF program to the sampled events, and opens those that it writes to. */
#include "sampling/live_state.h"

#include "base/i18n.h"
#include "sampling/live.h"

#include <string.h>

static void note_failure(struct live *live, const char *cause)
{
	notices_set(live->notices, "relay", N_("The frames of scripts are not sampled: %s"), cause);
}

/* The set has one event for each of its rings. */
void live_set_relay_outputs(struct live *live, enum channel_name name)
{
	const struct event_set *set = &live->channels[name].current;
	struct relay relay = name == RELAYED       ? live->relay
			     : name == WAIT_STACKS ? tracer_stack_relay(live->waits.tracer)
						   : tracer_report_relay(live->waits.tracer);

	for (size_t i = 0; i < set->open.count; i++) {
		int problem = relay_set_output(&relay, set->rings->rings.items[i].cpu,
					       set->open.items[i].fd);

		if (problem && name == RELAYED)
			note_failure(live, strerror(problem));
		else if (problem)
			notices_set(live->notices, "wait-outputs",
				    N_("The waits that end on some CPUs are missing: %s"),
				    strerror(problem));
	}
}

void live_relay(struct live *live, struct relay relay)
{
	struct error error;

	live->relay = relay;
	live->per_cpu[RELAYED] = true;
	if (!live_open_channel(live, RELAYED, &error)) {
		note_failure(live, error.message);
		return;
	}
	for (enum channel_name name = SAMPLES; name < RELAYED; name++) {
		struct event_set *set = &live->channels[name].current;

		event_set_attach(set, relay.program);
		/* The tasks that have inherited the events by now get it only with new ones. */
		live->outdated[name] |= set->open.count && !set->per_cpu;
	}
}
