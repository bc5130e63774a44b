#include "cli/command.h"

#include "base/i18n.h"
#include "base/log.h"
#include "base/number.h"
#include "cli/keeper.h"
#include "cli/program.h"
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

/* What the children need. The descriptors are their ends of the pipes. */
struct launch {
	char **arguments;
	enum command_output output;
	bool own_group;
	int gate, failure, news;
};

__attribute__((noreturn)) static void exec_when_released(const struct launch *launch)
{
	struct program program;
	struct error error = { 0 };
	char go;

	program_find(&program, launch->arguments[0]);
	if (read(launch->gate, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	program_exec(&program, launch->arguments, &error);
	program_deinit(&program);
	_exit(write(launch->failure, &error, sizeof error) < 0 ? 126 : 127);
}

/* These two return a pid, or a negative errno. */
static pid_t fork_command(struct command *command, const struct launch *launch)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid_t pid = fork();

	if (pid == 0) {
		close_fd(&command->gate);
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		redirect(command, launch->output);
		exec_when_released(launch);
	}
	if (pid > 0 && launch->own_group)
		setpgid(pid, pid);
	return pid < 0 ? -errno : pid;
}

/* The result is the command's pid, and the keeper forks the command unless it exists already. */
static pid_t fork_keeper(struct command *command, struct launch *launch)
{
	struct keeper keeper = { getpid(), command->pid, launch->own_group, launch->news };
	struct keeper_news first;
	pid_t pid = fork();

	if (pid < 0)
		return -errno;
	if (pid == 0) {
		close_fd(&command->gate);
		if (!keeper.command)
			keeper.command = fork_command(command, launch);
		close(launch->failure);
		keeper_run(&keeper);
	}
	command->keeper = pid;
	close_fd(&launch->news);
	return read(command->news, &first, sizeof first) == sizeof first ? first.value : -ECHILD;
}

/* Returns 0 or an errno. */
static int fork_children(struct command *command, struct launch *launch)
{
	pid_t pid = command->keeper_adopts ? 0 : fork_command(command, launch);

	command->pid = MAX(pid, 0);
	/* Without a terminal, the keeper would see nothing that matters. */
	if (command->keeper_adopts || (pid > 0 && command->tty.fd >= 0))
		pid = fork_keeper(command, launch);
	if (pid < 0)
		return -pid;
	command->pid = pid;
	command->group = launch->own_group ? pid : getpgrp();
	return fcntl(command->news, F_SETFL, O_NONBLOCK) == 0 ? 0 : errno;
}

static bool open_pipe(int *reading, int *writing)
{
	int ends[2] = { -1, -1 };
	bool opened = pipe2(ends, O_CLOEXEC) == 0;

	*reading = ends[0];
	*writing = ends[1];
	return opened;
}

/* The children of os/isolation.h do not count, as they have no exit signal. */
static bool has_child(idtype_t kind, pid_t pid)
{
	return waitid(kind, (id_t)pid, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static bool cannot_run(const struct command *command, int problem, struct error *error)
{
	return fail(error, _("cannot run %s: %s"), command->name, strerror(problem));
}

bool command_prepare(struct command *command, char **arguments, enum command_output output,
		     struct error *error)
{
	struct launch launch = { arguments, output, .gate = -1, .failure = -1, .news = -1 };

	*command = (struct command){
		.name = arguments[0],
		.in_background = output == OUTPUT_KEPT,
		.keeper_adopts = has_child(P_ALL, 0) || getpid() == 1,
		.news = -1,
		.failure = -1,
		.kept_output = output == OUTPUT_KEPT ? file_open_scratch() : -1,
	};
	tty_open(&command->tty);
	launch.own_group = command->in_background || command->tty.fd < 0;
	signal(SIGCHLD, SIG_DFL);
	bool has_pipes = open_pipe(&launch.gate, &command->gate) &&
			 open_pipe(&command->failure, &launch.failure) &&
			 open_pipe(&command->news, &launch.news);
	int problem = has_pipes ? fork_children(command, &launch) : errno;

	close_fd(&launch.gate);
	close_fd(&launch.failure);
	close_fd(&launch.news);
	return !problem || cannot_run(command, problem, error);
}

bool command_start(struct command *command, struct error *error)
{
	/* A successful exec closes the pipe with nothing in it. */
	ssize_t size = write(command->gate, "", 1) == 1
			       ? read(command->failure, error, sizeof *error)
			       : -1;

	return size < 0 ? cannot_run(command, errno, error) : !size;
}

static bool is_for_the_terminal(int signal)
{
	return signal == SIGTTIN || signal == SIGTTOU;
}

static void take_status(struct command *command, int status)
{
	command->stop_signal = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
	if (command->in_background && is_for_the_terminal(command->stop_signal)) {
		command->wants_terminal = true;
		command->stop_signal = 0;
	}
	if (WIFSTOPPED(status) || WIFCONTINUED(status))
		return;
	command->was_killed = WIFSIGNALED(status);
	command->status = command->was_killed ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	command->pid = 0;
	log_info("the command has ended with status %d", command->status);
}

static void take_group_signal(struct command *command, int signal, bool from_terminal)
{
	command->got_interrupt |= signal == SIGINT;
	if (command->in_background && from_terminal) {
		command->wants_terminal |= is_for_the_terminal(signal);
		command->got_suspend |= signal == SIGTSTP;
	}
}

static void read_news(struct command *command)
{
	struct keeper_news news;

	while (read(command->news, &news, sizeof news) == sizeof news) {
		if (news.kind == NEWS_STATUS)
			take_status(command, news.value);
		else
			take_group_signal(command, news.value, news.kind == NEWS_TERMINAL_SIGNAL);
	}
}

static void take_keepers_status(struct command *command, int status)
{
	if (WIFSTOPPED(status))
		kill(command->keeper, SIGCONT);
	if (WIFSTOPPED(status) || WIFCONTINUED(status))
		return;
	command->keeper = 0;
	/* It was killed, which ends a child of its own too. */
	if (command->keeper_adopts && command->pid)
		take_status(command, status);
}

void command_poll(struct command *command)
{
	int status;

	if (!command->name)
		return;
	read_news(command);
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
		if (pid == command->pid)
			take_status(command, status);
		else if (pid == command->keeper)
			take_keepers_status(command, status);
	}
}

bool command_is_stopped(const struct command *command)
{
	struct task_status status;

	/* After Ctrl-Z and fg, the news of the stop can be read before that of its end. */
	return command->stop_signal && procfs_status(&real_host, command->pid, &status) &&
	       status.state == 'T';
}

/* Whether it is the keeper, or a child that runs one of heattop's jobs. */
static bool is_helper(const struct command *command, const struct task_status *process)
{
	return process->pid == command->keeper ||
	       (process->parent == getpid() && !has_child(P_PID, process->pid));
}

/* Returns the process that the command and its orphans are children of, or 0. */
static pid_t adopter(const struct command *command)
{
	if (!command->name)
		return 0;
	return command->keeper_adopts ? command->keeper : getpid();
}

void command_list_processes(const struct command *command, process_vec *processes)
{
	CLEANUP(process_vec_free) process_vec descendants = { 0 };

	descendants_list(&real_host, adopter(command), &descendants);
	vec_foreach(process, &descendants)
		if (!is_helper(command, process))
			vec_push(processes, *process);
	/* /proc may be missing, or hide a command that has changed its user. */
	if (command->pid && !processes->count)
		vec_push(processes, { .pid = command->pid });
}

static void signal_process(const struct command *command, pid_t pid, int signal)
{
	/* The command's own id is safe without /proc, as it is not reused until it is reaped. */
	if (pid > 1 && pid == command->pid)
		kill(pid, signal);
	else
		descendant_signal(adopter(command), pid, signal);
}

void command_signal(const struct command *command, const process_vec *processes, int signal)
{
	if (processes->count)
		log_info("sending %zu of the command's processes signal %d", processes->count,
			 signal);
	vec_foreach(process, processes)
		signal_process(command, process->pid, signal);
	vec_foreach(process, processes)
		signal_process(command, process->pid, SIGCONT);
}

/* The keeper is in the group, so its id cannot have been reused. */
static void signal_background(const struct command *command, int signal)
{
	if (command->keeper && command->in_background && command->group > 1)
		kill(-command->group, signal);
}

void command_suspend(const struct command *command)
{
	signal_background(command, SIGTSTP);
}

void command_continue(struct command *command)
{
	command->stop_signal = 0;
	command->wants_terminal = command->got_suspend = false;
	signal_background(command, SIGCONT);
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
	if (command->keeper && kill(command->keeper, SIGKILL) == 0)
		waitpid(command->keeper, NULL, 0);
	close_fd(&command->tty.fd);
	close_fd(&command->news);
	close_fd(&command->gate);
	close_fd(&command->failure);
	close_fd(&command->kept_output);
}
