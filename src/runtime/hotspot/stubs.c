#include "runtime/hotspot/stubs.h"

enum {
	MOST_STUBS = 4096,
	LONGEST_NAME = 128,
};

/* An entry has the next one, a group, a name, in Java 8 an index, and then its start and end. */
static void read_list(struct jvm *jvm, uint64_t entry)
{
	uint64_t start_at = (jvm->layout.version == 8 ? 4 : 3) * WORD;

	uint64_t first = entry;

	jvm->stubs.count = 0;
	for (; entry && jvm->stubs.count < MOST_STUBS; entry = memory_u64(jvm->memory, entry))
		vec_push(&jvm->stubs, { memory_u64(jvm->memory, entry + start_at),
					memory_u64(jvm->memory, entry + start_at + WORD),
					memory_u64(jvm->memory, entry + 2 * WORD) });
	jvm->first_stub = jvm->memory->failed ? 0 : first;
}

const struct script_function *stubs_name(struct jvm *jvm, const struct blob *blob, uint64_t address)
{
	uint64_t first = jvm->stub_list_at ? memory_u64(jvm->memory, jvm->stub_list_at) : 0;
	char name[LONGEST_NAME];

	if (jvm->memory->failed)
		return blob->name;
	if (first != jvm->first_stub)
		read_list(jvm, first);
	vec_foreach(stub, &jvm->stubs)
		if (stub->start >= blob->code && stub->end <= blob->code_end &&
		    address >= stub->start && address < stub->end &&
		    memory_string(jvm->memory, stub->name, name, sizeof name))
			return jvm_function(jvm, name, "");
	return blob->name;
}
