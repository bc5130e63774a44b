#include "sampling/proc/cpu_limits.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"
#include "os/procfs.h"

struct cpu_hierarchy cpu_hierarchy_find(const struct host *host)
{
	char *version_1 = host_find_mount(host, "cgroup", "cpu");

	return (struct cpu_hierarchy){ version_1 ? version_1
						 : host_find_mount(host, "cgroup2", NULL),
				       version_1 };
}

char *cpu_cgroup_of(const struct host *host, const struct cpu_hierarchy *hierarchy, pid_t pid)
{
	return procfs_cgroup(host, pid, hierarchy->is_v1 ? "cpu" : NULL);
}

static void read_words(const struct cpu_hierarchy *hierarchy, const char *path, const char *file,
		       string_vec *words)
{
	auto_free char *text = file_text("%s%s/%s", hierarchy->mount, path, file);

	split_list(text ? text : "", " \n", words);
}

static bool find_counter(const string_vec *words, const char *name, uint64_t *value)
{
	for (size_t i = 0; i + 1 < words->count; i += 2)
		if (text_equal(words->items[i], name))
			return parse_unsigned(words->items[i + 1], value);
	return false;
}

/* No quota is "max" under v2, and -1 under v1. */
bool cpu_quota_read(const struct cpu_hierarchy *hierarchy, const char *path,
		    struct cpu_quota *quota)
{
	CLEANUP(string_vec_free) string_vec limit = { 0 }, counters = { 0 };

	read_words(hierarchy, path, hierarchy->is_v1 ? "cpu.cfs_quota_us" : "cpu.max", &limit);
	if (!limit.count || !parse_unsigned(limit.items[0], &quota->quota))
		return false;
	if (hierarchy->is_v1)
		read_words(hierarchy, path, "cpu.cfs_period_us", &limit);
	read_words(hierarchy, path, "cpu.stat", &counters);
	if (limit.count != 2 || !parse_unsigned(limit.items[1], &quota->period) ||
	    !find_counter(&counters, "nr_throttled", &quota->throttled_periods) ||
	    !find_counter(&counters, hierarchy->is_v1 ? "throttled_time" : "throttled_usec",
			  &quota->throttled))
		return false;
	quota->quota *= MICROSECOND;
	quota->period *= MICROSECOND;
	quota->throttled *= hierarchy->is_v1 ? 1 : MICROSECOND;
	return quota->period;
}

bool steal_time_read(const struct host *host, struct steal_time *time)
{
	enum {
		FIELD_IDLE = 4,
		FIELD_IOWAIT = 5,
		FIELD_STEAL = 8
	};
	auto_fclose FILE *file = file_open("%s/stat", host->proc);
	CLEANUP(string_vec_free) string_vec fields = { 0 };
	uint64_t tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK), ticks;
	char line[256];

	split_list(file && fgets(line, sizeof line, file) ? line : "", " \n", &fields);
	*time = (struct steal_time){ 0 };
	for (size_t field = 1; field <= FIELD_STEAL; field++) {
		if (field >= fields.count || !parse_unsigned(fields.items[field], &ticks))
			return false;
		time->wanted += field == FIELD_IDLE || field == FIELD_IOWAIT ? 0 : ticks * tick;
	}
	time->stolen = ticks * tick;
	return true;
}
