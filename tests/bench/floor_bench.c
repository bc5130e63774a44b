/*
 * The least that any profiler costs: it only empties the ring.
 * Usage: floor_bench PID HZ [BYTES_OF_STACK]
 */
#include "os/host.h"
#include "sampling/rings/ring_set.h"

#include <poll.h>
#include <sys/mman.h>

static void count(void *samples, const void *record, size_t size)
{
	++*(size_t *)samples;
}

int main(int argument_count, char **arguments)
{
	static struct ring_scratch scratch;
	const size_t size = argument_count > 3 ? 4 * MIB : 256 * KIB,
		     page = (size_t)sysconf(_SC_PAGESIZE);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof attr,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.freq = 1,
		.watermark = 1,
		.wakeup_watermark = (uint32_t)size / 2,
	};

	if (argument_count < 3)
		return EXIT_FAILURE;
	attr.sample_freq = strtoull(arguments[2], NULL, 10);
	if (argument_count > 3) {
		attr.sample_type |= PERF_SAMPLE_STACK_USER;
		attr.sample_stack_user = (uint32_t)strtoul(arguments[3], NULL, 10);
	}
	struct pollfd event = {
		real_host.open_event(&attr, (pid_t)strtol(arguments[1], NULL, 10), -1, 0), POLLIN
	};
	char *pages = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, event.fd, 0);
	struct ring ring = { (void *)pages, pages + page, size };
	size_t samples = 0;

	while (pages != MAP_FAILED && poll(&event, 1, 1000) >= 0 && !(event.revents & POLLHUP))
		ring_drain(&ring, &scratch, count, &samples);
	return samples ? EXIT_SUCCESS : EXIT_FAILURE;
}
