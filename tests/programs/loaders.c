/* Code that is not simply a file's, of the kind that the first argument names. For x86-64. */
#include "work.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>

enum {
	PAGE = 4096
};

/* push %rbp; mov %rsp, %rbp; mov $10000000, %ecx; 1: dec %ecx; jnz 1b; pop %rbp; ret */
static const char loop[] = "\x55\x48\x89\xe5\xb9\x80\x96\x98\x00\xff\xc9\x75\xfc\x5d\xc3";

static void *generate(void)
{
	void *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memcpy(code, loop, sizeof loop);
}

static REAL void call_generated(void *code, int times)
{
	while (times--)
		((void (*)(void))code)();
}

static void unannounced(void)
{
	call_generated(generate(), 1000);
	NO_TAIL_CALL();
}

/* Announces a new function at the same address every little while. */
static void perf_map(void)
{
	void *code = generate();
	char path[64];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");

	for (int generation = 0; map; generation++) {
		fprintf(map, "0x%lX %zx generation %d\r\n", (unsigned long)code, sizeof loop,
			generation);
		fflush(map);
		while (access(generation ? "never" : "next", F_OK) != 0)
			call_generated(code, 1);
	}
}

static void jitdump(void)
{
	void *code = generate();
	struct timespec now;
	char path[64];

	clock_gettime(CLOCK_MONOTONIC, &now);
	const struct {
		uint32_t header[6];
		uint64_t created, flags;
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t address, start, length, serial;
		char name[8];
	} file = {
		{ 0x4a695444, 1, 40 },
		.size = 64 + sizeof loop,
		.time = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec,
		.address = (uintptr_t)code,
		.start = (uintptr_t)code,
		.length = sizeof loop,
		.name = "dumped",
	};

	snprintf(path, sizeof path, "jit-%d.dump", getpid());
	int fd = open(path, O_RDWR | O_CREAT, 0644);

	if (write(fd, &file, sizeof file) < 0 || write(fd, loop, sizeof loop) < 0 ||
	    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		abort();
	call_generated(code, -1);
}

static void from_memfd(void)
{
	int fd = memfd_create("program", 0);

	if (sendfile(fd, open("shares", O_RDONLY), NULL, 1 << 24) > 0)
		fexecve(fd, (char *[]){ "program", NULL }, environ);
	abort();
}

/* Alone in its pages, so that they can be replaced while the rest runs. */
static REAL __attribute__((aligned(PAGE), section(".moved"))) void moved_work(void)
{
	spin(1000000);
}

/* As the loaders do that put text on huge pages. */
static void moved_text(void)
{
	char copy[PAGE];
	void *text = (void *)moved_work;

	memcpy(copy, text, PAGE);
	if (mmap(text, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) != text)
		abort();
	memcpy(text, copy, PAGE);
	mprotect(text, PAGE, PROT_READ | PROT_EXEC);
	for (;;)
		moved_work();
}

/* Other code where the file's was: it must not get the file's names. */
static void overwritten_text(void)
{
	void *text = (void *)moved_work;

	if (mmap(text, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != text)
		abort();
	call_generated(memcpy(text, loop, sizeof loop), -1);
}

int main(int count, char **arguments)
{
	static const struct mode modes[] = {
		{ "unannounced", unannounced },
		{ "perf_map", perf_map },
		{ "jitdump", jitdump },
		{ "from_memfd", from_memfd },
		{ "moved_text", moved_text },
		{ "overwritten_text", overwritten_text },
		{ 0 },
	};

	return repeat(modes, arguments);
}
