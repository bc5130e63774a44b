#include "runtime/interpreter/host_walk.h"

static struct host_walk *host_of(struct script_walk *walk)
{
	return (struct host_walk *)walk;
}

bool walk_read(struct script_walk *walk, void *bytes, uint32_t size, uint64_t address)
{
	return memory_read(host_of(walk)->memory, address, bytes, size);
}

bool walk_is_described(struct script_walk *walk, uint64_t id)
{
	vec_foreach(description, &host_of(walk)->descriptions)
		if ((*description)->id == id)
			return true;
	return false;
}

int walk_send_description(struct script_walk *walk, uint64_t id)
{
	walk->description.id = id;
	vec_push(&host_of(walk)->descriptions,
		 xcopy(&walk->description, description_size(&walk->description)));
	return true;
}

struct host_walk *host_walk_create(struct process_memory *memory)
{
	struct host_walk *host = xcalloc(1, sizeof *host);

	host->memory = memory;
	return host;
}

void host_walk_destroy(struct host_walk *host)
{
	vec_foreach(description, &host->descriptions)
		free(*description);
	vec_free(&host->descriptions);
	free(host);
}
