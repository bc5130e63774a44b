/*
 * Generates loops and announces them in a perf map, step by step as its arguments say. For x86-64.
 *
 *   fixed, random     puts the following loops at a fixed address, or where the kernel likes
 *   w, a              opens the map in that mode, and keeps it open
 *   close             closes it
 *   0=NAME, 1=NAME    announces one of the two loops
 *   0:FILE, 1:FILE    says that it is ready, and runs that loop until the file exists
 *   exec              runs itself again with the remaining arguments
 */
#include "work.h"

#include <sys/mman.h>

enum {
	LOOP_ROOM = 64
};

/* mov $1000000, %ecx; 1: dec %ecx; jnz 1b; ret */
static const char loop[] = "\xb9\x40\x42\x0f\x00\xff\xc9\x75\xfc\xc3";

static char *generate(void *address)
{
	char *code = mmap(address, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code + LOOP_ROOM, loop, sizeof loop);
	return memcpy(code, loop, sizeof loop);
}

static void run_until(const char *code, const char *file)
{
	announce();
	while (access(file, F_OK) != 0)
		((void (*)(void))code)();
}

int main(int count, char **arguments)
{
	char *code = NULL, path[64];
	FILE *map = NULL;

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	for (int i = 1; i < count; i++) {
		const char *step = arguments[i];
		size_t distance = *step == '1' ? LOOP_ROOM : 0;

		if (strcmp(step, "fixed") == 0 || strcmp(step, "random") == 0) {
			code = generate(*step == 'f' ? (void *)0x10000000 : NULL);
		} else if (strcmp(step, "exec") == 0) {
			arguments[i] = arguments[0];
			execv(arguments[0], arguments + i);
		} else if (!step[1]) {
			map = fopen(path, *step == 'w' ? "we" : "ae");
		} else if (map && strcmp(step, "close") == 0) {
			fclose(map);
			map = NULL;
		} else if (map && code && step[1] == '=') {
			fprintf(map, "%lx %zx %s\n", (unsigned long)(code + distance), sizeof loop,
				step + 2);
			fflush(map);
		} else if (code) {
			run_until(code + distance, step + 2);
		}
	}
	return map ? fclose(map) : 0;
}
