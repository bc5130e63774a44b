#include "dso/dso_kernel.h"

#include "base/i18n.h"
#include "base/text.h"
#include "debuginfo/perf_cache.h"
#include "dso/recorded_file.h"
#include "kernel/kcore.h"
#include "kernel/vmlinux.h"
#include "os/file.h"
#include "os/safe_open.h"
#include "sampling/proc/kernel_maps.h"

#include <errno.h>

#define BPF_NAME "[bpf]"

static struct dso *add_part(struct dso_set *set, struct dso *image, const char *name)
{
	struct dso *dso = dso_set_add(set, DSO_KERNEL, name);

	dso->kernel.image = image ? image : dso;
	dso->kernel.names_in = dso;
	return dso;
}

struct dso *dso_set_add_kernel(struct dso_set *set, pid_t vmm)
{
	struct dso *image = add_part(set, NULL, vmm ? GUEST_KERNEL_MAP_NAME : KERNEL_MAP_NAME);

	image->kernel.vmm = vmm;
	return image;
}

void dso_kernel_describe(struct dso *image, const struct mapping *map)
{
	const char *symbol = strchr(map->path, ']') + 1;
	struct anchor *anchor = &image->kernel.anchor;

	snprintf(anchor->name, sizeof anchor->name, "%s", *symbol ? symbol : "_text");
	anchor->address = *symbol ? map->offset : 0;
	image->build_id = map->identity.build_id;
}

struct dso *dso_set_add_module(struct dso_set *set, struct dso *image, const struct mapping *map)
{
	const char *file = text_base_name(map->path);
	auto_free char *name = *map->path == '['
				       ? xstrdup(map->path)
				       : xasprintf("[%.*s]", (int)strcspn(file, "."), file);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	struct dso *module = add_part(set, image, name);

	/* Reading kallsyms takes long, so a module that is there in time shares the image's. */
	if (image->state == DSO_UNOPENED)
		module->kernel.names_in = image;
	module->file.user.start = map->start;
	return module;
}

struct dso *dso_set_add_ksymbol(struct dso_set *set, struct dso *image, const struct record *record)
{
	struct dso *dso = add_part(set, image, record->ksymbol.is_bpf ? BPF_NAME : image->name);

	symtab_add(&dso->symbols.named, record->ksymbol.start, record->ksymbol.size,
		   record->ksymbol.name, strlen(record->ksymbol.name), STANDING_LOCAL);
	dso->kernel.generated = true;
	dso->state = DSO_LOADED;
	return dso;
}

/* It reads of the DSOs only what never changes. */
struct kernel_job {
	struct old_job job;
	struct dso_set *set;
	struct dso *dso;
	struct build_id build_id;
	struct kallsyms_request request;

	enum kallsyms_outcome outcome;
	struct elf_symbols symbols;
	struct vmlinux vmlinux;
};

static bool is_of_this_boot(const struct dso *dso)
{
	return !dso->kernel.image->kernel.vmm && (!dso->origin || dso->origin->is_of_this_boot);
}

static FILE *open_kallsyms(struct kernel_job *job)
{
	const struct dso_set *set = job->set;
	const struct dso *image = job->dso->kernel.image;

	if (image->kernel.vmm)
		return guest_open_kallsyms(&set->options->guests, image->kernel.vmm);
	if (set->options->kallsyms)
		return file_open("%s", set->options->kallsyms);
	struct build_id running = kernel_build_id(set->host);
	bool is_running = job->build_id.size && running.size
				  ? build_id_equal(&job->build_id, &running)
				  : !image->origin || image->origin->is_here;
	auto_free char *path = is_running ? xasprintf("%s/kallsyms", set->host->proc)
					  : perf_cache_path(&job->build_id, "/kallsyms");

	job->request.of_another_boot = !is_running || !is_of_this_boot(image);
	if (!path || (job->request.of_another_boot && !job->request.anchor.address))
		return NULL;
	return file_open("%s", path);
}

static void read_vmlinux(struct kernel_job *job)
{
	const struct symbol_options *options = job->set->options;
	auto_free char *release =
		job->dso->origin ? xstrdup(job->dso->origin->release)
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

static void read_names(struct old_job *base)
{
	struct kernel_job *job = (struct kernel_job *)base;
	const struct dso *image = job->dso->kernel.image;
	auto_fclose FILE *file = open_kallsyms(job);

	job->outcome = kallsyms_read(&job->symbols.named, file, &job->request);
	if (job->dso == image && !image->kernel.vmm)
		read_vmlinux(job);
}

static void take_names(struct old_job *base)
{
	auto_free struct kernel_job *job = (struct kernel_job *)base;
	struct dso *dso = job->dso;

	if (job->vmlinux.refused)
		notices_set(
			job->set->notices, "vmlinux",
			N_("%s is not used, because it is no vmlinux with symbols and the kernel's build id, %s."),
			job->set->options->vmlinux, build_id_format(&job->build_id).text);
	dso->symbols = job->symbols;
	dso->kernel.kallsyms = job->outcome;
	dso->kernel.bias = job->vmlinux.bias;
	dso->debug_path = job->vmlinux.path;
	dso->layout = job->vmlinux.layout;
	dso->has_dwarf = job->vmlinux.has_dwarf;
	dso->state = DSO_LOADED;
	dso->jobs--;
}

void dso_load_kernel(struct dso_set *set, struct dso *dso)
{
	struct dso *reader = dso->kernel.names_in, *image = dso->kernel.image;
	struct kernel_job job = { { read_names, take_names }, set, reader, image->build_id };

	if (reader != dso)
		dso->state = DSO_LOADED;
	if (reader->state != DSO_UNOPENED)
		return;
	job.request =
		(struct kallsyms_request){ .module = reader == image ? NULL : reader->name,
					   .trampolines = set->follows_ksymbols &&
							  !image->kernel.vmm && !image->origin,
					   .anchor = image->kernel.anchor };
	reader->state = DSO_LOADING;
	reader->jobs++;
	worker_submit(&set->loader, xcopy(&job, sizeof job));
}

bool dso_read_kernel(struct dso_set *set, struct dso *dso, uint64_t address, void *bytes,
		     size_t size)
{
	bool is_here = !dso->kernel.unloaded && is_of_this_boot(dso) &&
		       !(dso->origin && dso->kernel.generated);
	uint64_t offset;

	dso->problem = is_here ? kcore_read(set->host, address, bytes, size) : ESTALE;
	if (!dso->problem)
		return true;
	auto_close int fd = dso->debug_path ? open_regular(dso->debug_path) : -1;

	return fd >= 0 && elf_layout_offset(&dso->layout, address - dso->kernel.bias, &offset) &&
	       file_read_at(fd, bytes, size, offset) == size;
}
