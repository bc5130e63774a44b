#include "cli/job_control.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/u64map.h"

#include <signal.h>

/* How long the processes get after a signal, and how long if all of them ignore it. */
#define INTERRUPT_PATIENCE (10 * SECOND)
#define IGNORED_INTERRUPT_PATIENCE (3 * SECOND) /* some ignore it only while they save */
#define TERMINATE_PATIENCE (5 * SECOND)
#define IGNORED_TERMINATE_PATIENCE SECOND
#define KILL_PATIENCE (300 * MILLISECOND)

/* With KILL_PATIENCE, this keeps SIGTERM or a second Ctrl-C from taking heattop more than 2 s. */
#define HURRIED_PATIENCE (1300 * MILLISECOND)

#define SILENT_WAIT (500 * MILLISECOND)
#define WATCH_MODES_EVERY (20 * MILLISECOND)
#define LOOK_EVERY (100 * MILLISECOND)

/* A program that catches Ctrl-Z resets the terminal before it stops itself. */
#define TIME_TO_SUSPEND (300 * MILLISECOND)

bool job_lend_terminal(struct session *session, const struct termios *screens_modes)
{
	struct command *command = &session->command;
	struct engine_status status = { 0 };
	uint64_t deadline = FOREVER;

	session_say(session,
		    _("%s has the terminal, and sampling goes on; Ctrl-Z returns to the screen"),
		    command->name);
	session_flush(session, 0);
	if (!tty_lend(&command->tty, command->group))
		return session->interruptions;
	command_continue(command);
	while (!session->interruptions && !status.ended && !command_is_stopped(command) &&
	       clock_now() < deadline) {
		session_wait_until(session, engine_fd(session->engine),
				   clock_now() + WATCH_MODES_EVERY);
		tty_mend_copied_modes(&command->tty, screens_modes);
		engine_status(session->engine, &status);
		if (command->got_suspend)
			deadline = MIN(deadline, clock_now() + TIME_TO_SUSPEND);
		else if (command->wants_terminal) /* it stopped only after it was continued */
			command_continue(command);
	}
	tty_take_back(&command->tty);
	command->got_interrupt = false;
	command_continue(command);
	return session->interruptions;
}

static void keep_group(const struct command *command, process_vec *processes)
{
	size_t kept = 0;

	vec_foreach(process, processes)
		if (getpgid(process->pid) == command->group)
			processes->items[kept++] = *process;
	processes->count = kept;
}

/* As at a terminal, Ctrl-C is only for the command's process group. */
static void list_receivers(const struct command *command, int signal, process_vec *processes)
{
	processes->count = 0;
	command_list_processes(command, processes);
	if (signal == SIGINT)
		keep_group(command, processes);
}

static size_t count_ignoring(const process_vec *processes, int signal)
{
	size_t count = 0;

	vec_foreach(process, processes)
		count += signal_mask_has(process->ignored_signals, signal);
	return count;
}

static bool any_catches(const process_vec *processes, int signal)
{
	vec_foreach(process, processes)
		if (signal_mask_has(process->caught_signals, signal))
			return true;
	return false;
}

struct process_label {
	char text[64];
};

static struct process_label label_first(const process_vec *processes)
{
	struct process_label label;
	char name[COMM_SIZE];

	procfs_comm(&real_host, processes->items[0].pid, name);
	snprintf(label.text, sizeof label.text, "%s (%d)", name, processes->items[0].pid);
	return label;
}

/* One wait for the processes that have been sent a signal. */
struct wait {
	int signal;
	uint64_t patience, patience_if_ignored;
	uint64_t began, waited;
	process_vec left;
	struct u64map unhandled_by; /* the pids that were sent it, if none of them has a handler */
};

static void free_wait(struct wait *wait)
{
	vec_free(&wait->left);
	u64map_deinit(&wait->unhandled_by);
}

static void signal_those_left(const struct command *command, struct wait *wait)
{
	u64map_deinit(&wait->unhandled_by);
	if (!any_catches(&wait->left, wait->signal))
		vec_foreach(process, &wait->left)
			u64map_set(&wait->unhandled_by, (uint64_t)process->pid, true);
	command_signal(command, &wait->left, wait->signal);
}

/*
 * A child that is forked between the listing and the signal misses it. It cannot be told from one
 * that a handler has started to save its work, so this holds only if there was no handler.
 */
static bool all_left_have_missed_it(const struct wait *wait)
{
	vec_foreach(process, &wait->left)
		if (u64map_get(&wait->unhandled_by, (uint64_t)process->pid))
			return false;
	return wait->unhandled_by.count;
}

static bool is_out_of_time(const struct session *session, const struct wait *wait)
{
	bool is_ignored = count_ignoring(&wait->left, wait->signal) == wait->left.count;
	uint64_t now = clock_now();

	if (wait->waited >= (is_ignored ? wait->patience_if_ignored : wait->patience))
		return true;
	if (wait->signal == SIGINT)
		return session->hurried_at || session->terminated_at;
	return (session->terminated_at && now >= session->terminated_at + HURRIED_PATIENCE) ||
	       (session->hurried_at &&
		now >= MAX(session->hurried_at, wait->began) + HURRIED_PATIENCE);
}

/* A process in the background may need the terminal in order to end, if only to reset its modes. */
static void serve_terminal(struct session *session)
{
	struct command *command = &session->command;

	if (command->tty.is_lent && command->got_interrupt && !session->hurried_at)
		session->hurried_at = clock_now();
	if (command->wants_terminal && tty_lend(&command->tty, command->group)) {
		command->got_interrupt = false;
		command_continue(command);
	}
}

/* Leaves those that have not ended in `wait->left`. */
static void await_processes(struct session *session, struct wait *wait)
{
	bool has_told = false;

	wait->began = clock_now();
	while (wait->left.count && !is_out_of_time(session, wait)) {
		uint64_t before = clock_now();

		if (!has_told && wait->waited >= SILENT_WAIT && !session->hurried_at &&
		    !session->terminated_at) {
			session_say(session, _("waiting for %s to end; Ctrl-C hurries it"),
				    label_first(&wait->left).text);
			has_told = true;
		}
		serve_terminal(session);
		session_wait_until(session, -1, before + LOOK_EVERY);
		list_receivers(&session->command, wait->signal, &wait->left);
		if (all_left_have_missed_it(wait))
			signal_those_left(&session->command, wait);
		/* The time for which Ctrl-Z has stopped the job does not count. */
		wait->waited += MIN(clock_now() - before, 5 * LOOK_EVERY);
	}
}

static void interrupt(struct session *session)
{
	struct command *command = &session->command;
	CLEANUP(free_wait)
	struct wait wait = { SIGINT, INTERRUPT_PATIENCE, IGNORED_INTERRUPT_PATIENCE };
	uint64_t known_at = session->stopped_at + SAME_INTERRUPTION;

	/* A second SIGINT could cut its saving short, so learn whether it has had the first. */
	while (command->keeper && !command->got_interrupt && clock_now() < known_at)
		session_wait_until(session, -1, known_at);
	list_receivers(command, SIGINT, &wait.left);
	if (!command->got_interrupt) {
		if (!any_catches(&wait.left, SIGINT))
			return;
		command_signal(&session->command, &wait.left, SIGINT);
	}
	await_processes(session, &wait);
}

/* Killing goes on until none is left, since they may fork meanwhile. */
static void kill_all(struct session *session, process_vec *processes)
{
	uint64_t deadline = clock_now() + KILL_PATIENCE;

	session_say(session, _("%s does not end, and gets SIGKILL"), label_first(processes).text);
	while (processes->count && clock_now() < deadline) {
		command_signal(&session->command, processes, SIGKILL);
		session_wait_until(session, -1, MIN(deadline, clock_now() + LOOK_EVERY));
		list_receivers(&session->command, SIGKILL, processes);
	}
}

static void terminate(struct session *session)
{
	CLEANUP(free_wait) struct wait wait = { SIGTERM, TERMINATE_PATIENCE, TERMINATE_PATIENCE };

	list_receivers(&session->command, SIGTERM, &wait.left);
	/* One that begins to ignore the signal only after it has come is acting on it. */
	bool is_ignored = count_ignoring(&wait.left, SIGTERM);

	if (is_ignored)
		wait.patience_if_ignored = IGNORED_TERMINATE_PATIENCE;
	signal_those_left(&session->command, &wait);
	await_processes(session, &wait);
	if (!wait.left.count)
		return;
	session->short_of_time |= session->interruptions > 0;
	/* If it is heattop that has to go, a process that may be saving its work is let finish. */
	if (!session->terminated_at || session->hurried_at || wait.waited >= wait.patience ||
	    (is_ignored && count_ignoring(&wait.left, SIGTERM) == wait.left.count))
		kill_all(session, &wait.left);
	if (wait.left.count)
		session_say(session, _("%s has not ended, and is left running"),
			    label_first(&wait.left).text);
}

void job_end(struct session *session)
{
	struct command *command = &session->command;

	if (!command->name)
		return;
	session_take_signals(session);
	session->is_ending_command = true;
	if (!session->command_ended_first) {
		if (session->was_interrupted && !session->hurried_at && !session->terminated_at)
			interrupt(session);
		terminate(session);
	}
	if (!session->command_ended_first || command->was_killed)
		tty_restore(&command->tty);
	session_flush(session, 0);
}
