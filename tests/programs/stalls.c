/* Targets for the tests of a file system that hangs, which faulty_disk.c serves at ./disk. */
#include "work.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

enum {
	PAUSE_US = 10000, /* between bursts of work, so that several of these fit on one CPU */
	PAGE = 65536,     /* a multiple of any CPU's */
};

static void await_file(const char *path)
{
	while (access(path, F_OK) != 0)
		usleep(PAUSE_US);
}

static REAL void bystander_work(void)
{
	spin(3000000);
}

/* It has nothing to do with the disk. */
static REAL void bystander(void)
{
	bystander_work();
	usleep(PAUSE_US);
	NO_TAIL_CALL();
}

/* Runs code of a library on the disk, from when the file "load" exists. */
static void library(void)
{
	await_file("load");
	void *handle = dlopen("disk/libremote.so", RTLD_NOW);
	void (*run)(void) = handle ? (void (*)(void))dlsym(handle, "plugin_run") : abort;

	run();
	puts("loaded");
	fflush(stdout);
	for (;; usleep(PAUSE_US))
		run();
}

static void *lock_a_page(void *fd)
{
	char byte;

	await_file("lock");
	return read(*(int *)fd, &byte, 1) < 0 ? NULL : fd;
}

/*
 * Mapping a file that was opened for direct I/O drops its cached pages, and so waits for the locked
 * one, with the mmap lock held for writing. It replaces another mapping, which stops also those
 * kernels that read /proc/PID/maps under a lock for each mapping.
 */
static void *map_the_page(void *fd)
{
	void *old = mmap(NULL, PAGE, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	await_file("held");
	return mmap(old, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, *(int *)fd, 0);
}

static REAL void locked_work(void)
{
	spin(3000000);
}

/* Once the file "lock" exists, it holds its own mmap lock for as long as the disk's reads hang. */
static void locked(void)
{
	int cached = open("disk/data", O_RDONLY), direct = open("disk/data", O_RDONLY | O_DIRECT);
	pthread_t thread;

	if (cached < 0 || direct < 0 || pthread_create(&thread, NULL, lock_a_page, &cached) ||
	    pthread_create(&thread, NULL, map_the_page, &direct))
		abort();
	for (;; usleep(PAUSE_US))
		locked_work();
}

int main(int count, char **arguments)
{
	static const struct mode modes[] = {
		{ "bystander", bystander },
		{ "library", library },
		{ "locked", locked },
		{ 0 },
	};

	return repeat(modes, arguments);
}
