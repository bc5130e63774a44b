/* Loads ./a.so and ./b.so in turn at one address. Only call_a calls the one, and call_b the other.
 */
#include "work.h"

#include <dlfcn.h>

static inline __attribute__((always_inline)) void run(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	((void (*)(void))dlsym(library, "plugin_run"))();
	dlclose(library);
}

static REAL void call_a(void)
{
	run("./a.so");
	NO_TAIL_CALL();
}

static REAL void call_b(void)
{
	run("./b.so");
	NO_TAIL_CALL();
}

/* It makes the file "swapped" after every thousand swaps. */
int main(void)
{
	announce();
	for (;;) {
		for (int i = 0; i < 500; i++) {
			call_a();
			call_b();
		}
		fclose(fopen("swapped", "w"));
	}
}
