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
void live_set_relay_outputs(struct live *live)
{
	const struct event_set *set = &live->channels[RELAYED].current;

	for (size_t i = 0; i < set->open.count; i++) {
		int problem = relay_set_output(&live->relay, set->rings->rings.items[i].cpu,
					       set->open.items[i].fd);

		if (problem)
			note_failure(live, strerror(problem));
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
