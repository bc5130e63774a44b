#include "os/isolation.h"

#include "base/text.h"
#include "os/file.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* ThreadSanitizer takes any clone() for a fork. Under this name, it sees the thread go on. */
#ifdef __SANITIZE_THREAD__
__typeof__(clone) __clone;
#define clone __clone
#endif

enum {
	ROOM_FOR_PARENT = 32 * KIB /* of the stack, for its call to wait */
};

struct call {
	void (*function)(void *);
	void *argument;
	pid_t parent;
};

/* Of the child that runs in this thread's place, or 0. */
static _Thread_local pid_t parent_of_child;

void isolation_renew(void)
{
	if (parent_of_child && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
	    getppid() != parent_of_child)
		kill(getpid(), SIGKILL);
}

static int enter_child(void *argument)
{
	const struct call *call = argument;

	parent_of_child = call->parent;
	isolation_renew();
	call->function(call->argument);
	parent_of_child = 0;
	return EXIT_SUCCESS;
}

/* While the child runs, this must touch no thread-local data: hence the bare system call. */
__attribute__((noinline, no_sanitize("address", "thread"))) static bool run_child(struct call *call,
										  int *status)
{
	char *frame = __builtin_frame_address(0);
	char *stack = frame - ROOM_FOR_PARENT - (uintptr_t)frame % CACHE_LINE;
	pid_t child = clone(enter_child, stack, CLONE_VM | CLONE_FS | CLONE_FILES, call);

	return child > 0 && syscall(SYS_wait4, child, status, __WALL, NULL) == child;
}

void run_isolated(void (*function)(void *), void *argument)
{
	struct call call = { function, argument, getpid() };
	int status = 0;

	if (!run_child(&call, &status))
		function(argument);
	if (WIFSIGNALED(status))
		kill(getpid(), WTERMSIG(status));
	if (status)
		_exit(EXIT_FAILURE);
}

void exit_despite_children(int status)
{
	CLEANUP(int_vec_free) int_vec descriptors = { 0 };

	file_list_numbers(&descriptors, "/proc/self/fd");
	/*
	 * Other threads still run, so each descriptor is replaced: a closed one could be reused.
	 * The bare system call keeps ThreadSanitizer from reporting that race, which is intended.
	 */
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	vec_foreach(fd, &descriptors) {
		auto_free char *link = xasprintf("/proc/self/fd/%d", *fd);
		char target[8] = "";

		/* Not files: closing one may wait for its file system. */
		if (readlink(link, target, sizeof target - 1) > 0 &&
		    (*target != '/' || text_after(target, "/dev/")))
			syscall(SYS_dup3, null, *fd, 0);
	}
	_exit(status);
}
