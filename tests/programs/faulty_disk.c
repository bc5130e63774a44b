/*
 * Usage: faulty_disk BACKING_DIRECTORY MOUNT_POINT
 *
 * A FUSE file system that shows the files of one directory, and hangs on demand. It speaks the
 * kernel's protocol itself. The file "fault" in its working directory says what goes wrong:
 *
 *   read   reads and writes get no answer
 *   open   nor does opening or closing a file
 *   all    nor does anything else, lookups and attributes included
 *   slow   each write takes a while
 *
 * Without that file, all is answered, also what was held. A caller whose request is held cannot be
 * killed, as on a dead NFS mount. Each such request adds a line to the file "held". Tasks whose
 * names begin with "spared" always get their answers. When this program ends, every request fails.
 */
#include "work.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum {
	LARGEST_TRANSFER = 128 * 1024,
	MOST_FILES = 256,
	MOST_HELD = 1024,
	SLOW_WRITE_MS = 200,
	RECHECK_MS = 20,
};

static int device;
static int files[MOST_FILES]; /* descriptors of the backing files, by node id */
static size_t file_count = FUSE_ROOT_ID + 1;
static struct fuse_in_header *held[MOST_HELD];
static size_t held_count;

static bool file_begins_with(const char *path, const char *word)
{
	char text[32] = "";
	int fd = open(path, O_RDONLY);
	bool is_read = fd >= 0 && read(fd, text, sizeof text - 1) > 0;

	if (fd >= 0)
		close(fd);
	return is_read && strncmp(text, word, strlen(word)) == 0;
}

static bool fault_is(const char *kind)
{
	return file_begins_with("fault", kind);
}

static bool is_spared(const struct fuse_in_header *request)
{
	char path[32];

	snprintf(path, sizeof path, "/proc/%u/comm", request->pid);
	return file_begins_with(path, "spared");
}

static bool must_wait(const struct fuse_in_header *request)
{
	uint32_t code = request->opcode;
	bool transfers = code == FUSE_READ || code == FUSE_WRITE || code == FUSE_FSYNC;
	bool opens = code == FUSE_OPEN || code == FUSE_CREATE || code == FUSE_FLUSH;

	return code != FUSE_INIT && !is_spared(request) &&
	       (fault_is("all") || (fault_is("open") && (opens || transfers)) ||
		(fault_is("read") && transfers));
}

/* A negative size stands for the error in errno. */
static void reply(const struct fuse_in_header *request, const void *body, ssize_t size)
{
	size_t length = size < 0 ? 0 : (size_t)size;
	struct fuse_out_header header = { sizeof header + length, size < 0 ? -errno : 0,
					  request->unique };
	struct iovec parts[] = { { &header, sizeof header }, { (void *)body, length } };

	if (writev(device, parts, 2) < 0 && errno != ENOENT)
		perror("faulty_disk: reply");
}

static struct fuse_attr attributes_of(int fd)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	return (struct fuse_attr){ .ino = status.st_ino,
				   .size = status.st_size,
				   .blocks = status.st_blocks,
				   .mtime = status.st_mtime,
				   .ctime = status.st_ctime,
				   .mtimensec = status.st_mtim.tv_nsec,
				   .ctimensec = status.st_ctim.tv_nsec,
				   .mode = status.st_mode,
				   .nlink = status.st_nlink,
				   .uid = status.st_uid,
				   .gid = status.st_gid };
}

/* The kernel may cache neither the name nor the attributes. The node id is 0 on failure. */
static struct fuse_entry_out find_file(const char *name, int flags, mode_t mode)
{
	int fd = openat(files[FUSE_ROOT_ID], name, O_RDWR | flags, mode);
	struct fuse_entry_out entry = { 0 };

	if (fd < 0)
		return entry;
	entry.attr = attributes_of(fd);
	for (entry.nodeid = FUSE_ROOT_ID; entry.nodeid < file_count; entry.nodeid++) {
		if (attributes_of(files[entry.nodeid]).ino == entry.attr.ino) {
			close(fd);
			return entry;
		}
	}
	if (file_count == MOST_FILES)
		abort();
	files[file_count++] = fd;
	return entry;
}

static struct fuse_open_out opened_with(uint32_t flags)
{
	return (struct fuse_open_out){ .open_flags = flags & O_DIRECT ? FOPEN_DIRECT_IO
								      : FOPEN_KEEP_CACHE };
}

/* Without read-ahead, only the pages that a program has touched are in the cache. */
static void initialise(const struct fuse_in_header *request)
{
	struct fuse_init_out out = { FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION,
				     .flags = FUSE_BIG_WRITES | FUSE_PARALLEL_DIROPS,
				     .max_write = LARGEST_TRANSFER };

	reply(request, &out, sizeof out);
}

static void look_up(const struct fuse_in_header *request, const char *name)
{
	struct fuse_entry_out entry = find_file(name, 0, 0);

	reply(request, &entry, entry.nodeid ? (ssize_t)sizeof entry : -1);
}

static void create(const struct fuse_in_header *request, const struct fuse_create_in *in)
{
	struct {
		struct fuse_entry_out entry;
		struct fuse_open_out open;
	} out = { find_file((const char *)(in + 1), O_CREAT | (in->flags & (O_EXCL | O_TRUNC)),
			    in->mode),
		  opened_with(in->flags) };

	reply(request, &out, out.entry.nodeid ? (ssize_t)sizeof out : -1);
}

static void get_attributes(const struct fuse_in_header *request, int fd)
{
	struct fuse_attr_out out = { .attr = attributes_of(fd) };

	reply(request, &out, sizeof out);
}

static void set_attributes(const struct fuse_in_header *request, int fd,
			   const struct fuse_setattr_in *in)
{
	if ((in->valid & FATTR_SIZE && ftruncate(fd, (off_t)in->size) != 0) ||
	    (in->valid & FATTR_MODE && fchmod(fd, in->mode) != 0))
		reply(request, NULL, -1);
	else
		get_attributes(request, fd);
}

static void open_file(const struct fuse_in_header *request, const struct fuse_open_in *in)
{
	struct fuse_open_out out = opened_with(in->flags);

	reply(request, &out, sizeof out);
}

static void read_file(const struct fuse_in_header *request, int fd, const struct fuse_read_in *in)
{
	void *bytes = malloc(in->size);

	reply(request, bytes, pread(fd, bytes, in->size, (off_t)in->offset));
	free(bytes);
}

static void write_file(const struct fuse_in_header *request, int fd, const struct fuse_write_in *in)
{
	if (fault_is("slow"))
		poll(NULL, 0, SLOW_WRITE_MS);
	ssize_t size = pwrite(fd, in + 1, in->size, (off_t)in->offset);
	struct fuse_write_out out = { (uint32_t)size };

	reply(request, &out, size < 0 ? -1 : (ssize_t)sizeof out);
}

static void rename_file(const struct fuse_in_header *request, int directory, const char *names)
{
	reply(request, NULL, renameat(directory, names, directory, names + strlen(names) + 1));
}

static void answer(const struct fuse_in_header *request)
{
	const void *body = request + 1;
	int fd = files[request->nodeid];

	switch (request->opcode) {
	case FUSE_INIT:
		return initialise(request);
	case FUSE_LOOKUP:
		return look_up(request, body);
	case FUSE_CREATE:
		return create(request, body);
	case FUSE_GETATTR:
		return get_attributes(request, fd);
	case FUSE_SETATTR:
		return set_attributes(request, fd, body);
	case FUSE_OPEN:
		return open_file(request, body);
	case FUSE_READ:
		return read_file(request, fd, body);
	case FUSE_WRITE:
		return write_file(request, fd, body);
	case FUSE_RENAME:
		return rename_file(request, fd, (const char *)body + sizeof(struct fuse_rename_in));
	case FUSE_UNLINK:
		return reply(request, NULL, unlinkat(fd, body, 0));
	case FUSE_STATFS:
		return reply(request, &(struct fuse_statfs_out){ 0 },
			     sizeof(struct fuse_statfs_out));
	case FUSE_FLUSH:
	case FUSE_FSYNC:
	case FUSE_RELEASE:
		return reply(request, NULL, 0);
	default:
		errno = ENOSYS;
		return reply(request, NULL, -1);
	}
}

static void hold(const struct fuse_in_header *request)
{
	FILE *list = fopen("held", "a");
	void *copy = malloc(request->len);

	if (!list || !copy || held_count == MOST_HELD)
		abort();
	held[held_count++] = memcpy(copy, request, request->len);
	fprintf(list, "request %u of task %u\n", request->opcode, request->pid);
	fclose(list);
}

static void answer_held(void)
{
	size_t kept = 0;

	for (size_t i = 0; i < held_count; i++) {
		if (must_wait(held[i])) {
			held[kept++] = held[i];
		} else {
			answer(held[i]);
			free(held[i]);
		}
	}
	held_count = kept;
}

static void take_request(void)
{
	static uint64_t bytes[(LARGEST_TRANSFER + FUSE_MIN_READ_BUFFER) / sizeof(uint64_t)];
	const struct fuse_in_header *request = (const void *)bytes;

	if (read(device, bytes, sizeof bytes) < 0) {
		if (errno == ENODEV) /* it was unmounted */
			exit(EXIT_SUCCESS);
		return;
	}
	if (request->opcode == FUSE_FORGET || request->opcode == FUSE_BATCH_FORGET ||
	    request->opcode == FUSE_INTERRUPT)
		return;
	if (must_wait(request))
		hold(request);
	else
		answer(request);
}

int main(int count, char **arguments)
{
	char options[128];

	if (count != 3)
		return EXIT_FAILURE;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	device = open("/dev/fuse", O_RDWR | O_NONBLOCK);
	files[FUSE_ROOT_ID] = open(arguments[1], O_RDONLY | O_DIRECTORY);
	snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other",
		 device);
	if (mount("faulty", arguments[2], "fuse", MS_NOSUID | MS_NODEV, options) != 0) {
		perror("faulty_disk: mount");
		return EXIT_FAILURE;
	}
	announce();
	for (;;) {
		if (poll(&(struct pollfd){ device, POLLIN }, 1, held_count ? RECHECK_MS : -1) > 0)
			take_request();
		answer_held();
	}
}
