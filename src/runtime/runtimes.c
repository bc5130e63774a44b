#include "runtime/runtimes.h"

#include "base/i18n.h"
#include "base/text.h"

#include <pthread.h>

/* One that programs embed, such as Python, comes after those that generate most of their code. */
#define RUNTIMES(X) X(hotspot) X(v8) X(dotnet) X(erlang) X(php) X(ruby) X(python)

#define DECLARE(name) extern const struct runtime name##_runtime;
#define LIST(name) &name##_runtime,

RUNTIMES(DECLARE)

static const struct runtime *const runtimes[] = { RUNTIMES(LIST) };

const struct runtime unknown_runtime = {
	.name = "an unknown runtime",
	.remedy = N_("Have its runtime write /tmp/perf-PID.map or a jitdump file."),
};

enum {
	MOST_SYMBOLS = COUNT_OF(runtimes) * COUNT_OF(unknown_runtime.symbols)
};

_Static_assert(MOST_SYMBOLS <= 32, "dso_find_symbols() has a bit for each");

/* The symbols of all runtimes, and which each belongs to. */
static const char *symbols[MOST_SYMBOLS + 1];
static const struct runtime *owners[MOST_SYMBOLS];

static void list_symbols(void)
{
	size_t count = 0;

	for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
		for (size_t own = 0;
		     own < COUNT_OF(runtimes[i]->symbols) && runtimes[i]->symbols[own]; own++) {
			symbols[count] = runtimes[i]->symbols[own];
			owners[count++] = runtimes[i];
		}
	}
}

const char *const *runtime_symbols(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, list_symbols);
	return symbols;
}

const struct runtime *runtime_defined_by(const struct dso *dso)
{
	uint32_t found = dso_known_symbols(dso);

	return found ? owners[__builtin_ctz(found)] : NULL;
}

const struct runtime *runtime_of_file(struct dso *dso, const struct file_user *user,
				      const struct runtime *best)
{
	uint32_t found = dso_find_symbols(dso, user, runtime_symbols());

	for (size_t i = 0; symbols[i] && owners[i] != best; i++)
		if (found >> i & 1)
			return owners[i];
	return best;
}

const struct runtime *runtime_of_function(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(runtimes); i++)
		if (runtimes[i]->name_prefix && text_after(name, runtimes[i]->name_prefix))
			return runtimes[i];
	return &unknown_runtime;
}

const struct runtime *runtime_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(runtimes); i++)
		if (text_equal(name, runtimes[i]->name))
			return runtimes[i];
	return &unknown_runtime;
}

uint32_t runtime_known_symbols(const struct runtime *runtime)
{
	for (size_t i = 0; runtime_symbols()[i]; i++)
		if (owners[i] == runtime)
			return UINT32_C(1) << i;
	return 0;
}
