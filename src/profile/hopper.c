#include "profile/hopper.h"

enum {
	KNOWN_CALLS = 16384
};

struct known_call {
	uint64_t offset;
	uint32_t dso, parent, stack;
};

/* A call's place goes by all the frames that lead to it, so it is known before their ids are. */
static struct known_call *place_of(const struct hopper *hopper, uint64_t *path,
				   struct location frame)
{
	*path = hash_mix(*path, frame.offset + (frame.dso << 40) + 1);
	return &hopper->calls[*path % KNOWN_CALLS];
}

uint32_t hopper_stack(struct hopper *hopper, const struct location *frames, size_t count)
{
	struct profile *profile = hopper->profile;
	uint32_t stack = 0;
	uint64_t path = 0;

	if (hopper->generation != profile->generation) {
		free(hopper->calls);
		hopper->calls = xcalloc(KNOWN_CALLS, sizeof *hopper->calls);
		hopper->generation = profile->generation;
	}
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(place_of(hopper, &path, frames[i]));
	path = 0;
	for (const struct location *frame = frames; frame < frames + count; frame++) {
		struct known_call *call = place_of(hopper, &path, *frame);

		if (!call->stack || call->parent != stack || call->offset != frame->offset ||
		    call->dso != frame->dso)
			*call = (struct known_call){
				frame->offset, (uint32_t)frame->dso, stack,
				profile_stack(profile, stack,
					      profile_location(profile, frame->dso, frame->offset))
			};
		stack = call->stack;
	}
	return stack;
}

void hopper_flush(struct hopper *hopper)
{
	struct profile *profile = hopper->profile;
	struct waiting_sample *samples = hopper->samples;
	size_t count = hopper->count;

	for (size_t i = 0; i < count; i++)
		interner_prefetch_slot(&profile->locations, &samples[i].leaf, sizeof samples->leaf);
	for (size_t i = 0; i < count; i++)
		interner_prefetch_entry(&profile->locations, &samples[i].leaf,
					sizeof samples->leaf);
	for (size_t i = 0; i < count; i++)
		samples[i].key.leaf =
			profile_location(profile, samples[i].leaf.dso, samples[i].leaf.offset);
	for (size_t i = 0; i < count; i++)
		interner_prefetch_slot(&profile->open_cells, &samples[i].key, sizeof samples->key);
	for (size_t i = 0; i < count; i++)
		interner_prefetch_entry(&profile->open_cells, &samples[i].key, sizeof samples->key);
	for (size_t i = 0; i < count; i++)
		profile_add(profile, &samples[i].key, 1, samples[i].weight);
	hopper->count = 0;
}

void hopper_deinit(struct hopper *hopper)
{
	free(hopper->calls);
}
