#include "debuginfo/debuginfod.h"

#include <errno.h>

#ifdef HAVE_DEBUGINFOD

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

/* Linking the library would load curl and its dozens of libraries at every start. */
#define LIBRARY "libdebuginfod.so.1"
#define FROM_LIBRARY(function) ((__typeof__(function) *)dlsym(library, #function))

/* A thread has one download at most, so this saves loading the library's user data functions. */
static _Thread_local struct download *current;

bool debuginfod_is_configured(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && urls[strspn(urls, " ")];
}

static int note_progress(debuginfod_client *client, long received, long expected)
{
	current->received = received;
	current->expected = expected;
	return *current->cancelled;
}

char *debuginfod_fetch(const struct build_id *id, const char *source, struct download *download)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NODELETE);
	debuginfod_client *client = library ? FROM_LIBRARY(debuginfod_begin)() : NULL;
	char *path = NULL;

	if (!client) {
		errno = ELIBACC;
		return NULL;
	}
	current = download;
	FROM_LIBRARY(debuginfod_set_progressfn)(client, note_progress);
	int fd = source ? FROM_LIBRARY(debuginfod_find_source)(client, id->bytes, id->size, source,
							       &path)
			: FROM_LIBRARY(debuginfod_find_debuginfo)(client, id->bytes, id->size,
								  &path);
	int problem = -fd;

	FROM_LIBRARY(debuginfod_end)(client);
	close_fd(&fd);
	errno = problem;
	return problem > 0 ? NULL : path;
}

#else

bool debuginfod_is_configured(void)
{
	return false;
}

char *debuginfod_fetch(const struct build_id *id, const char *source, struct download *download)
{
	errno = ENOSYS;
	return NULL;
}

#endif
