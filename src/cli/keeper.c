#include "cli/keeper.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void tell(const struct keeper *keeper, struct keeper_news news)
{
	if (write(keeper->news, &news, sizeof news) == sizeof news)
		kill(keeper->heattop, SIGCHLD);
}

static void reap(const struct keeper *keeper)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0)
		if (pid == keeper->command)
			tell(keeper, (struct keeper_news){ NEWS_STATUS, status });
}

void keeper_run(const struct keeper *keeper)
{
	sigset_t all;
	siginfo_t signal;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "heattop-keeper");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != keeper->heattop)
		_exit(EXIT_FAILURE);
	if (keeper->own_group && keeper->command > 0)
		setpgid(0, keeper->command);
	tell(keeper, (struct keeper_news){ NEWS_READY, keeper->command });
	for (;;) {
		int number = sigwaitinfo(&all, &signal);

		if (number == SIGCHLD)
			reap(keeper);
		else if (number > 0)
			tell(keeper, (struct keeper_news){ signal.si_code == SI_KERNEL
								   ? NEWS_TERMINAL_SIGNAL
								   : NEWS_SIGNAL,
							   number });
	}
}
