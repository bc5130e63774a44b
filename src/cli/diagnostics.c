#include "cli/diagnostics.h"

#include "arch/arch.h"
#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "debuginfo/debuginfod.h"
#include "kernel/kallsyms.h"
#include "os/file.h"
#include "runtime/interpreter/bpf_program.h"
#include "sampling/events/access.h"
#include "sampling/events/event_list.h"
#include "sampling/waits/tracer.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <sys/resource.h>

enum {
	SUBJECT_WIDTH = 28,
	ENOUGH_LOCKED_MEMORY = 8 * MIB,
};

static void add_line(struct buffer *out, const char *subject, bool allowed, const char *remedy)
{
	text_pad(out, subject, SUBJECT_WIDTH - 1, false);
	buffer_printf(out, " %s", allowed ? _("yes") : _("no"));
	if (!allowed)
		buffer_printf(out, ": %s", remedy);
	buffer_add(out, "\n");
}

static bool opens(const struct host *host, const struct access *access, const char *name)
{
	event_spec_vec events = { 0 };
	struct error ignored;
	bool works = event_list_parse(host, name, &events, &ignored) &&
		     access_fit_event(host, access, events.items, &ignored);

	vec_free(&events);
	return works;
}

static bool kernel_has_names(const struct host *host)
{
	CLEANUP(symtab_deinit) struct symtab names = { 0 };
	auto_fclose FILE *file = file_open("%s/kallsyms", host->proc);

	return kallsyms_read(&names, file, &(struct kallsyms_request){ 0 }) == KALLSYMS_READ;
}

static bool has_capability(const struct host *host, unsigned capability)
{
	struct task_status self;

	return procfs_status(host, getpid(), &self) && self.capabilities >> capability & 1;
}

static bool can_lock_enough(const struct host *host)
{
	struct rlimit limit;

	return has_capability(host, CAP_IPC_LOCK) ||
	       (getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur >= ENOUGH_LOCKED_MEMORY);
}

static bool can_read_scripts(struct error *error)
{
	struct bpf_walker *walker = bpf_walker_load(NULL, NULL, error);
	bool loads = walker;

	bpf_walker_unload(walker);
	return loads;
}

static bool can_trace_waits(const struct host *host)
{
	struct targets none = { host, SCOPE_PROCESSES };
	enum wait_watch instead;
	struct tracer *tracer =
		tracer_load(&(struct tracer_settings){ &none, -1, .rate = 1 }, &instead);
	bool starts = tracer && tracer_start(tracer, &instead);

	tracer_unload(tracer);
	return starts;
}

/* Root lacks a privilege only in a container or a unit, where sudo does not help. */
static const char *remedy(const char *capability, const char *for_others)
{
	return geteuid() ? for_others : capability;
}

bool diagnose_limits(const struct host *host, struct buffer *out)
{
	CLEANUP(string_vec_free) string_vec events = { 0 }, tracepoints = { 0 };
	struct access access;
	struct error error;
	bool can_sample = access_probe(host, &access, &error);

	add_line(out, _("Your own processes"), can_sample, error.message);
	if (!can_sample)
		return false;
	event_names(host, &events, &tracepoints);
	add_line(out, _("Time in the kernel"), access.kernel,
		 remedy(_("grant CAP_PERFMON"), "sudo sysctl kernel.perf_event_paranoid=1"));
	add_line(out, _("Stacks of waits"), access.kernel,
		 remedy(_("grant CAP_PERFMON"), "sudo sysctl kernel.perf_event_paranoid=1"));
	add_line(out, _("Resources and wakers"), can_trace_waits(host),
		 _("they take root, Linux 5.15 with BTF, and a heattop built with BPF"));
	add_line(out, _("All CPUs and cgroups"), access.all_cpus,
		 remedy(_("grant CAP_PERFMON"), "sudo sysctl kernel.perf_event_paranoid=0"));
	add_line(out, _("Other users' files"), has_capability(host, CAP_SYS_PTRACE),
		 remedy(_("grant CAP_SYS_PTRACE"), "sudo heattop"));
	add_line(out, _("Deleted libraries"), has_capability(host, CAP_SYS_ADMIN),
		 remedy(_("grant CAP_SYS_ADMIN"), "sudo heattop"));
	add_line(out, _("The kernel's names"), kernel_has_names(host),
		 remedy(_("grant CAP_SYSLOG, with kernel.kptr_restrict below 2"),
			"sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"));
	add_line(out, _("Tracepoints"), tracepoints.count && access.kernel,
		 remedy(_("mount tracefs, and grant CAP_PERFMON"), "sudo heattop"));
	add_line(out, _("Python, Ruby and PHP"), can_read_scripts(&error), error.message);
	add_line(out, _("Hardware counters"), opens(host, &access, "cycles"),
		 _("this machine has none, so cpu-clock is used"));
	add_line(out, _("Buffers for deep stacks"), can_lock_enough(host), "ulimit -l 8192");
	add_line(out, _("Debug files from servers"), debuginfod_is_configured(),
		 _("set DEBUGINFOD_URLS to your distribution's server"));
	raise_descriptor_limit();
	buffer_printf(
		out,
		_("\nAt most %" PRIu64
		  " samples a second (sysctl kernel.perf_event_max_sample_rate),\nand %" PRIu64
		  " file descriptors (ulimit -n).\n"),
		access.max_frequency, descriptor_limit());
	return true;
}

bool diagnose_events(const struct host *host, struct buffer *out, struct error *error)
{
	CLEANUP(string_vec_free) string_vec events = { 0 }, tracepoints = { 0 };
	struct access access;

	if (!access_probe(host, &access, error))
		return false;
	event_names(host, &events, &tracepoints);
	vec_foreach(event, &events)
		if (opens(host, &access, *event))
			buffer_printf(out, "%s\n", *event);
	/* Closing a tracepoint takes the kernel tens of milliseconds, so they are not tried. */
	if (access.kernel)
		vec_foreach(tracepoint, &tracepoints)
			buffer_printf(out, "%s\n", *tracepoint);
	return true;
}

static const struct feature {
	const char *name;
	const char *loss; /* NULL if this build has it */
} features[] = {
#ifdef HAVE_DISASSEMBLER
	{ "disassembler" },
#else
	{ "disassembler", N_("annotation of instructions") },
#endif
#ifdef HAVE_DEBUGINFOD
	{ "debuginfod" },
#else
	{ "debuginfod", N_("debug files from servers") },
#endif
#ifdef HAVE_ZSTD
	{ "zstd" },
#else
	{ "zstd", N_("the recorder, snapshots, and files that are compressed with zstd") },
#endif
#ifdef HAVE_BPF
	{ "bpf" },
#else
	{ "bpf", N_("the frames of Python, Ruby and PHP, and the resources and wakers of waits") },
#endif
#ifdef HAVE_CURL
	{ "curl" },
#else
	{ "curl", N_("pushing to Pyroscope") },
#endif
#ifdef ENABLE_NLS
	{ "translations" },
#else
	{ "translations", N_("languages other than English") },
#endif
};

static void add_loss(struct buffer *out, const char *loss)
{
	buffer_printf(out, _("This build lacks %s.\n"), loss);
}

void diagnose_build(struct buffer *out)
{
	buffer_printf(out, PACKAGE_STRING "\n%s %cunwinding", arch.name ? arch.name : "generic",
		      arch.native ? '+' : '-');
	for (size_t i = 0; i < COUNT_OF(features); i++)
		buffer_printf(out, " %c%s", features[i].loss ? '-' : '+', features[i].name);
	buffer_add(out, "\n");
	if (!arch.native)
		add_loss(out, _("stacks without frame pointers"));
	for (size_t i = 0; i < COUNT_OF(features); i++)
		if (features[i].loss)
			add_loss(out, _(features[i].loss));
#ifdef PORTABLE
	add_loss(out,
		 _("the names of users and groups that are not in /etc/passwd and /etc/group"));
#endif
}
