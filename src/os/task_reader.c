#include "os/task_reader.h"

#include "base/hash.h"
#include "base/text.h"
#include "os/file.h"

#include <elf.h>

enum {
	LONGEST_COMMAND_LINE = 4096
};

struct task_job {
	struct job job;
	const struct host *host;
	pid_t pid, tid;
	uint64_t address;
	size_t size;
	void *bytes;
	struct load_addresses loaded;
	uint64_t started;
	uint64_t known_hash; /* of a command line; or 0 */
	struct task_subject subject;
};

struct task_subject task_subject(const struct host *host, pid_t pid, const char *file)
{
	struct task_subject subject;

	snprintf(subject.path, sizeof subject.path, "%s/%d/%s", host->proc, pid, file);
	return subject;
}

static void discard(struct job *job)
{
	free(((struct task_job *)job)->bytes);
	free(job);
}

/* Runs a copy of the job, and copies its results back to `asked` if it ends in time. */
static bool call_job(struct workers *workers, struct task_job *asked, const char *file)
{
	if (!workers_accept(workers, task_resource(asked->pid)))
		return false;
	struct task_job *job = xcopy(asked, sizeof *asked);

	job->subject = task_subject(job->host, job->tid, file);
	job->job =
		(struct job){ asked->job.run, discard, job->subject.path, task_resource(job->pid) };
	if (!workers_call(workers, &job->job))
		return false;
	*asked = *job;
	free(job);
	return true;
}

static void read_memory(struct job *base)
{
	struct task_job *job = (struct task_job *)base;

	job->bytes = xmalloc(job->size);
	job->size = procfs_read_memory(job->host, job->tid, job->address, job->bytes, job->size);
}

bool task_read_memory(struct workers *workers, const struct host *host, pid_t pid, pid_t tid,
		      uint64_t address, void *bytes, size_t size)
{
	struct task_job job = { { read_memory }, host, pid, tid, address, size };
	bool is_whole = call_job(workers, &job, "mem") && job.bytes && job.size == size;

	if (is_whole)
		memcpy(bytes, job.bytes, size);
	free(job.bytes);
	return is_whole;
}

static void read_heap_start(struct job *base)
{
	struct task_job *job = (struct task_job *)base;

	job->address = procfs_heap_start(job->host, job->tid);
}

uint64_t task_heap_start(struct workers *workers, const struct host *host, pid_t pid, pid_t tid)
{
	struct task_job job = { { read_heap_start }, host, pid, tid };

	call_job(workers, &job, "stat");
	return job.address;
}

/* The file does not say how wide its words are, but no type takes more than 32 bits. */
struct load_addresses read_load_addresses(const struct host *host, pid_t tid)
{
	auto_fclose FILE *file = file_open("%s/%d/auxv", host->proc, tid);
	union {
		Elf64_auxv_t wide[128];
		Elf32_auxv_t narrow[128];
	} vector = { 0 };
	struct load_addresses at = { 0 };

	if (!file || !fread(&vector, 1, sizeof vector, file))
		return at;
	bool is_wide = vector.wide[0].a_type <= UINT32_MAX;

	for (size_t i = 0; i < COUNT_OF(vector.wide); i++) {
		uint64_t type = is_wide ? vector.wide[i].a_type : vector.narrow[i].a_type;
		uint64_t value = is_wide ? vector.wide[i].a_un.a_val : vector.narrow[i].a_un.a_val;

		if (type == AT_ENTRY)
			at.entry = value;
		else if (type == AT_BASE)
			at.linker = value;
		else if (type == AT_SYSINFO_EHDR)
			at.vdso = value;
	}
	return at;
}

static void read_auxiliary_vector(struct job *base)
{
	struct task_job *job = (struct task_job *)base;

	job->loaded = read_load_addresses(job->host, job->tid);
	if (!job->loaded.entry) /* that thread may have exited */
		job->loaded = read_load_addresses(job->host, job->pid);
}

struct load_addresses task_load_addresses(struct workers *workers, const struct host *host,
					  pid_t pid, pid_t tid)
{
	struct task_job job = { { read_auxiliary_vector }, host, pid, tid };

	call_job(workers, &job, "auxv");
	return job.loaded;
}

static void read_program(struct job *base)
{
	struct task_job *job = (struct task_job *)base;

	job->bytes = file_text("%s/%d/cmdline", job->host->proc, job->tid);
}

char *task_program(struct workers *workers, const struct host *host, pid_t pid)
{
	struct task_job job = { { read_program }, host, pid, pid };

	call_job(workers, &job, "cmdline");
	return job.bytes;
}

static void read_command_line(struct job *base)
{
	struct task_job *job = (struct task_job *)base;
	auto_fclose FILE *file = file_open("%s/%d/cmdline", job->host->proc, job->pid);
	char words[LONGEST_COMMAND_LINE + 1];
	size_t length = file ? fread(words, 1, LONGEST_COMMAND_LINE, file) : 0;

	for (size_t i = 0; i < length; i++)
		if (!words[i])
			words[i] = ' ';
	words[length] = '\0';
	if (length)
		job->bytes = xstrdup(text_trim(words));
	if (!length || hash_string(job->bytes) != job->known_hash)
		job->started = procfs_start_time(job->host, job->pid);
}

char *task_command_line(struct workers *workers, const struct host *host, pid_t pid,
			const char *known, uint64_t *started)
{
	struct task_job job = { { read_command_line },
				host,
				pid,
				pid,
				.started = *started,
				.known_hash = known && *started ? hash_string(known) : 0 };

	/* Brief processes come by the thousand, and a job takes two context switches. */
	bool is_read =
		(!host->has_ended || !host->has_ended(pid)) && call_job(workers, &job, "cmdline");

	*started = is_read ? job.started : 0;
	return job.bytes;
}

/* Under cgroup v1, systemd has a hierarchy of its own, and a container may be only in the others.
 */
static void find_cgroup(const struct host *host, pid_t pid, struct task_origin *origin)
{
	static const char *const controllers[] = { "name=systemd", NULL, "perf_event" };

	for (size_t i = 0; !*origin->cgroup && i < COUNT_OF(controllers); i++) {
		auto_free char *path = procfs_cgroup(host, pid, controllers[i]);

		if (path && !text_equal(path, "/"))
			snprintf(origin->cgroup, sizeof origin->cgroup, "%s", path);
	}
}

static void read_origin(struct job *base)
{
	struct task_job *job = (struct task_job *)base;
	struct task_status status;

	if (!procfs_status(job->host, job->pid, &status))
		return;
	struct task_origin origin = { .uid = status.effective_uid, .parent = status.parent };

	procfs_comm(job->host, status.parent, origin.parent_name);
	find_cgroup(job->host, job->pid, &origin);
	origin.started = procfs_start_time(job->host, job->pid);
	job->bytes = xcopy(&origin, sizeof origin);
}

bool task_read_origin(struct workers *workers, const struct host *host, pid_t pid,
		      struct task_origin *origin)
{
	struct task_job job = { { read_origin }, host, pid, pid };

	if (!call_job(workers, &job, "stat") || !job.bytes)
		return false;
	memcpy(origin, job.bytes, sizeof *origin);
	free(job.bytes);
	return true;
}
