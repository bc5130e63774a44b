#include "query/process_groups.h"

enum {
	MOST_APART = 3 /* processes of one name */
};

struct named_processes {
	uint32_t key;
	uint32_t count;
	bool has_other_threads; /* whose names differ from it */
};

void process_groups_find(struct process_groups *groups, const struct profile *profile,
			 const window_entry_vec *entries)
{
	CLEANUP(u64map_deinit) struct u64map seen = { 0 };

	*groups = (struct process_groups){ profile, .names = INTERNER_OF(struct named_processes) };
	vec_foreach(entry, entries) {
		struct context context = profile_context_at(profile, entry->key.context);
		struct named_processes *named = intern_entry(&groups->names, &context.process_name,
							     sizeof context.process_name);
		uint64_t key = hash_mix(context.process, context.process_name);

		named->has_other_threads |= context.comm != context.process_name;
		named->count += !u64map_get(&seen, key);
		u64map_set(&seen, key, 1);
	}
	groups->count = seen.count;
}

void process_groups_deinit(struct process_groups *groups)
{
	interner_clear(&groups->names);
}

uint32_t process_groups_merged(const struct process_groups *groups, uint32_t context)
{
	uint32_t name = profile_context_at(groups->profile, context).process_name;
	const struct named_processes *named =
		interner_at(&groups->names, interner_find(&groups->names, &name, sizeof name));

	return named->count > MOST_APART && !named->has_other_threads ? named->count : 0;
}
