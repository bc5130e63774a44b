#include "cli/command.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define TIME_TO_END (2 * SECOND)

static void redirect(const struct command *command, enum command_output output)
{
	if (output == OUTPUT_TO_STDERR)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (output != OUTPUT_KEPT)
		return;
	auto_close int nothing = open("/dev/null", O_RDONLY);

	dup2(nothing, STDIN_FILENO);
	dup2(command->kept_output, STDOUT_FILENO);
	dup2(command->kept_output, STDERR_FILENO);
}

__attribute__((noreturn)) static void become(const struct command *command, char **arguments,
					     enum command_output output, int gate, int failure)
{
	char go;

	if (command->own_group)
		setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	redirect(command, output);
	if (read(gate, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	execvp(arguments[0], arguments);
	int problem = errno;

	_exit(write(failure, &problem, sizeof problem) < 0 ? 126 : 127);
}

bool command_prepare(struct command *command, char **arguments, enum command_output output,
		     struct error *error)
{
	int gate[2] = { -1, -1 }, failure[2] = { -1, -1 };

	/* In its own group all that it starts can be ended, but it cannot read the terminal. */
	*command = (struct command){
		.name = arguments[0],
		.own_group = output == OUTPUT_KEPT || !isatty(STDIN_FILENO),
		.kept_output = output == OUTPUT_KEPT ? file_open_scratch() : -1,
	};
	signal(SIGCHLD, SIG_DFL);
	pid_t pid = pipe2(gate, O_CLOEXEC) == 0 && pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
	int problem = errno;

	if (pid == 0) {
		close(gate[1]);
		become(command, arguments, output, gate[0], failure[1]);
	}
	close_fd(&gate[0]);
	close_fd(&failure[1]);
	command->gate = gate[1];
	command->failure = failure[0];
	command->pid = pid > 0 ? pid : 0;
	return pid > 0 || fail(error, _("cannot run %s: %s"), command->name, strerror(problem));
}

bool command_start(struct command *command, struct error *error)
{
	int problem = 0;

	/* A successful exec closes the pipe with nothing in it. */
	if (write(command->gate, "", 1) != 1 ||
	    read(command->failure, &problem, sizeof problem) < 0)
		problem = errno;
	command->started = !problem;
	return !problem || fail(error, _("cannot run %s: %s"), command->name, strerror(problem));
}

bool command_poll(struct command *command)
{
	int status;

	if (!command->pid || waitpid(command->pid, &status, WNOHANG) != command->pid)
		return false;
	command->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	command->pid = 0;
	return true;
}

static void terminate(struct command *command)
{
	pid_t target = command->own_group && command->started ? -command->pid : command->pid;
	uint64_t deadline = clock_now() + TIME_TO_END;

	kill(target, SIGTERM);
	kill(target, SIGCONT);
	while (!command_poll(command) && clock_now() < deadline)
		poll(NULL, 0, 2);
	command->status = 0;
}

void command_finish(struct command *command)
{
	char block[16 * KIB];
	size_t size;

	if (!command->name)
		return;
	close_fd(&command->gate);
	close_fd(&command->failure);
	if (command->pid)
		terminate(command);
	/* What it left running may write on. */
	off_t end = lseek(command->kept_output, 0, SEEK_END);

	for (off_t at = 0; at < end && (size = file_read_at(command->kept_output, block,
							    sizeof block, (uint64_t)at));
	     at += (off_t)size)
		fwrite(block, 1, size, stdout);
	fflush(stdout);
	close_fd(&command->kept_output);
}
