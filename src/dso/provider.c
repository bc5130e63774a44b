#include "dso/provider.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/text.h"
#include "dso/recorded_file.h"
#include "os/file.h"
#include "os/safe_open.h"
#include "os/task_reader.h"

#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum {
	LARGEST_VDSO = 64 * KIB,
	LARGEST_MEMBER = 1024 * MIB,
	COPY_BLOCK_SIZE = 128 * KIB,
};

static int copy_to_memfd(const void *bytes, size_t size)
{
	auto_close int fd = memfd_create("vdso", MFD_CLOEXEC);

	return fd >= 0 && write(fd, bytes, size) == (ssize_t)size ? take_fd(&fd) : -1;
}

static int open_own_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Ehdr) *own = (const void *)getauxval(AT_SYSINFO_EHDR);

	return own ? copy_to_memfd(own, own->e_shoff + (size_t)own->e_shnum * own->e_shentsize)
		   : -1;
}

static int open_foreign_vdso(const struct host *host, const struct file_user *user)
{
	struct task_subject subject = task_subject(host, user->tid, "mem");
	uint8_t image[LARGEST_VDSO];
	size_t size = MIN(user->end - user->start, sizeof image);
	bool is_read = job_enter(task_resource(user->pid), subject.path) == 0 &&
		       procfs_read_memory(host, user->tid, user->start, image, size) == size;

	job_leave();
	return is_read && memcmp(image, ELFMAG, SELFMAG) == 0 ? copy_to_memfd(image, size) : -1;
}

static int open_live(struct file_provider *provider, const struct mapped_file *file)
{
	if (!text_equal(file->path, VDSO_NAME))
		return mapped_file_open(file, provider->host, &provider->namespaces,
					provider->options->symfs);
	return file->identity.inode == OWN_VDSO ? open_own_vdso()
						: open_foreign_vdso(provider->host, &file->user);
}

static int open_recorded(struct file_provider *provider, const struct mapped_file *file)
{
	const struct build_id *id = &file->identity.build_id;
	auto_close int own = text_equal(file->path, VDSO_NAME) ? open_own_vdso() : -1;

	if (own >= 0 && (id->size ? file_has_build_id(own, id) : provider->origin->is_here))
		return take_fd(&own);
	return recorded_file_open(file, provider->origin, provider->options);
}

struct file_provider *provider_create(const struct host *host, const struct symbol_options *options,
				      const struct origin *origin)
{
	struct file_provider provider = { origin ? open_recorded : open_live, host, options,
					  origin };

	return xcopy(&provider, sizeof provider);
}

void provider_destroy(struct file_provider *provider)
{
	vec_free(&provider->namespaces.members);
	free(provider);
}

struct file_stamp file_stamp_in(const struct stat *status)
{
	return (struct file_stamp){ (uint64_t)status->st_size,
				    timespec_nanoseconds(status->st_mtim) };
}

struct file_stamp file_stamp_of(int fd)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	return file_stamp_in(&status);
}

static bool has_lost_stamp(const struct file_access *access, int whole)
{
	return access->stamp.size && !file_stamp_equal(access->stamp, file_stamp_of(whole));
}

bool file_access_has_changed(const struct file_access *access, int fd)
{
	return !access->member.size && has_lost_stamp(access, fd);
}

int file_access_open_whole(const struct file_access *access)
{
	errno = ENOENT;
	int fd = access->provider ? access->provider->open(access->provider, &access->file)
				  : open_regular(access->file.path);

	if (fd >= 0 && has_lost_stamp(access, fd)) {
		close_fd(&fd);
		errno = ESTALE;
	}
	return fd;
}

int file_access_extract(const struct file_access *access, int archive)
{
	const struct zip_member *member = &access->member;
	auto_close int copy = memfd_create("member", MFD_CLOEXEC);
	auto_free void *block = xmalloc(COPY_BLOCK_SIZE);

	if (copy < 0)
		return -1;
	errno = EFBIG;
	if (member->size > LARGEST_MEMBER)
		return -1;
	for (uint64_t done = 0, size; done < member->size; done += size) {
		size = MIN(member->size - done, COPY_BLOCK_SIZE);
		errno = ESTALE;
		if (file_read_at(archive, block, size, member->start + done) != size ||
		    write(copy, block, size) != (ssize_t)size)
			return -1;
	}
	return has_lost_stamp(access, archive) ? -1 : take_fd(&copy);
}

int file_access_open(const struct file_access *access)
{
	auto_close int fd = file_access_open_whole(access);

	return fd >= 0 && access->member.size ? file_access_extract(access, fd) : take_fd(&fd);
}

uint64_t file_access_resource(const struct file_access *access)
{
	const char *path = access->file.path;

	if (access->file.identity.device)
		return resource_of(RESOURCE_FILE_SYSTEM, access->file.identity.device);
	return resource_of(RESOURCE_PATH, hash_bytes(path, (size_t)(text_base_name(path) - path)));
}
