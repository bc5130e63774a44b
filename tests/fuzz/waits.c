#include "tests/fuzz/waits.h"

#include "query/wait_names.h"
#include "record/encode.h"
#include "sampling/proc/cpu_limits.h"
#include "sampling/waits/reports.h"

/* What a recording can hold must come back as it was. */
static void encode_and_decode(void *context, const struct record *record)
{
	const struct record_layout layout = { ENCODED_FIELDS, .has_own_marks = true };
	auto_buffer struct buffer bytes = { 0 };
	struct record again;

	record_encode(&bytes, ENCODED_FIELDS, record);
	if (record_decode(&layout, bytes.bytes, bytes.length, &again) &&
	    (again.wait.weight != record->wait.weight ||
	     strcmp(again.wait.resource, record->wait.resource) != 0))
		abort();
}

void fuzz_waits(struct cursor input)
{
	auto_free char *name = xstrndup((const char *)input.at, input.left);
	struct traced_wait wait;

	if (report_read(&wait, input.at, input.left))
		report_to_records(&wait, (struct record){ 0 },
				  (struct record_sink){ encode_and_decode });
	traits_of_kernel_name(name);
	traits_of_user_name(name, is_in_libc(name, name));
}

void read_cpu_limits(void)
{
	const struct host host = { "proc", "sys" };

	for (int is_v1 = 0; is_v1 < 2; is_v1++) {
		const struct cpu_hierarchy hierarchy = { "cgroup", is_v1 };

		free(cpu_cgroup_of(&host, &hierarchy, 1));
		cpu_quota_read(&hierarchy, "/", &(struct cpu_quota){ 0 });
	}
	steal_time_read(&host, &(struct steal_time){ 0 });
}
