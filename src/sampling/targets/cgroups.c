#include "sampling/targets/cgroups.h"

#include "base/i18n.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

enum {
	SHORT_CONTAINER_ID = 12
};

static char *find_hierarchy(const struct host *host)
{
	char *version_1 = host_find_mount(host, "cgroup", "perf_event");

	return version_1 ? version_1 : host_find_mount(host, "cgroup2", NULL);
}

/* Gives the cgroup at `path` below `top`, and then those below it. That of the top is "". */
static void walk_cgroups(const char *top, const char *path, struct record_sink sink)
{
	auto_free char *whole = xasprintf("%s%s", top, path);
	struct stat status;

	if ((*path ? lstat : stat)(whole, &status) != 0 || !S_ISDIR(status.st_mode))
		return;
	sink_take(sink, &(struct record){ .type = RECORD_CGROUP,
					  .synthetic = true,
					  .cgroup = { status.st_ino, *path ? path : "/" } });
	DIR *directory = opendir(whole);

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		if (entry->d_type == DT_REG || text_equal(entry->d_name, ".") ||
		    text_equal(entry->d_name, ".."))
			continue;
		auto_free char *below = xasprintf("%s/%s", path, entry->d_name);

		walk_cgroups(top, below, sink);
	}
	closedir(directory);
}

void synthesize_cgroups(const struct host *host, struct record_sink sink)
{
	auto_free char *mount = find_hierarchy(host);

	if (mount)
		walk_cgroups(mount, "", sink);
}

struct members {
	char *top;
	int_vec *pids;
};

static void add_members(void *context, const struct record *record)
{
	const struct members *members = context;
	auto_free char *list = file_text("%s%s/cgroup.procs", members->top, record->cgroup.path);

	if (list)
		parse_ranges(list, INT_MAX, members->pids);
}

void cgroup_list_processes(int cgroup, int_vec *pids)
{
	auto_free char *top = xasprintf("/proc/self/fd/%d", cgroup);

	walk_cgroups(top, "", (struct record_sink){ add_members, &(struct members){ top, pids } });
}

struct search {
	const char *name;
	string_vec paths;
};

/*
 * The id is also in the names of what serves a container from outside: the scope of its monitor
 * under podman and CRI-O, the mounts of its files, and the service of its health check.
 */
static bool is_container(const char *name, const char *id)
{
	return strstr(name, id) && !strstr(name, "conmon") && !text_ends_with(name, ".mount") &&
	       !text_ends_with(name, ".service");
}

static bool is_unit(const char *name, const char *unit)
{
	const char *rest = text_after(name, unit);

	return rest && (!*rest || text_equal(rest, ".service"));
}

/* A cgroup is visited before those below it, which it covers. */
static void match_cgroup(void *context, const struct record *record)
{
	struct search *search = context;
	const char *path = record->cgroup.path, *last = text_base_name(path);
	const char *below = search->paths.count
				    ? text_after(path, search->paths.items[search->paths.count - 1])
				    : NULL;
	size_t digits = strspn(search->name, "0123456789abcdef");
	bool is_id = digits >= SHORT_CONTAINER_ID && !search->name[digits];

	if (below && *below == '/')
		return;
	if (is_id ? is_container(last, search->name) : is_unit(last, search->name))
		vec_push(&search->paths, xstrdup(path));
}

static int open_below(const char *mount, const char *path)
{
	auto_free char *whole = xasprintf("%s/%s", mount, path);

	return open(whole, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int open_in(const struct host *host, char *mount, const char *name, struct error *error)
{
	auto_free char *usual = xasprintf("%s/fs/cgroup", host->sys);
	/* The last two are as in /proc/PID/cgroup. */
	const char *prefixes[] = { "", mount, usual, "0::", "1:name=systemd:" };
	struct search search = { .name = name };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		const char *path = text_after(name, prefixes[i]);
		int fd = path ? open_below(mount, path) : -1;

		if (fd >= 0)
			return fd;
	}
	walk_cgroups(mount, "", (struct record_sink){ match_cgroup, &search });
	int fd = search.paths.count == 1 ? open_below(mount, search.paths.items[0]) : -1;

	if (search.paths.count > 1)
		error_set(error, false, _("%s could be the cgroup %s or %s; give the whole path"),
			  name, search.paths.items[0], search.paths.items[1]);
	else if (fd < 0)
		error_set(
			error, false,
			_("there is no cgroup %s below %s; /proc/PID/cgroup names that of a process"),
			name, mount);
	string_vec_free(&search.paths);
	return fd;
}

int cgroup_open(const struct host *host, const char *name, struct error *error)
{
	auto_free char *mount = find_hierarchy(host);

	if (mount)
		return open_in(host, mount, name, error);
	error_set(error, false,
		  _("no cgroup hierarchy with perf events is mounted; mount cgroup2, or use -p"));
	return -1;
}

bool cgroup_list_v1_unit(const struct host *host, const char *name, int_vec *pids)
{
	auto_free char *mount = host_find_mount(host, "cgroup", "name=systemd");
	struct error ignored;
	auto_close int for_events = cgroup_open(host, name, &ignored);
	auto_close int unit = mount && for_events < 0 ? open_in(host, mount, name, &ignored) : -1;

	if (unit >= 0)
		cgroup_list_processes(unit, pids);
	return unit >= 0;
}
