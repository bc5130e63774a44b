#include "sampling/waits/tracer.h"

#include "base/buffer.h"
#include "base/log.h"
#include "base/number.h"
#include "sampling/bpf/object.h"
#include "sampling/waits/calls.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

EMBED_BPF_OBJECT(tracer_object, TRACER_OBJECT_PATH);

enum {
	TARGETS_A_SCAN = 1024
};

struct tracer {
	struct bpf_object *object;
	VEC(struct bpf_link *) links;
	int scan; /* its link's descriptor */
	struct trace_settings settings;
	int_vec first_targets;
	bool returns_by_kprobe;
};

static int map_fd(const struct tracer *tracer, const char *name)
{
	return bpf_object__find_map_fd_by_name(tracer->object, name);
}

static bool store_settings(const struct tracer *tracer)
{
	return bpf_map_update_elem(map_fd(tracer, ".bss"), &(uint32_t){ 0 }, &tracer->settings,
				   BPF_ANY) == 0;
}

static uint64_t inode_of(int directory, const char *path)
{
	struct stat status;

	return fstatat(directory, path, &status, 0) == 0 ? status.st_ino : 0;
}

static enum traced_scope scope_of(const struct targets *targets)
{
	if (targets->kind == SCOPE_ALL || targets->kind == SCOPE_USER)
		return targets->kind == SCOPE_ALL ? TRACED_ALL : TRACED_USER;
	return targets->threads.count ? TRACED_THREADS : TRACED_PROCESSES;
}

static struct trace_settings settings_for(const struct tracer_settings *given)
{
	const struct targets *targets = given->targets;
	auto_free char *namespace = xasprintf("%s/self/ns/pid", targets->host->proc);
	struct trace_settings settings = {
		.cgroup = given->cgroup >= 0 ? inode_of(given->cgroup, ".") : 0,
		.pace_period = WAITS_A_PERIOD * SECOND / given->rate,
		.announce_age = ANNOUNCE_AGE,
		.announce_round = 1,
		.pid_namespace = (uint32_t)inode_of(AT_FDCWD, namespace),
		.scope = scope_of(targets),
		.uid = targets->uid,
		.finds_waits = given->finds_waits,
		.inherits = targets->inherit || targets->kind == SCOPE_ALL,
		.takes_stacks = given->takes_stacks,
	};

	classify_calls(settings.calls);
	return settings;
}

static bool has_return_tracepoint(void)
{
	struct btf *types = btf__load_vmlinux_btf();
	bool has = types && btf__find_by_name(types, "btf_trace_sched_exit_tp") > 0;

	btf__free(types);
	return has;
}

static bool load(struct tracer *tracer, const struct targets *targets)
{
	const struct u64map *ids = targets->threads.count ? &targets->threads : &targets->processes;

	tracer->object = open_bpf_object(tracer_object_start, tracer_object_end);
	if (!tracer->object)
		return false;
	tracer->returns_by_kprobe = !has_return_tracepoint();
	bpf_program__set_autoload(
		bpf_object__find_program_by_name(tracer->object, tracer->returns_by_kprobe
									 ? "heattop_return"
									 : "heattop_probe"),
		false);
	if (bpf_map__set_max_entries(bpf_object__find_map_by_name(tracer->object, "targets"),
				     TARGETS_A_SCAN) ||
	    bpf_object__load(tracer->object))
		return false;
	u64map_foreach(slot, ids)
		vec_push(&tracer->first_targets, (int)slot->key);
	return store_settings(tracer);
}

static enum wait_watch explain_failure(const char *step)
{
	int problem = errno;

	log_warning("cannot %s the BPF program for waits: %s", step, strerror(problem));
	return problem == EPERM ? WATCH_BPF_FORBIDDEN : WATCH_BPF_UNSUPPORTED;
}

struct tracer *tracer_load(const struct tracer_settings *settings, enum wait_watch *instead)
{
	struct tracer *tracer =
		xcopy(&(struct tracer){ .settings = settings_for(settings) }, sizeof *tracer);
	uint64_t start = clock_now();

	if (load(tracer, settings->targets)) {
		log_info("loaded the BPF program for waits in %.0f ms",
			 1000 * to_seconds(clock_now() - start));
		return tracer;
	}
	*instead = explain_failure("load");
	tracer_unload(tracer);
	return NULL;
}

void tracer_unload(struct tracer *tracer)
{
	if (!tracer)
		return;
	while (tracer->links.count)
		bpf_link__destroy(tracer->links.items[--tracer->links.count]);
	vec_free(&tracer->links);
	vec_free(&tracer->first_targets);
	bpf_object__close(tracer->object);
	free(tracer);
}

struct relay tracer_stack_relay(const struct tracer *tracer)
{
	return (struct relay){ .outputs = map_fd(tracer, "wait_stacks") };
}

struct relay tracer_report_relay(const struct tracer *tracer)
{
	return (struct relay){ .outputs = map_fd(tracer, "wait_reports") };
}

bool tracer_start(struct tracer *tracer, enum wait_watch *instead)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, tracer->object) {
		if (!bpf_program__autoload(program))
			continue;
		struct bpf_link *link = bpf_program__attach(program);

		if (!link) {
			*instead = explain_failure("attach");
			return false;
		}
		vec_push(&tracer->links, link);
		if (bpf_program__expected_attach_type(program) == BPF_TRACE_ITER)
			tracer->scan = bpf_link__fd(link);
	}
	tracer_add_targets(tracer, &tracer->first_targets);
	return true;
}

/* An id may be reused, so it is listed only for one scan. Returns the index of the next. */
static size_t find_targets(struct tracer *tracer, const int_vec *ids, size_t from)
{
	size_t to = MIN(ids->count, from + TARGETS_A_SCAN);
	int targets = map_fd(tracer, "targets");
	scanned_wait_vec ignored = { 0 };

	for (size_t i = from; i < to; i++)
		bpf_map_update_elem(targets, &ids->items[i], &(bool){ true }, BPF_ANY);
	tracer_scan(tracer, &ignored);
	vec_free(&ignored);
	for (size_t i = from; i < to; i++)
		bpf_map_delete_elem(targets, &ids->items[i]);
	return to;
}

void tracer_add_targets(struct tracer *tracer, const int_vec *ids)
{
	size_t done = 0;

	tracer->settings.finds_targets = true;
	store_settings(tracer);
	do
		done = find_targets(tracer, ids, done);
	while (done < ids->count);
	/* A task can change its user or its cgroup at any time. */
	tracer->settings.finds_targets =
		tracer->settings.scope == TRACED_ALL || tracer->settings.scope == TRACED_USER;
	tracer_forget_scans(tracer);
}

void tracer_scan(struct tracer *tracer, scanned_wait_vec *found)
{
	auto_close int scan = bpf_iter_create(tracer->scan);
	auto_buffer struct buffer bytes = { 0 };
	char block[16 * KIB];

	/* The kernel takes a break after very many tasks. */
	for (ssize_t size; scan >= 0 && (size = read(scan, block, sizeof block));) {
		if (size > 0)
			buffer_append(&bytes, block, (size_t)size);
		else if (errno != EAGAIN)
			break;
	}
	for (size_t at = 0; at + sizeof *found->items <= bytes.length; at += sizeof *found->items) {
		vec_extend(found, found->count + 1);
		memcpy(&vec_last(found), bytes.bytes + at, sizeof *found->items);
	}
}

void tracer_forget_scans(struct tracer *tracer)
{
	tracer->settings.announce_round++;
	store_settings(tracer);
}

struct wait_hooks tracer_hooks(const struct tracer *tracer)
{
	return (struct wait_hooks){ map_fd(tracer, "wait_requests"), map_fd(tracer, "wait_stacks"),
				    map_fd(tracer, "wait_reports"),  map_fd(tracer, "waker_walker"),
				    map_fd(tracer, "return_walker"), tracer->returns_by_kprobe };
}
