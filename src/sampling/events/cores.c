#include "sampling/events/cores.h"

#include "base/hash.h"
#include "base/parse.h"
#include "os/file.h"
#include "sampling/events/pmu.h"

#include <sys/stat.h>

enum {
	PMU_TYPE_SHIFT = 32 /* in a generic event's config */
};

void cores_init(struct cores *cores, const struct host *host)
{
	CLEANUP(string_vec_free) string_vec names = { 0 };

	*cores = (struct cores){ 0 };
	file_list(&names, PMU_DIRECTORY, host->sys);
	vec_foreach(name, &names) {
		auto_free char *list = file_text(PMU_DIRECTORY "/%s/cpus", host->sys, *name);
		auto_free char *number =
			list ? file_text(PMU_DIRECTORY "/%s/type", host->sys, *name) : NULL;
		uint64_t type;

		if (!number || !parse_unsigned(number, &type))
			continue;
		vec_push(&cores->pmus, { (uint32_t)type });
		parse_ranges(list, MAX_CPUS, &vec_last(&cores->pmus).cpus);
	}
	if (cores->pmus.count < 2)
		cores_deinit(cores);
}

void cores_deinit(struct cores *cores)
{
	vec_foreach(pmu, &cores->pmus)
		vec_free(&pmu->cpus);
	vec_free(&cores->pmus);
}

bool cores_confine(const struct cores *cores, const struct perf_event_attr *attr)
{
	vec_foreach(pmu, &cores->pmus)
		if (pmu->type == attr->type)
			return true;
	return false;
}

bool cores_fit_event(const struct cores *cores, int cpu, struct perf_event_attr *attr)
{
	vec_foreach(pmu, &cores->pmus) {
		if (!int_vec_contains(&pmu->cpus, cpu))
			continue;
		if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
			attr->config |= (uint64_t)pmu->type << PMU_TYPE_SHIFT;
		if (attr->type == pmu->type)
			return true;
	}
	return !cores_confine(cores, attr);
}

uint64_t cores_signature(const struct host *host)
{
	CLEANUP(int_vec_free) int_vec cpus = { 0 };
	uint64_t signature = 0;

	host_online_cpus(host, &cpus);
	vec_foreach(cpu, &cpus) {
		/* This directory is made anew each time that the CPU comes online. */
		auto_free char *path =
			xasprintf("%s/devices/system/cpu/cpu%d/topology", host->sys, *cpu);
		struct stat status = { 0 };

		stat(path, &status);
		signature = hash_mix(hash_mix(signature + 1, (uint64_t)*cpu), status.st_ino);
	}
	return signature;
}
