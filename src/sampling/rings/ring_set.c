#include "sampling/rings/ring_set.h"

#include "base/i18n.h"
#include "sampling/events/access.h"

#include <errno.h>
#include <sys/mman.h>

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static void unmap_rings(struct ring_set *set)
{
	vec_foreach(each, &set->rings) {
		munmap(each->ring.control, page_size() + each->ring.size);
		close(each->fd);
	}
	vec_free(&set->rings);
}

/*
 * A ring belongs to an event of our own that never runs. So it outlives every target, never hangs
 * up, and is the only descriptor to poll however many events write to it. Returns an errno.
 */
static int map_ring(const struct host *host, int cpu, struct ring_set *set)
{
	struct perf_event_attr attr = silent_event();

	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)(set->size / 2);
	auto_close int fd = host->open_event(&attr, getpid(), cpu, 0);

	if (fd < 0)
		return errno;
	char *pages =
		mmap(NULL, page_size() + set->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (pages == MAP_FAILED)
		return errno;
	vec_push(&set->rings,
		 { cpu, take_fd(&fd), { (void *)pages, pages + page_size(), set->size } });
	return 0;
}

static int map_rings(const struct host *host, const int_vec *cpus, struct ring_set *set)
{
	vec_foreach(cpu, cpus) {
		int problem = map_ring(host, *cpu, set);

		if (problem) {
			unmap_rings(set);
			return problem;
		}
	}
	return 0;
}

struct ring_set *ring_set_create(const struct host *host, const int_vec *cpus, size_t size,
				 size_t least, struct error *error)
{
	struct ring_set set = { .size = size > page_size() ? size : page_size() };
	int problem;

	while ((problem = map_rings(host, cpus, &set)) == EPERM || problem == ENOMEM) {
		set.size /= 2;
		if (set.size < least || set.size < page_size()) {
			error_set(
				error, false,
				_("no locked memory is left for the sample buffers; stop another profiler of yours, or raise the limit with ulimit -l"));
			return NULL;
		}
	}
	if (problem) {
		access_explain(host, problem, 0, error);
		return NULL;
	}
	return xcopy(&set, sizeof set);
}

void ring_set_destroy(struct ring_set *set)
{
	if (set)
		unmap_rings(set);
	free(set);
}

bool ring_set_covers(const struct ring_set *set, const int_vec *cpus)
{
	if (!set || set->rings.count != cpus->count)
		return false;
	for (size_t i = 0; i < cpus->count; i++)
		if (set->rings.items[i].cpu != cpus->items[i])
			return false;
	return true;
}
