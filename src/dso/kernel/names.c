#include "dso/kernel/names.h"

#include "base/i18n.h"
#include "base/log.h"
#include "debuginfo/perf_cache.h"
#include "os/file.h"
#include "sampling/proc/kernel_maps.h"

enum {
	BLOCK_SIZE = 64 * KIB
};

/* It reads of the set and the DSOs only what never changes. */
struct kernel_job {
	struct dso_job base;
	const struct dso_set *set;
	const struct kernel_dso *part;
	struct build_id build_id;
	struct kallsyms_request request;

	enum kallsyms_outcome outcome;
	struct elf_symbols symbols;
	struct vmlinux vmlinux;
};

static FILE *open_kallsyms(struct kernel_job *job)
{
	const struct dso_set *set = job->set;
	const struct kernel_dso *image = job->part->image;

	if (image->vmm)
		return guest_open_kallsyms(&set->options->guests, image->vmm);
	if (set->options->kallsyms)
		return file_open("%s", set->options->kallsyms);
	struct build_id running = kernel_build_id(set->host);
	bool is_running = job->build_id.size && running.size
				  ? build_id_matches(&running, &job->build_id)
				  : !image->origin || image->origin->is_here;
	auto_free char *path = is_running ? xasprintf("%s/kallsyms", set->host->proc)
					  : perf_cache_path(&job->build_id, "/kallsyms");

	job->request.of_another_boot = !is_running || !kernel_is_running(image);
	if (!path || (job->request.of_another_boot && !job->request.anchor.address))
		return NULL;
	return file_open("%s", path);
}

static void read_vmlinux(struct kernel_job *job)
{
	const struct symbol_options *options = job->set->options;
	auto_free char *release =
		job->part->origin ? xstrdup(job->part->origin->release)
				  : file_text("%s/sys/kernel/osrelease", job->set->host->proc);
	bool for_names = options->vmlinux || job->outcome != KALLSYMS_READ;
	struct symtab functions = { 0 };

	job->vmlinux = vmlinux_find(options, release ? release : "", &job->build_id,
				    &job->request.anchor, for_names ? &functions : NULL);
	if (!functions.symbols.count) {
		symtab_deinit(&functions);
		return;
	}
	job->symbols = (struct elf_symbols){ .named = functions,
					     .guessed = job->symbols.named,
					     .source = SYMBOLS_DEBUG_FILE };
}

static void read_names(struct job *base)
{
	struct kernel_job *job = (struct kernel_job *)base;
	const struct kernel_dso *image = job->part->image;
	auto_free char *block = xmalloc(BLOCK_SIZE);
	auto_fclose FILE *file = open_kallsyms(job);

	/* /proc asks for blocks of 1 KiB, which makes thousands of system calls. */
	if (file)
		setvbuf(file, block, _IOFBF, BLOCK_SIZE);
	job->outcome = kallsyms_read(&job->symbols.named, file, &job->request);
	if (job->part == image && !image->vmm)
		read_vmlinux(job);
	identities_find_by_name(&job->symbols.identities, &job->symbols.named);
	log_info("%s has %zu symbols; its vmlinux is %s", job->base.dso->name,
		 job->symbols.named.symbols.count,
		 job->vmlinux.path ? job->vmlinux.path : "not there");
}

static void take_names(struct job *base)
{
	struct kernel_job *job = (struct kernel_job *)base;
	struct kernel_dso *part = as_kernel(job->base.dso);

	if (job->vmlinux.refused)
		notices_set(
			job->set->notices, "vmlinux",
			N_("%s is not used, because it is no vmlinux with symbols and the kernel's build id, %s."),
			job->set->options->vmlinux, build_id_format(&job->build_id).text);
	part->symbols = job->symbols;
	part->kallsyms = job->outcome;
	part->vmlinux = job->vmlinux;
	part->tables.layout = (struct elf_layout){ .machine = job->vmlinux.layout.machine,
						   .word_size = job->vmlinux.layout.word_size };
	part->positions.has_dwarf = job->vmlinux.has_dwarf;
	part->state = KERNEL_LOADED;
	part->base.set->names_version++;
	dso_job_free(&job->base);
}

static const char *kallsyms_path(const struct kernel_dso *part)
{
	const struct symbol_options *options = part->base.set->options;

	if (part->image->vmm)
		return options->guests.mount ? options->guests.mount : options->guests.kallsyms;
	return options->kallsyms ? options->kallsyms : "/proc/kallsyms";
}

void kernel_load_names(struct kernel_dso *part)
{
	struct kernel_dso *reader = part->names_in, *image = part->image;
	struct dso_set *set = part->base.set;
	uint64_t resource = resource_of(RESOURCE_KERNEL_FILES, image->base.id);
	struct kernel_job job = {
		{ { read_names, take_names, kallsyms_path(part), resource }, &reader->base },
		set,
		reader,
		image->base.build_id,
		{ .module = reader == image ? NULL : reader->base.name,
		  .trampolines = set->follows_ksymbols && !image->vmm && !image->origin,
		  .anchor = image->anchor },
	};

	if (reader->state == KERNEL_UNREAD && workers_accept(set->workers.loader, resource)) {
		reader->state = KERNEL_LOADING;
		workers_submit(set->workers.loader, dso_job_create(&job.base, sizeof job));
	}
	part->base.needs_no_user = reader->state != KERNEL_UNREAD;
}

char *kernel_describe_names(const struct dso *dso)
{
	const struct kernel_dso *part = as_kernel(dso);

	if (part->generated)
		return xstrdup(_("the kernel's report of it"));
	if (part->symbols.source == SYMBOLS_DEBUG_FILE)
		return xstrdup(part->vmlinux.path);
	return xstrdup(part->image->vmm ? _("the guest's kallsyms") : kallsyms_path(part));
}

char *kernel_advise(const struct dso *dso)
{
	const struct dso_set *set = dso->set;
	const struct kernel_dso *image = as_kernel(dso)->image;
	enum kallsyms_outcome outcome = image->kallsyms;

	if (dso_is_loading(dso) || outcome == KALLSYMS_READ || image->symbols.named.symbols.count)
		return NULL;
	if (image->vmm)
		return xasprintf(
			_("The kernel of guest %d has no names. Copy its /proc/kallsyms as root and give it with --guestkallsyms, or mount its root in a directory %d below --guestmount."),
			image->vmm, image->vmm);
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

char *kernel_advise_on_lines(const struct dso *dso)
{
	if (as_kernel(dso) != as_kernel(dso)->image)
		return NULL;
	return xstrdup(_(
		"There are no source lines. Give a vmlinux with DWARF with -k, or install the kernel's debug package."));
}
