#include "dso/dso_file.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/number.h"
#include "dso/dso_jit.h"
#include "dso/dso_kernel.h"
#include "dso/dso_load.h"
#include "dso/recorded_file.h"
#include "os/file.h"
#include "os/safe_open.h"

#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* How soon a file that could not be reached is tried again: through another task, or the same. */
#define RETRY_OTHER_USER (5 * MILLISECOND)
#define RETRY_SAME_USER (5 * SECOND)

enum {
	LARGEST_VDSO = 64 * KIB,
	NO_GROUP = 65534,
};

static int copy_to_memfd(const void *bytes, size_t size)
{
	auto_close int fd = memfd_create("vdso", MFD_CLOEXEC);

	return fd >= 0 && write(fd, bytes, size) == (ssize_t)size ? take_fd(&fd) : -1;
}

/* Every process of our word size has the same vDSO as we do. Another's is read from its user. */
static int open_vdso(const struct dso_set *set, const struct dso *dso)
{
	const struct file_user *user = &dso->file.user;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Ehdr) *own = (const void *)getauxval(AT_SYSINFO_EHDR);
	uint8_t image[LARGEST_VDSO];
	size_t size = MIN(user->end - user->start, sizeof image);

	if (dso != set->foreign_vdso)
		return own ? copy_to_memfd(own,
					   own->e_shoff + (size_t)own->e_shnum * own->e_shentsize)
			   : -1;
	if (procfs_read_memory(set->host, user->tid, user->start, image, size) != size ||
	    memcmp(image, ELFMAG, SELFMAG) != 0)
		return -1;
	return copy_to_memfd(image, size);
}

static int open_recorded(const struct dso_set *set, const struct dso *dso)
{
	const struct build_id *id = &dso->file.identity.build_id;
	auto_close int own = dso->kind == DSO_VDSO ? open_vdso(set, dso) : -1;

	if (own >= 0 && (id->size ? file_has_build_id(own, id) : dso->origin->is_here))
		return take_fd(&own);
	return recorded_file_open(&dso->file, dso->origin, set->options);
}

static struct file_stamp stamp_in(const struct stat *status)
{
	return (struct file_stamp){ (uint64_t)status->st_size,
				    timespec_nanoseconds(status->st_mtim) };
}

static struct file_stamp stamp_of(int fd)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	return stamp_in(&status);
}

static bool has_stamp(const struct dso *dso, struct file_stamp stamp)
{
	return stamp.size == dso->stamp.size && stamp.modified == dso->stamp.modified;
}

/* One call settles it for most files, where finding one through its user takes dozens. */
static bool is_unchanged_at_path(const struct dso *dso)
{
	struct stat status;

	return stat(dso->file.path, &status) == 0 && status.st_dev == dso->file.identity.device &&
	       status.st_ino == dso->file.identity.inode && has_stamp(dso, stamp_in(&status));
}

static bool was_read(const struct dso *dso)
{
	return dso->state == DSO_LOADING || dso->state == DSO_LOADED || dso->stamp.size;
}

int dso_open_file(struct dso_set *set, struct dso *dso)
{
	if (dso->fd < 0 && dso->kind == DSO_KERNEL && dso->debug_path &&
	    (dso->fd = open_regular(dso->debug_path)) >= 0)
		vec_push(&set->with_open_file, dso);
	if (dso->fd >= 0 || (dso->kind != DSO_FILE && dso->kind != DSO_VDSO))
		return dso->fd;
	uint64_t now = clock_now();
	bool same_user = dso->tried_through == dso->file.user.tid;

	if (dso->problem && now < dso->tried_at + (same_user ? RETRY_SAME_USER : RETRY_OTHER_USER))
		return -1;
	dso->tried_at = now;
	dso->tried_through = dso->file.user.tid;
	dso->fd = dso->origin             ? open_recorded(set, dso)
		  : dso->kind == DSO_VDSO ? open_vdso(set, dso)
					  : mapped_file_open(&dso->file, set->host,
							     &set->namespaces, set->options->symfs);
	dso->problem = dso->fd >= 0 ? 0 : errno ? errno : ENOENT;
	if (dso->fd >= 0 && dso->kind == DSO_FILE && was_read(dso) &&
	    !has_stamp(dso, stamp_of(dso->fd))) {
		close_fd(&dso->fd);
		dso->problem = ESTALE;
	}
	if (dso->fd >= 0)
		vec_push(&set->with_open_file, dso);
	return dso->fd;
}

static struct user_id find_owner(const struct dso_set *set, const struct dso *dso, int fd)
{
	struct task_status task;
	struct stat file = { 0 };

	if (procfs_status(set->host, dso->file.user.tid, &task) && task.uid)
		return (struct user_id){ task.uid, task.effective_gid };
	fstat(fd, &file);
	if (!file.st_uid && dso->origin && dso->origin->owner)
		return (struct user_id){ dso->origin->owner, NO_GROUP };
	return (struct user_id){ file.st_uid, file.st_gid ? file.st_gid : NO_GROUP };
}

void dso_identify(struct dso_set *set, struct dso *dso, const struct file_user *user)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };

	if (dso->identified || dso->state != DSO_UNOPENED)
		return;
	dso->file.user = *user;
	dso->identified = dso_open_file(set, dso) >= 0;
	if (dso->identified && elf_file_open(&file, dso->fd)) {
		dso->build_id = elf_file_build_id(&file);
		dso->stamp = stamp_of(dso->fd);
		dso->unchanged_at = dso->tried_at;
	}
	dso_set_close_files(set);
}

void dso_use(struct dso_set *set, struct dso *dso, const struct file_user *user)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };

	if (!dso->origin)
		dso->file.user = *user;
	if (dso->state != DSO_UNOPENED && dso->state != DSO_UNREACHABLE)
		return;
	int fd = dso_open_file(set, dso);

	if (fd < 0 || !elf_file_open(&file, fd)) {
		dso->state = fd < 0 ? DSO_UNREACHABLE : DSO_NOT_ELF;
		return;
	}
	dso->stamp = stamp_of(fd);
	dso->owner = find_owner(set, dso, fd);
	dso->unchanged_at = dso->tried_at;
	dso->build_id = elf_file_build_id(&file);
	dso->go = go_table_load(&file);
	dso->cfi = set->unwinding ? cfi_load(fd) : NULL;
	elf_layout_init(&dso->layout, &file);
	dso_load_symbols(set, dso);
}

bool dso_was_rewritten(struct dso_set *set, struct dso *dso, const struct file_user *user)
{
	if (dso->origin)
		return false;
	/* What could not be read must not get the names of a file that reuses its inode. */
	if (dso->kind != DSO_FILE || !was_read(dso))
		return dso->problem == ESTALE ||
		       (dso->problem == ENOENT && !dso->file.identity.generation &&
			user->mapped_at > dso->tried_at);
	/* Records come in batches, so one look serves for all the maps in a batch. */
	if (user->mapped_at < dso->unchanged_at)
		return false;
	uint64_t now = clock_now();
	if (is_unchanged_at_path(dso)) {
		dso->unchanged_at = now;
		return false;
	}
	struct mapped_file file = { dso->file.path, dso->file.identity, *user };
	auto_close int fd = mapped_file_open(&file, set->host, &set->namespaces, NULL);

	/* If it has gone again, only an inode's generation vouches for it. */
	if (fd < 0)
		return errno == ESTALE || !file.identity.generation;
	if (has_stamp(dso, stamp_of(fd)))
		dso->unchanged_at = now;
	return dso->unchanged_at != now;
}

bool dso_read_code(struct dso_set *set, struct dso *dso, uint64_t offset, void *bytes, size_t size)
{
	if (dso->kind == DSO_KERNEL)
		return dso_read_kernel(set, dso, offset, bytes, size);
	if (dso->kind == DSO_JIT)
		return !dso->origin &&
		       procfs_read_memory(set->host, dso->jit->tid, dso_jit_address(dso, offset),
					  bytes, size) == size;
	int fd = dso_open_file(set, dso);

	return fd >= 0 && file_read_at(fd, bytes, size, offset) == size;
}

char *dso_read_function(struct dso_set *set, struct dso *dso, uint64_t offset, void *bytes,
			size_t size)
{
	if (dso->kind == DSO_JIT && dso->origin)
		return xstrdup(_("a recording does not hold generated code"));
	if (dso->kind == DSO_JIT)
		return dso_jit_read_function(set, dso, offset, bytes)
			       ? NULL
			       : xstrdup(_(
					 "its process has ended, has reused its memory, or may not be read. A jitdump file would keep the code"));
	if (dso_read_code(set, dso, offset, bytes, size))
		return NULL;
	if (dso->kind == DSO_KERNEL && dso->problem == ESTALE)
		return xstrdup(
			_("it is not in the running kernel. Give the kernel's vmlinux with -k"));
	if (dso->kind == DSO_KERNEL)
		return xasprintf(
			_("/proc/kcore cannot be read (%s). Run heattop with sudo, or give the kernel's vmlinux with -k"),
			strerror(dso->problem));
	if (!dso->problem || dso->problem == ESTALE || dso->problem == ENOENT)
		return xasprintf(_("%s has been changed or removed, and no process has it mapped"),
				 dso->file.path);
	return xasprintf(_("%s cannot be read (%s)"), dso->file.path, strerror(dso->problem));
}
