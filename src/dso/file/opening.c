#include "dso/file/opening.h"

#include "base/i18n.h"
#include "base/log.h"
#include "dso/file/symbols.h"
#include "os/file.h"
#include "os/safe_open.h"

#include <assert.h>
#include <errno.h>

/* How soon a file that could not be reached is tried again: through another task, or the same. */
#define RETRY_OTHER_USER (5 * MILLISECOND)
#define RETRY_SAME_USER (5 * SECOND)

enum {
	NO_GROUP = 65534
};

/* One attempt to open the file, on a worker. */
struct attempt {
	struct file_access access;
	uint64_t begun_at;
	bool made;
	int problem;
	int fd; /* for the DSO to keep, or -1 */
};

static struct attempt plan_attempt(const struct file_dso *file)
{
	return (struct attempt){ file->access, clock_now(), .fd = -1 };
}

static int make_attempt(struct attempt *attempt)
{
	int fd = file_access_open_whole(&attempt->access);

	attempt->made = true;
	attempt->problem = fd < 0 ? errno : 0;
	return fd;
}

/* Only a local file system reads without waiting, and only there can closing not hang. */
static void keep_if_local(struct attempt *attempt, int *fd)
{
	if (*fd >= 0 && file_read_cached(*fd, &(char){ 0 }, 1, 0))
		attempt->fd = take_fd(fd);
}

static void end_attempt(struct file_dso *file, struct attempt *attempt)
{
	file->busy = !attempt->made;
	if (!attempt->made)
		return;
	file->problem = attempt->problem;
	file->tried_at = attempt->begun_at;
	file->tried_through = attempt->access.file.user.tid;
	if (file->fd < 0 && attempt->fd >= 0) {
		file->fd = take_fd(&attempt->fd);
		dso_set_hold_file(file->base.set, &file->base);
	}
	close_fd(&attempt->fd);
}

static bool failed_just_now(const struct file_dso *file)
{
	bool same_user = file->tried_through == file->access.file.user.tid;

	return file->problem &&
	       clock_now() < file->tried_at + (same_user ? RETRY_SAME_USER : RETRY_OTHER_USER);
}

void file_close(struct dso *dso)
{
	close_fd(&as_file(dso)->fd);
}

struct open_job {
	struct dso_job base;
	struct attempt attempt;
	/* What to read, beyond the build id: */
	bool wants_tables, wants_cfi;
	const char *const *sought, *const *exports, *const *prefixes;

	bool is_elf;
	int handle;
	struct file_stamp stamp;
	struct build_id build_id;
	struct user_id owner;
	struct dso_tables tables;
	zip_member_vec members;
	uint32_t found;
	struct symtab listed;
};

static struct user_id find_owner(const struct file_access *access, int fd)
{
	const struct origin *origin = access->provider->origin;
	struct task_status task;
	struct stat file = { 0 };

	if (procfs_status(access->provider->host, access->file.user.tid, &task) && task.uid)
		return (struct user_id){ task.uid, task.effective_gid };
	fstat(fd, &file);
	if (!file.st_uid && origin && origin->owner)
		return (struct user_id){ origin->owner, NO_GROUP };
	return (struct user_id){ file.st_uid, file.st_gid ? file.st_gid : NO_GROUP };
}

static void read_tables(struct open_job *job, const struct elf_file *elf, int fd)
{
	job->handle = open_handle(fd);
	job->owner = find_owner(&job->attempt.access, fd);
	job->tables.go = go_table_load(elf);
	job->tables.cfi = job->wants_cfi ? cfi_load(fd) : NULL;
	elf_layout_init(&job->tables.layout, elf);
	elf_needed_libraries(elf, &job->tables.needed);
	log_info("opened %s, with build id '%s'", job->base.job.subject,
		 build_id_format(&job->build_id).text);
}

void file_drop_unwind_tables(struct dso_tables *tables)
{
	cfi_destroy(tables->cfi);
	go_table_destroy(tables->go);
	tables->cfi = NULL;
	tables->go = NULL;
}

/* A program may have an archive appended. Linkers write the section headers last. */
static bool may_be_archive(const struct elf_file *elf, uint64_t size)
{
	return size > elf->header.e_shoff + (uint64_t)elf->header.e_shnum * elf->header.e_shentsize;
}

/* A recorded file is found by its build id, which says nothing of what was appended to it. */
static bool is_the_very_file(struct file_access access, struct file_stamp stamp)
{
	if (provider_is_live(access.provider) || !access.file.identity.build_id.size)
		return true;
	access.file.identity.build_id = (struct build_id){ 0 };
	access.stamp = stamp;
	auto_close int fd = file_access_open_whole(&access);

	return fd >= 0;
}

static void open_file(struct job *base)
{
	struct open_job *job = (struct open_job *)base;
	const struct file_access *access = &job->attempt.access;
	auto_close int whole = make_attempt(&job->attempt);
	auto_close int member =
		whole >= 0 && access->member.size ? file_access_extract(access, whole) : -1;
	int fd = access->member.size ? member : whole;
	CLEANUP(elf_file_close) struct elf_file elf = { 0 };

	if (fd < 0) {
		job->attempt.problem = errno;
		log_debug("cannot open %s: %m", base->subject);
		return;
	}
	job->stamp = file_stamp_of(whole);
	job->is_elf = elf_file_open(&elf, fd);
	if (job->wants_tables && fd == whole &&
	    (!job->is_elf || may_be_archive(&elf, job->stamp.size)) &&
	    is_the_very_file(*access, job->stamp))
		zip_list_mappable(fd, &job->members);
	if (!job->is_elf) {
		log_debug("%s is no ELF file", base->subject);
		return;
	}
	job->build_id = elf_file_build_id(&elf);
	if (job->sought)
		job->found = elf_symbols_defined(&elf, job->sought);
	else if (job->exports)
		job->found = elf_symbols_exported(&elf, job->exports);
	if (job->prefixes)
		elf_symbols_list(&elf, job->prefixes, &job->listed);
	if (job->wants_tables) {
		read_tables(job, &elf, fd);
		if (!file_stamp_equal(job->stamp, file_stamp_of(whole)))
			file_drop_unwind_tables(&job->tables); /* it was rewritten meanwhile */
		keep_if_local(&job->attempt, &whole);
	}
}

static void take_tables(struct file_dso *file, struct open_job *job)
{
	assert(file->state == FILE_OPENING);
	if (!job->attempt.made)
		file->state = FILE_UNOPENED;
	else if (job->attempt.problem)
		file->state = FILE_UNREACHABLE;
	else
		file->state = job->is_elf ? FILE_OPENED : FILE_NOT_ELF;
	file->members = job->members;
	file->base.is_archive = file->members.count;
	file->base.is_plain_memory = file->state == FILE_NOT_ELF;
	file->base.needs_no_user = file->base.is_plain_memory ||
				   (job->attempt.made && !provider_is_live(file->access.provider));
	if (file->state != FILE_OPENED)
		return;
	/* A query may have seen it without its tables. */
	file->base.set->names_version++;
	file->owner = job->owner;
	file->tables = job->tables;
	file_load_symbols(file, job->handle);
}

static void take_opened(struct job *base)
{
	struct open_job *job = (struct open_job *)base;
	struct file_dso *file = as_file(job->base.dso);

	end_attempt(file, &job->attempt);
	file->identified |= job->attempt.made && !job->attempt.problem;
	if (job->sought && job->attempt.made && !job->attempt.problem) {
		file->sought = job->sought;
		file->base.known_symbols = job->found;
	} else if (!file->sought) {
		file->base.known_symbols |= job->found;
	}
	if (job->prefixes && job->is_elf) {
		symtab_deinit(&file->listed);
		file->listed = job->listed;
		file->listed_for = job->prefixes;
	}
	if (job->is_elf || job->members.count) {
		file->base.build_id = job->build_id;
		file->unchanged_at = job->attempt.begun_at;
		/* The vDSO is copied to a new file each time. */
		if (!file->is_vdso)
			file->access.stamp = job->stamp;
	}
	if (job->wants_tables)
		take_tables(file, job);
	dso_job_free(&job->base);
}

/* NULL if the file is not worth trying now. */
static struct open_job *plan_opening(struct file_dso *file, bool wants_tables)
{
	struct dso *dso = &file->base;

	if (failed_just_now(file))
		return NULL;
	file->busy = true;
	if (!workers_accept(dso->set->workers.opener, file_resource(file)))
		return NULL;
	struct open_job job = { { { open_file, take_opened, dso->path, file_resource(file) }, dso },
				plan_attempt(file),
				wants_tables,
				dso->set->unwinding,
				.exports = wants_tables ? dso->set->sought : NULL,
				.handle = -1 };

	if (wants_tables)
		file->state = FILE_OPENING;
	return dso_job_create(&job.base, sizeof job);
}

static void open_now(struct open_job *job)
{
	if (job && workers_call(job->base.dso->set->workers.opener, &job->base.job))
		take_opened(&job->base.job);
}

static void note_user(struct file_dso *file, const struct file_user *user)
{
	if (provider_is_live(file->access.provider)) {
		file->access.file.user = *user;
		file->base.mapped_at = user->mapped_at;
	}
}

void file_use(struct dso *dso, const struct file_user *user)
{
	struct file_dso *file = as_file(dso);

	note_user(file, user);
	if (file->state == FILE_UNOPENED || file->state == FILE_UNREACHABLE)
		open_now(plan_opening(file, true));
	else if (file->state == FILE_OPENED)
		file_load_symbols(file, -1);
	if (file->state >= FILE_LOADING)
		dso->known_user = user->tid;
}

void file_open_later(struct file_dso *file)
{
	struct open_job *job = plan_opening(file, true);

	if (job)
		workers_submit(file->base.set->workers.opener, &job->base.job);
}

void file_identify(struct dso *dso, const struct file_user *user)
{
	struct file_dso *file = as_file(dso);

	if (file->identified || file->state != FILE_UNOPENED)
		return;
	note_user(file, user);
	open_now(plan_opening(file, false));
}

uint32_t file_find_symbols(struct dso *dso, const struct file_user *user, const char *const *names)
{
	struct file_dso *file = as_file(dso);

	if (file->sought != names && file->state != FILE_NOT_ELF && !file->is_vdso) {
		note_user(file, user);
		struct open_job *job = plan_opening(file, false);

		if (job)
			job->sought = names;
		open_now(job);
	}
	return file->sought == names ? dso->known_symbols : 0;
}

bool file_list_symbols(struct dso *dso, const struct file_user *user, const char *const *prefixes,
		       struct symtab *table)
{
	struct file_dso *file = as_file(dso);

	if (file->listed_for != prefixes) {
		note_user(file, user);
		struct open_job *job = plan_opening(file, false);

		if (job)
			job->prefixes = prefixes;
		open_now(job);
	}
	if (file->listed_for != prefixes)
		return false;
	vec_foreach(symbol, &file->listed.symbols) {
		const char *name = symtab_name(&file->listed, symbol);

		symtab_add(table, symbol->start, symbol->size, name, strlen(name),
			   symbol->standing);
	}
	return true;
}

bool file_read_at_once(struct dso *dso, uint64_t offset, void *bytes, size_t size)
{
	const struct file_dso *file = as_file(dso);

	offset += file->access.member.start;
	return file->fd >= 0 && offset <= INT64_MAX &&
	       file_read_cached(file->fd, bytes, size, (int64_t)offset) == size;
}

struct read_job {
	struct code_job base;
	struct attempt attempt;
};

static void read_code(struct job *base)
{
	struct read_job *job = (struct read_job *)base;
	auto_close int fd = make_attempt(&job->attempt);

	if (fd >= 0)
		job->base.read = file_read_at(fd, job->base.bytes, job->base.size,
					      job->attempt.access.member.start + job->base.offset);
	keep_if_local(&job->attempt, &fd);
}

struct code_job *file_begin_read(struct dso *dso, uint64_t offset, bool whole_function)
{
	struct file_dso *file = as_file(dso);
	struct read_job job = { { { { read_code, NULL, dso->path, file_resource(file) }, dso } },
				plan_attempt(file) };

	if (!whole_function && failed_just_now(file))
		return NULL;
	file->busy = true;
	return dso_job_create(&job.base.base, sizeof job);
}

char *file_end_read(struct code_job *job)
{
	struct attempt *attempt = &((struct read_job *)job)->attempt;
	struct dso *dso = job->base.dso;

	end_attempt(as_file(dso), attempt);
	if (job->read == job->size)
		return NULL;
	if (!attempt->problem || attempt->problem == ESTALE || attempt->problem == ENOENT)
		return xasprintf(_("%s has been changed or removed, and no process has it mapped"),
				 dso->path);
	return xasprintf(_("%s cannot be read (%s)"), dso->path, strerror(attempt->problem));
}
