#include "cli/command.h"

#include "base/i18n.h"
#include "base/log.h"
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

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

__attribute__((noreturn)) static void exec_when_released(const struct command *command,
							 char **arguments,
							 enum command_output output, int gate,
							 int failure)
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

	/* In its own group its children can be ended too, but it cannot read the terminal. */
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
		exec_when_released(command, arguments, output, gate[0], failure[1]);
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
	log_info("the command has ended with status %d", command->status);
	return true;
}

void command_terminate(const struct command *command)
{
	pid_t target = command->own_group && command->started ? -command->pid : command->pid;

	if (!target)
		return;
	log_info("sending the command SIGTERM");
	kill(target, SIGTERM);
	kill(target, SIGCONT);
}

bool command_read_output(struct command *command, struct buffer *out)
{
	char block[64 * KIB];

	if (!command->name)
		return false;
	/* Processes that the command left running may write on, so the end is fixed once. */
	if (!command->output_read)
		command->output_end = lseek(command->kept_output, 0, SEEK_END);
	size_t size = command->output_read < command->output_end
			      ? file_read_at(command->kept_output, block, sizeof block,
					     (uint64_t)command->output_read)
			      : 0;

	buffer_append(out, block, size);
	command->output_read += (off_t)size;
	return size;
}

void command_close(struct command *command)
{
	if (!command->name)
		return;
	close_fd(&command->gate);
	close_fd(&command->failure);
	close_fd(&command->kept_output);
}
