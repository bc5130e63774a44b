#include "sampling/proc/kernel_maps.h"

#include "arch/arch.h"
#include "base/cursor.h"
#include "base/hash.h"
#include "base/number.h"
#include "os/file.h"
#include "os/kallsyms_line.h"
#include "sampling/proc/lookup_job.h"

#include <elf.h>

enum {
	/* Only perf needs the kernel's extent: here, a sample's mode tells kernel from user. */
	KERNEL_TEXT_ROOM = 64 * MIB,
	LINES_BEFORE_TEXT = 4096, /* those of the per-CPU offsets */
	MAX_MODULES = 16384,
};

/* Where the maps of one machine go. */
struct announcer {
	struct record_sink sink;
	pid_t vmm; /* 0 for the host */
};

static void announce(const struct announcer *to, struct mapping map)
{
	sink_take(to->sink,
		  &(struct record){ RECORD_MAP, to->vmm ? MODE_GUEST_KERNEL : MODE_KERNEL,
				    .pid = to->vmm ? to->vmm : -1, .synthetic = true, .map = map });
}

static void announce_extra(void *announcer, const struct extra_map *map)
{
	announce(announcer, (struct mapping){ map->start, map->end, map->original, map->name });
}

static void announce_module(const struct announcer *to, const struct module *module,
			    const char *name)
{
	announce(to, (struct mapping){ module->start, module->end, 0, name });
}

struct build_id kernel_build_id(const struct host *host)
{
	auto_fclose FILE *file = file_open("%s/kernel/notes", host->sys);
	char bytes[4 * KIB];
	struct cursor notes = cursor_over(bytes, file ? fread(bytes, 1, sizeof bytes, file) : 0);
	struct build_id id = { 0 };

	while (notes.left && !id.size) {
		Elf32_Nhdr note;

		cursor_copy(&notes, &note, sizeof note);
		const char *name = cursor_take(&notes, roundup((uint64_t)note.n_namesz, 4));
		const void *content = cursor_take(&notes, roundup((uint64_t)note.n_descsz, 4));

		if (content && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
		    memcmp(name, "GNU", sizeof "GNU") == 0)
			id = build_id_of(content, note.n_descsz);
	}
	return id;
}

static bool may_have_extra_maps(const struct host *host)
{
	long major_version = host_sysctl(host, "osrelease", 0);

	return arch.extra_kernel_maps && major_version <= arch.extra_kernel_maps_until;
}

void synthesize_kernel(const struct host *host, struct record_sink sink)
{
	auto_fclose FILE *kallsyms = file_open("%s/kallsyms", host->proc);
	struct announcer to = { sink };
	struct kallsyms_line line;
	bool found = false;

	for (int count = 0;
	     !found && count < LINES_BEFORE_TEXT && kallsyms_next_line(kallsyms, &line); count++)
		found = text_equal(line.name, "_text") || text_equal(line.name, "_stext");
	auto_free char *path = xasprintf(KERNEL_MAP_NAME "%s", found ? line.name : "_text");
	uint64_t start = found ? line.address : 0;

	announce(&to, (struct mapping){ start, start + KERNEL_TEXT_ROOM, start, path,
					.identity.build_id = kernel_build_id(host) });
	if (kallsyms && may_have_extra_maps(host)) {
		rewind(kallsyms);
		arch.extra_kernel_maps(kallsyms, announce_extra, &to);
	}
}

/* "name size users dependants state address" */
static bool parse_module(const char *line, struct module *module)
{
	CLEANUP(string_vec_free) string_vec fields = { 0 };
	uint64_t size;

	*module = (struct module){ 0 };
	split_list(line, " \t", &fields);
	if (fields.count < 6 || !parse_unsigned(fields.items[1], &size) ||
	    !parse_unsigned(fields.items[5], &module->start))
		return false;
	module->end = module->start + size;
	snprintf(module->name, sizeof module->name, "[%s]", fields.items[0]);
	return module->start && module->start < module->end;
}

static int compare_modules(const void *a, const void *b)
{
	return COMPARE(((const struct module *)a)->start, ((const struct module *)b)->start);
}

/* Closes the file. */
static module_vec read_modules(FILE *file)
{
	module_vec modules = { 0 };
	struct module module;
	char line[4 * KIB];

	while (file && modules.count < MAX_MODULES && fgets(line, sizeof line, file))
		if (parse_module(line, &module))
			vec_push(&modules, module);
	cleanup_file(&file);
	vec_sort(&modules, compare_modules);
	/* From Linux 6.4 on, a module's size counts data that lies elsewhere. */
	for (size_t i = 1; i < modules.count; i++)
		modules.items[i - 1].end = MIN(modules.items[i - 1].end, modules.items[i].start);
	return modules;
}

static bool holds_module(const module_vec *modules, const struct module *module)
{
	vec_foreach(other, modules)
		if (other->start == module->start && text_equal(other->name, module->name))
			return true;
	return false;
}

static bool overlaps_any(const module_vec *modules, const struct module *module)
{
	vec_foreach(other, modules)
		if (other->start < module->end && module->start < other->end)
			return true;
	return false;
}

void module_watch_update(struct module_watch *watch, const struct host *host,
			 struct record_sink sink)
{
	module_vec present = read_modules(file_open("%s/modules", host->proc));
	module_vec gone = { 0 }, known = { 0 };
	struct announcer to = { sink };

	vec_foreach(module, &watch->known) {
		if (!holds_module(&present, module)) {
			announce_module(&to, module, UNKNOWN_NAME);
			vec_push(&gone, *module);
		}
	}
	watch->must_recheck = false;
	vec_foreach(module, &present) {
		bool is_new = !holds_module(&watch->known, module);

		if (is_new && overlaps_any(&gone, module)) {
			watch->must_recheck = true;
			continue;
		}
		if (is_new)
			announce_module(&to, module, module->name);
		vec_push(&known, *module);
	}
	vec_free(&present);
	vec_free(&gone);
	vec_free(&watch->known);
	watch->known = known;
}

void module_watch_deinit(struct module_watch *watch)
{
	vec_free(&watch->known);
}

struct guest_job {
	struct lookup_job base;
	const struct guest_files *files;
	pid_t vmm;
};

static void read_guest(const struct lookup_job *base, struct record_sink sink)
{
	const struct guest_files *files = ((const struct guest_job *)base)->files;
	pid_t vmm = ((const struct guest_job *)base)->vmm;
	module_vec modules = read_modules(guest_open_modules(files, vmm));
	auto_fclose FILE *kallsyms = guest_open_kallsyms(files, vmm);
	struct announcer to = { sink, vmm };

	vec_foreach(module, &modules)
		if (module->start < module->end)
			announce_module(&to, module, module->name);
	vec_free(&modules);
	if (arch.extra_kernel_maps)
		arch.extra_kernel_maps(kallsyms, announce_extra, &to);
}

void synthesize_guest(struct workers *workers, const struct guest_files *files, pid_t vmm,
		      struct record_sink sink)
{
	struct guest_job job = { { .job.resource = resource_of(RESOURCE_GUEST, (uint64_t)vmm),
				   .make = read_guest,
				   .sink = sink,
				   .may_be_late = true },
				 files,
				 vmm };
	const char *place = files->mount     ? files->mount
			    : files->modules ? files->modules
					     : files->kallsyms;

	if (!place)
		return;
	snprintf(job.base.subject, sizeof job.base.subject, "%s", place);
	lookup_job_run(workers, &job.base, sizeof job);
}
