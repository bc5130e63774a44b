#include "os/procfs.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"
#include "os/safe_open.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum {
	LAST = 64
};

/* The number at `index` on the line that starts with `label`, else the last one there, else 0. */
static uint64_t field(const char *text, const char *label, int index, int base)
{
	const char *at = strstr(text, label);
	uint64_t value = 0;
	char *end;

	if (!at)
		return 0;
	for (at += strlen(label); index-- >= 0 && *at == '\t'; at = end)
		value = strtoull(at, &end, base);
	return value;
}

bool procfs_status(const struct host *host, pid_t tid, struct task_status *status)
{
	auto_free char *text = file_text("%s/%d/status", host->proc, tid);
	const char *state = text ? strstr(text, "\nState:\t") : NULL;

	if (!state)
		return false;
	*status = (struct task_status){
		.pid = (pid_t)field(text, "\nTgid:", 0, 10),
		.parent = (pid_t)field(text, "\nPPid:", 0, 10),
		.inner_pid = (pid_t)field(text, "\nNStgid:", LAST, 10),
		.uid = (uid_t)field(text, "\nUid:", 0, 10),
		.effective_uid = (uid_t)field(text, "\nUid:", 1, 10),
		.effective_gid = (gid_t)field(text, "\nGid:", 1, 10),
		.state = state[strlen("\nState:\t")],
		.threads = (int)field(text, "\nThreads:", 0, 10),
		.voluntary_switches = field(text, "\nvoluntary_ctxt_switches:", 0, 10),
		.caught_signals = field(text, "\nSigCgt:", 0, 16),
		.ignored_signals = field(text, "\nSigIgn:", 0, 16),
		.capabilities = field(text, "\nCapEff:", 0, 16),
		.seccomp = field(text, "\nSeccomp:", 0, 10) != 0,
	};
	if (!status->inner_pid)
		status->inner_pid = status->pid;
	return true;
}

bool procfs_comm(const struct host *host, pid_t tid, char comm[COMM_SIZE])
{
	auto_free char *text = file_text("%s/%d/comm", host->proc, tid);

	snprintf(comm, COMM_SIZE, "%s", text ? text : "");
	return text;
}

bool procfs_process_lives(const struct host *host, pid_t pid)
{
	struct task_status status;

	/* A leader that has exited is a zombie for as long as other threads run. */
	return procfs_status(host, pid, &status) &&
	       ((status.state != 'Z' && status.state != 'X') || status.threads > 1);
}

bool procfs_hides(const struct host *host, pid_t tid)
{
	/* Asking for a task's process group needs no permission, and does nothing to it. */
	return text_equal(host->proc, real_host.proc) && getpgid(tid) >= 0;
}

/* Finds a field in the text of /proc/TID/stat, which may be NULL, by its number in proc(5). */
static bool find_stat_field(const char *text, int wanted, uint64_t *value)
{
	/* The command name, in parentheses, may hold any character. */
	const char *at = text ? strrchr(text, ')') : NULL;

	for (int number = 2; at && number < wanted; number++)
		at = strchr(at + 1, ' ');
	*value = at ? strtoull(at, NULL, 10) : 0;
	return at;
}

static bool stat_field(const struct host *host, pid_t tid, int wanted, uint64_t *value)
{
	auto_free char *text = file_text("%s/%d/stat", host->proc, tid);

	return find_stat_field(text, wanted, value);
}

static uint64_t from_ticks(uint64_t ticks)
{
	return ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

uint64_t procfs_start_time(const struct host *host, pid_t tid)
{
	uint64_t ticks;

	return stat_field(host, tid, 22, &ticks) ? 1 + from_ticks(ticks) : 0;
}

bool procfs_process_times(const struct host *host, pid_t pid, struct process_times *times)
{
	auto_free char *text = file_text("%s/%d/stat", host->proc, pid);
	const char *name = text ? strchr(text, '(') : NULL;
	uint64_t parent, ticks;

	if (!name || !find_stat_field(name, 4, &parent) || !find_stat_field(name, 22, &ticks))
		return false;
	*times = (struct process_times){ .parent = (pid_t)parent, 1 + from_ticks(ticks) };
	snprintf(times->name, sizeof times->name, "%.*s", (int)(strrchr(name, ')') - name - 1),
		 name + 1);
	for (int number = 14; number <= 17 && find_stat_field(name, number, &ticks); number++)
		times->cpu_time += from_ticks(ticks);
	return true;
}

uint64_t procfs_heap_start(const struct host *host, pid_t tid)
{
	uint64_t address;

	stat_field(host, tid, 47, &address);
	return address;
}

struct program_addresses procfs_program_addresses(const struct host *host, pid_t tid)
{
	struct program_addresses program;

	stat_field(host, tid, 26, &program.code_start);
	stat_field(host, tid, 27, &program.code_end);
	stat_field(host, tid, 28, &program.stack_start);
	return program;
}

uint64_t procfs_task_flags(const struct host *host, pid_t tid)
{
	uint64_t flags;

	stat_field(host, tid, 9, &flags);
	return flags;
}

bool procfs_is_nested(const struct host *host)
{
	const ino_t first_namespace = 0xeffffffc; /* fixed by the kernel */
	auto_free char *path = xasprintf("%s/self/ns/pid", host->proc);
	struct stat status;

	return stat(path, &status) == 0 && status.st_ino != first_namespace;
}

/* A line is "4:cpu,cpuacct:/path" under v1, and "0::/path" under v2. */
char *procfs_cgroup(const struct host *host, pid_t pid, const char *controller)
{
	auto_free char *text = file_text("%s/%d/cgroup", host->proc, pid);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		CLEANUP(string_vec_free) string_vec controllers = { 0 };

		strsep(&line, ":");
		const char *list = strsep(&line, ":");

		if (!line || *line != '/' || text_after(line, "/.."))
			continue;
		split_list(list, ",", &controllers);
		if (controller ? string_vec_contains(&controllers, controller) : !*list)
			return xstrdup(line);
	}
	return NULL;
}

int procfs_open_root(const struct host *host, pid_t tid)
{
	auto_free char *path = xasprintf("%s/%d/root", host->proc, tid);

	return open_root(path);
}

char *procfs_variable(const struct host *host, pid_t tid, const char *name)
{
	auto_fclose FILE *environment = file_open("%s/%d/environ", host->proc, tid);
	auto_free char *entry = NULL;
	size_t capacity = 0;

	while (environment && getdelim(&entry, &capacity, '\0', environment) > 0) {
		const char *rest = text_after(entry, name);

		if (rest && *rest == '=')
			return xstrdup(rest + 1);
	}
	return NULL;
}

size_t procfs_read_memory(const struct host *host, pid_t tid, uint64_t address, void *bytes,
			  size_t size)
{
	auto_free char *path = xasprintf("%s/%d/mem", host->proc, tid);
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 ? file_read_at(fd, bytes, size, address) : 0;
}

static bool hex_then(const char **at, uint64_t *value, char separator)
{
	return scan_hex(at, value) && *(*at)++ == separator;
}

bool procfs_parse_maps_line(char *line, struct maps_line *map)
{
	const char *at = line;
	uint64_t major, minor;
	char *path;

	if (!hex_then(&at, &map->start, '-') || !hex_then(&at, &map->end, ' ') ||
	    strnlen(at, 5) < 5)
		return false;
	map->readable = at[0] == 'r';
	map->executable = at[2] == 'x';
	map->shared = at[3] == 's';
	at += 5;
	if (!hex_then(&at, &map->offset, ' ') || !hex_then(&at, &major, ':') ||
	    !hex_then(&at, &minor, ' '))
		return false;
	map->device = makedev(major, minor);
	map->inode = strtoull(at, &path, 10);
	path += strspn(path, " ");
	path[strcspn(path, "\n")] = '\0';
	for (char *escape; (escape = strstr(path, "\\012"));) {
		*escape = '\n';
		memmove(escape + 1, escape + 4, strlen(escape + 4) + 1);
	}
	map->path = path;
	return map->start < map->end;
}
