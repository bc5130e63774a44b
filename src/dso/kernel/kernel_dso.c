#include "dso/kernel/kernel_dso.h"

#include "base/i18n.h"
#include "base/text.h"
#include "dso/kernel/names.h"
#include "dso/needs.h"
#include "dso/sources.h"
#include "kernel/kcore.h"
#include "os/file.h"
#include "os/safe_open.h"

#include <assert.h>
#include <errno.h>

#define BPF_NAME "[bpf]"

static void use(struct dso *dso, const struct file_user *user)
{
	kernel_load_names(as_kernel(dso));
}

static bool is_loading(const struct dso *dso)
{
	return as_kernel(dso)->names_in->state != KERNEL_LOADED;
}

static struct code_name name_at(const struct dso *dso, uint64_t address)
{
	const struct kernel_dso *part = as_kernel(dso), *reader = part->names_in;
	const char *name = "";
	const struct symbol *symbol = elf_symbols_find(&reader->symbols, address, &name);

	/* Another module may have had its place by the time that kallsyms was read. */
	if (symbol && part != part->image && !part->generated && !text_ends_with(name, dso->name))
		symbol = NULL;
	struct code_name found =
		code_name_of(symbol, name, address, reader->state == KERNEL_LOADING);
	const char *tab = symbol ? strchr(name, '\t') : NULL;

	found.module = tab ? tab + 1 : NULL;
	if (symbol)
		found.identities = identities_at(&reader->symbols.identities, symbol->start);
	return found;
}

/* A module calls the kernel. */
static struct code locate(struct dso *dso, uint64_t address)
{
	return (struct code){ name_at(dso, address).naming == NAME_UNKNOWN
				      ? &as_kernel(dso)->image->base
				      : dso,
			      address };
}

static uint64_t public_offset(const struct dso *dso, uint64_t address)
{
	const struct kernel_dso *part = as_kernel(dso);
	uint64_t start = part == part->image ? part->anchor.address : part->start;

	if (part->generated)
		return name_at(dso, address).distance;
	return start ? address - start : 0;
}

static const struct source_position *position_at(struct dso *dso, uint64_t address, bool *pending)
{
	*pending = as_kernel(dso)->state == KERNEL_LOADING;
	return positions_find(&as_kernel(dso)->positions, address, pending);
}

static void provide(struct dso *dso, const struct dso_needs *needs)
{
	struct kernel_dso *part = as_kernel(dso);

	kernel_load_names(part);
	positions_load(&part->positions, dso, &needs->positions,
		       &(struct dwarf_source){ { .file.path = part->vmlinux.path },
					       .bias = part->vmlinux.bias });
	dso_load_sources(dso, &needs->sources, (struct source_context){ 0 });
}

struct read_job {
	struct code_job base;
	bool is_in_memory;
	struct vmlinux vmlinux; /* borrowed */
};

/* From /proc/kcore, or else from the vmlinux. The problem is that of the former. */
static void read_code(struct job *base)
{
	const struct read_job *job = (struct read_job *)base;
	struct code_job *code = (struct code_job *)base;
	uint64_t offset;

	code->problem = job->is_in_memory ? kcore_read(code->base.dso->set->host, code->offset,
						       code->bytes, code->size)
					  : ESTALE;
	auto_close int fd =
		code->problem && job->vmlinux.path ? open_regular(job->vmlinux.path) : -1;

	if (!code->problem)
		code->read = code->size;
	else if (fd >= 0 &&
		 elf_layout_offset(&job->vmlinux.layout, code->offset - job->vmlinux.bias, &offset))
		code->read = file_read_at(fd, code->bytes, code->size, offset);
}

static struct code_job *begin_read(struct dso *dso, uint64_t address, bool whole_function)
{
	const struct kernel_dso *part = as_kernel(dso);
	struct read_job job = {
		{ { { read_code, NULL, part->vmlinux.path,
		      resource_of(RESOURCE_KERNEL_FILES, part->image->base.id) },
		    dso } },
		!part->unloaded && kernel_is_running(part) && !(part->origin && part->generated),
		part->vmlinux,
	};

	return dso_job_create(&job.base.base, sizeof job);
}

static char *end_read(struct code_job *job)
{
	if (job->read == job->size)
		return NULL;
	if (job->problem == ESTALE)
		return xstrdup(
			_("it is not in the running kernel. Give the kernel's vmlinux with -k"));
	return xasprintf(
		_("/proc/kcore cannot be read (%s). Run heattop with sudo, or give the kernel's vmlinux with -k"),
		strerror(job->problem));
}

static const struct dso_tables *tables(const struct dso *dso)
{
	return &as_kernel(dso)->tables;
}

static size_t bytes(const struct dso *dso)
{
	return sizeof(struct kernel_dso) + elf_symbols_bytes(&as_kernel(dso)->symbols) +
	       positions_bytes(&as_kernel(dso)->positions);
}

static void destroy(struct dso *dso)
{
	struct kernel_dso *part = as_kernel(dso);

	positions_deinit(&part->positions);
	elf_symbols_deinit(&part->symbols);
	vec_free(&part->vmlinux.layout.segments);
	free(part->vmlinux.path);
}

static const struct dso_ops kernel_ops = {
	CODE_KERNEL,
	.use = use,
	.tables = tables,
	.begin_read = begin_read,
	.end_read = end_read,
	.name_at = name_at,
	.locate = locate,
	.public_offset = public_offset,
	.position_at = position_at,
	.is_loading = is_loading,
	.provide = provide,
	.describe_names = kernel_describe_names,
	.advise = kernel_advise,
	.advise_on_lines = kernel_advise_on_lines,
	.bytes = bytes,
	.destroy = destroy,
};

static struct kernel_dso *add_part(struct dso_set *set, struct dso *image, const char *name)
{
	struct kernel_dso *part = dso_set_add(set, &kernel_ops, sizeof *part, name);

	assert(!image || (image->ops == &kernel_ops && !image->parent));
	part->base.parent = image;
	part->base.known_user = -1;
	/* Its DWARF takes hundreds of MiB, which only -k asks for. */
	part->base.lines_are_costly = !set->options->vmlinux;
	part->image = image ? as_kernel(image) : part;
	part->names_in = part;
	part->origin = set->provider->origin;
	return part;
}

struct dso *kernel_image_create(struct dso_set *set, pid_t vmm)
{
	struct kernel_dso *image =
		add_part(set, NULL, vmm ? GUEST_KERNEL_MAP_NAME : KERNEL_MAP_NAME);

	image->vmm = vmm;
	return &image->base;
}

void kernel_image_describe(struct dso *image, const struct mapping *map)
{
	const char *symbol = strchr(map->path, ']') + 1;
	struct anchor *anchor = &as_kernel(image)->anchor;

	snprintf(anchor->name, sizeof anchor->name, "%s", *symbol ? symbol : "_text");
	anchor->address = *symbol ? map->offset : 0;
	image->build_id = map->identity.build_id;
}

struct dso *kernel_module_create(struct dso *image, const struct mapping *map)
{
	const char *file = text_base_name(map->path);
	auto_free char *name = *map->path == '['
				       ? xstrdup(map->path)
				       : xasprintf("[%.*s]", (int)strcspn(file, "."), file);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	struct kernel_dso *module = add_part(image->set, image, name);

	/* Reading kallsyms takes long, so a module that is there in time shares the image's. */
	if (module->image->state == KERNEL_UNREAD)
		module->names_in = module->image;
	module->start = map->start;
	return &module->base;
}

struct dso *kernel_ksymbol_create(struct dso *image, const struct record *record)
{
	struct kernel_dso *part =
		add_part(image->set, image, record->ksymbol.is_bpf ? BPF_NAME : image->name);

	symtab_add(&part->symbols.named, record->ksymbol.start, record->ksymbol.size,
		   record->ksymbol.name, strlen(record->ksymbol.name), STANDING_LOCAL);
	part->generated = true;
	part->state = KERNEL_LOADED;
	return &part->base;
}

void kernel_part_unload(struct dso *dso)
{
	if (dso->ops == &kernel_ops && dso->parent)
		as_kernel(dso)->unloaded = true;
}
