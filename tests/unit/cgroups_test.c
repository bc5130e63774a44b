/* Finding a cgroup by name, in made-up hierarchies. */
#include "sampling/targets/cgroups.h"
#include "tests/support/support.h"

#include <unistd.h>

#define ID "4f1c0e9a7b3d5c6e8f0a1b2c3d4e5f60718293a4b5c6d7e8f9a0b1c2d3e4f506"

static const struct host host = { "proc", "sys" };

/* Returns the cgroup's path below the mount, or the error. */
static const char *found(const char *name)
{
	struct error error;
	auto_close int fd = cgroup_open(&host, name, &error);

	if (fd < 0)
		return format("%s", error.message);
	return strstr(keep(realpath(format("/proc/self/fd/%d", fd), NULL)), "/top/") +
	       strlen("/top");
}

static void test_an_id_names_the_container_and_not_its_monitor(void **state)
{
	const char *const layouts[][2] = {
		{ "machine.slice/libpod-" ID ".scope", "machine.slice/libpod-conmon-" ID ".scope" },
		{ "kubepods.slice/crio-" ID ".scope", "kubepods.slice/crio-conmon-" ID ".scope" },
		{ "libpod_parent/libpod-" ID, "system.slice/" ID "-5a1b.service" },
		{ "system.slice/docker-" ID ".scope", "system.slice/containers-" ID "-shm.mount" },
		{ "docker/" ID, "docker/" ID "/docker/" ID },
	};

	write_file("proc/mounts", "none top cgroup2 rw 0 0\n");
	for (size_t i = 0; i < COUNT_OF(layouts); i++) {
		shell("rm -rf top && mkdir -p top/%s top/%s", layouts[i][0], layouts[i][1]);
		assert_string_equal(found(ID), format("/%s", layouts[i][0]));
		assert_string_equal(found(format("%.12s", ID)), format("/%s", layouts[i][0]));
		assert_string_equal(found(layouts[i][1]), format("/%s", layouts[i][1]));
	}
	shell("mkdir top/docker/%.12sffff", ID);
	assert_matches(found(format("%.12s", ID)), "could be the cgroup .* give the whole path");
}

static void test_a_unit_under_cgroup_v1_is_found_by_its_processes(void **state)
{
	const char *const names[] = { "web", "web.service", "/system.slice/web.service",
				      "1:name=systemd:/system.slice/web.service" };
	CLEANUP(int_vec_free) int_vec pids = { 0 };

	write_file("proc/mounts", "none top cgroup rw,perf_event 0 0\n"
				  "none units cgroup rw,xattr,name=systemd 0 0\n");
	write_file("top/docker/" ID "/cgroup.procs", "7\n");
	write_file("units/docker/" ID "/cgroup.procs", "7\n");
	write_file("units/system.slice/web.service/cgroup.procs", "11\n");
	write_file("units/system.slice/web.service/workers/cgroup.procs", "12\n");
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		pids.count = 0;
		assert_true(cgroup_list_v1_unit(&host, names[i], &pids));
		assert_true(pids.count == 2 && pids.items[0] == 11 && pids.items[1] == 12);
	}
	assert_false(cgroup_list_v1_unit(&host, ID, &pids)); /* events can be opened for this one */
	assert_false(cgroup_list_v1_unit(&host, "mail", &pids));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_an_id_names_the_container_and_not_its_monitor),
		TEST(test_a_unit_under_cgroup_v1_is_found_by_its_processes),
	};

	return RUN_TESTS(tests);
}
