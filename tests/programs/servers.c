/* Processes as servers have them: workers below an idle master, and rewritten command lines. */
#include "work.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static char *title;
static size_t title_size;
static volatile sig_atomic_t was_signalled;

static void note_signal(int signal)
{
	was_signalled = 1;
}

static void set_title(const char *text)
{
	strncpy(title, text, title_size - 1);
}

/* Returns whether this is the child, which ends with its parent. */
static int become(const char *name)
{
	if (fork())
		return 0;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, name);
	return 1;
}

static REAL void serve(void)
{
	spin(SEVERAL_PERIODS);
}

/* A sleeping child and a busy grandchild. */
static void prefork(void)
{
	if (become("manager") && become("worker")) {
		set_title("worker: pool www");
		for (announce();;)
			serve();
	}
	for (;;)
		pause();
}

/* A child whose own children do the work, each for a moment. */
static void spawn(void)
{
	if (!become("spawner"))
		pause();
	for (announce();; wait(NULL))
		if (become("job")) {
			serve();
			_exit(0);
		}
}

static REAL void as_blue(void)
{
	spin(SEVERAL_PERIODS);
}

static REAL void as_green(void)
{
	spin(SEVERAL_PERIODS + 1);
}

/* It rewrites its command line once, at SIGUSR1. */
static void retitle(void)
{
	signal(SIGUSR1, note_signal);
	set_title("servers: tenant blue");
	for (announce(); !was_signalled;)
		as_blue();
	set_title("servers: tenant green");
	for (;;)
		as_green();
}

/* It rewrites its command line for every request. */
static void count(void)
{
	char text[64];

	for (long request = 0;; request++) {
		snprintf(text, sizeof text, "servers: alice %ld", request);
		set_title(text);
		if (!request)
			announce();
		serve();
	}
}

/* The arguments after the mode give room for a title. */
int main(int argument_count, char **arguments)
{
	static const struct mode modes[] = { { "prefork", prefork },
					     { "spawn", spawn },
					     { "retitle", retitle },
					     { "count", count } };

	title = arguments[0];
	title_size = (size_t)(strchr(arguments[argument_count - 1], '\0') + 1 - title);
	for (size_t i = 0; arguments[1] && i < sizeof modes / sizeof *modes; i++)
		if (strcmp(modes[i].name, arguments[1]) == 0)
			modes[i].run();
	return EXIT_FAILURE;
}
