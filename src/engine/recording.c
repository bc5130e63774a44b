#include "engine/recording.h"

#include "base/text.h"
#include "dso/dso_lookup.h"

void recording_add(struct recorder *recorder, struct machine *machine, const struct record *record)
{
	const struct thread *thread = machine_find_thread(machine, record->tid);
	struct record stored = *record;

	if (record->type == RECORD_MAP && record->mode == MODE_USER && thread &&
	    !mapping_is_anonymous(&record->map) && !text_equal(record->map.path, UNKNOWN_NAME)) {
		struct file_user user =
			thread_as_user(thread, &(struct map){ record->map.start, record->map.end,
							      .mapped_at = record->time });
		struct dso *dso = dso_for_map(machine->dsos, &record->map, &user);

		dso_identify(dso, &user);
		stored.map.identity.build_id = *dso_build_id(dso);
	}
	recorder_write(recorder, &stored);
}

/* Readers take each address but the first of a context for a return address, and go back by one. */
static uint32_t add_context(uint64_t *chain, uint64_t context, const uint64_t *addresses,
			    size_t count)
{
	uint32_t length = 1;

	for (size_t i = 0; i < count; i++)
		if (addresses[i] != NO_ADDRESS)
			chain[length++] = addresses[i] + (i > 0);
	chain[0] = context;
	return count ? length : 0;
}

void recording_add_sample(struct recorder *recorder, const struct record *sample,
			  const struct stack *stack)
{
	uint64_t chain[MAX_STACK_DEPTH + 2];
	struct record stored = *sample;
	uint32_t length = 0;

	if (stack) {
		length = add_context(chain, PERF_CONTEXT_KERNEL, stack->addresses,
				     stack->kernel_frames);
		length += add_context(chain + length, PERF_CONTEXT_USER,
				      stack->addresses + stack->kernel_frames,
				      stack->count - stack->kernel_frames);
		stored.sample.ending = (uint8_t)stack->end;
	}
	stored.sample.chain = chain;
	stored.sample.chain_length = length;
	recorder_write(recorder, &stored);
}
