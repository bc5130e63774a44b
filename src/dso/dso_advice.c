#include "dso/dso_advice.h"

#include "base/i18n.h"

#include <errno.h>

static const char *describe_kernel_names(const struct dso_set *set, const struct dso *dso)
{
	if (dso->kernel.generated)
		return _("the kernel's report of it");
	if (dso->symbols.source == SYMBOLS_DEBUG_FILE)
		return dso->debug_path;
	if (dso->kernel.image->kernel.vmm)
		return _("the guest's kallsyms");
	return set->options->kallsyms ? set->options->kallsyms : "/proc/kallsyms";
}

char *dso_describe_names(const struct dso_set *set, const struct dso *dso)
{
	static const char *const sources[] = {
		[SYMBOLS_NONE] = N_("none: the file is stripped"),
		[SYMBOLS_DYNAMIC] = N_("only exported ones (.dynsym): the file is stripped"),
		[SYMBOLS_MINI_DEBUG] = N_("the file's MiniDebugInfo"),
		[SYMBOLS_FULL] = N_("the file's symbol table"),
	};

	if (dso->kind == DSO_KERNEL)
		return xstrdup(describe_kernel_names(set, dso));
	if (dso->kind == DSO_JIT && dso->jit->code.functions.count)
		return xstrdup(dso->jit->dump.done ? dso->jit->dump.path : dso->jit->map.path);
	if (dso->go)
		return xstrdup(_("the file's Go function table"));
	if (dso->state == DSO_LOADING)
		return xstrdup(_("still loading"));
	if (dso->state != DSO_LOADED || dso->kind == DSO_JIT || dso->kind == DSO_UNKNOWN)
		return xstrdup(_("none"));
	return xstrdup(dso->symbols.source == SYMBOLS_DEBUG_FILE ? dso->debug_path
								 : _(sources[dso->symbols.source]));
}

static char *advise_jit(const struct dso_set *set, const struct dso *dso)
{
	static const char *const remedies[] = {
		[RUNTIME_UNKNOWN] =
			N_("Have its runtime write /tmp/perf-PID.map or a jitdump file."),
		[RUNTIME_NODE] =
			N_("Start node with --perf-basic-prof --interpreted-frames-native-stack."),
		[RUNTIME_JVM] = N_(
			"Run heattop with --jvm-attach, or press J; or run: jcmd PID Compiler.perfmap"),
		[RUNTIME_DOTNET] = N_("Start it with DOTNET_PerfMapEnabled=1."),
		[RUNTIME_ERLANG] = N_("Start erl with +JPperf true."),
		[RUNTIME_PYTHON] = N_("Start python with -X perf."),
	};
	const struct jit *jit = dso->jit;

	if (dso->origin)
		return xasprintf(
			_("Generated code in %s (%d) has no names. They come from /tmp/perf-%d.map, on the machine that was recorded."),
			jit->comm, jit->pid, jit->pid);
	if (jit->runtime == RUNTIME_JVM && set->jvm_attach)
		return NULL; /* a failure has its own notice */
	return xasprintf(_("Generated code in %s (%d) has no names. %s"), jit->comm, jit->pid,
			 _(remedies[jit->runtime]));
}

static char *advise_kernel(const struct dso_set *set, const struct dso *dso)
{
	const struct dso *image = dso->kernel.image;
	enum kallsyms_outcome outcome = image->kernel.kallsyms;

	if (outcome == KALLSYMS_READ || image->symbols.named.symbols.count)
		return NULL;
	if (image->kernel.vmm)
		return xasprintf(
			_("The kernel of guest %d has no names. Copy its /proc/kallsyms as root and give it with --guestkallsyms, or mount its root in a directory %d below --guestmount."),
			image->kernel.vmm, image->kernel.vmm);
	if (image->origin && !image->origin->is_of_this_boot && !set->options->kallsyms)
		return xstrdup(_(
			"The kernel's functions have no names, because the recording is of another kernel. Give that machine's /proc/kallsyms with --kallsyms, or its vmlinux with -k."));
	if (outcome == KALLSYMS_MISSING)
		return xstrdup(_(
			"The kernel's functions have no names, because /proc/kallsyms cannot be read. Give a copy with --kallsyms."));
	if (set->options->kallsyms)
		return xasprintf(
			_("The kernel's functions have no names, because %s holds no addresses. Copy /proc/kallsyms as root."),
			set->options->kallsyms);
	if (geteuid() == 0)
		return xstrdup(_(
			"The kernel hides its addresses, so its functions have no names. To show them to root: sudo sysctl kernel.kptr_restrict=1"));
	return xstrdup(_(
		"The kernel hides its addresses, so its functions have no names. Run heattop with sudo, or: sudo sysctl kernel.kptr_restrict=0"));
}

static char *advise_unreachable(const struct dso *dso)
{
	if (dso->origin && dso->build_id.size)
		return xasprintf(
			_("%s with build id %s is not here. Put it below --symfs, or in ~/.debug with perf archive."),
			dso->file.path, build_id_format(&dso->build_id).text);
	if (dso->origin)
		return xasprintf(
			_("The recording has no build id for %s, and the file is from another machine or has changed. Put a copy below --symfs."),
			dso->file.path);
	if (dso->problem != ESTALE && dso->problem != ENOENT)
		return xasprintf(
			_("%s cannot be read (%s), so its functions have no names. Run heattop with sudo."),
			dso->file.path, strerror(dso->problem));
	return xasprintf(
		_("%s was replaced or removed before it could be read. With sudo, heattop can read it for as long as a process has it mapped."),
		dso->file.path);
}

char *dso_advise(const struct dso_set *set, const struct dso *dso)
{
	if (dso->kind == DSO_JIT)
		return advise_jit(set, dso);
	if (dso->kind == DSO_KERNEL)
		return advise_kernel(set, dso);
	if (dso == set->unknown && set->origin)
		return xstrdup(_("Some samples are in code of which the recording has no maps."));
	if (dso == set->unknown)
		return xstrdup(_(
			"Some samples are in code whose maps are unknown, as of another user's process or one outside this container. Run heattop with sudo, on the host."));
	if (dso->kind != DSO_FILE || dso->remote == REQUEST_RUNNING)
		return NULL;
	if (dso->state == DSO_UNREACHABLE)
		return advise_unreachable(dso);
	if (dso->symbols.source > SYMBOLS_DYNAMIC)
		return NULL;
	if (!dso->build_id.size)
		return xasprintf(
			_("%s is stripped and has no build id. Run a build that keeps its symbols, or put the file that its debug link names beside it."),
			dso->file.path);
	return xasprintf(
		_("%s is stripped. For its names, install the debug file for build id %s, give its directory with --debug-dir, or set DEBUGINFOD_URLS."),
		dso->file.path, build_id_format(&dso->build_id).text);
}

char *dso_advise_on_lines(const struct dso *dso)
{
	if (dso->kind == DSO_KERNEL && dso == dso->kernel.image)
		return xstrdup(_(
			"There are no source lines. Give a vmlinux with DWARF with -k, or install the kernel's debug package."));
	if (dso->kind != DSO_FILE || dso->has_dwarf)
		return xstrdup(_("This code has no source lines."));
	return xasprintf(
		_("There are no source lines, as %s has no DWARF. Build it with -g, install its debug file, or set DEBUGINFOD_URLS."),
		dso->name);
}
