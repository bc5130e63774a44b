/* Has a BPF program see each sample, and relay those that it adds to (record/relay.h). */
#pragma once

/* Descriptors, which are borrowed. All zeros is none. */
struct relay {
	int program; /* of the type for perf events */
	int outputs; /* its map of the events to write to, by CPU */
};

/* Makes the event the one that the program writes to on that CPU. Returns an errno. */
int relay_set_output(const struct relay *relay, int cpu, int event);
