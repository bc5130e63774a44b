#include "cli/session.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/ranges.h"
#include "cli/resolve_options.h"
#include "os/isolation.h"
#include "os/log_file.h"
#include "os/signals.h"
#include "ui/ui.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/signalfd.h>

#define RECORDING_PATIENCE (5 * SECOND)

/* These are chosen so that a stop signal ends heattop within 2 s, whichever of them runs out. */
#define OUTPUT_PATIENCE (900 * MILLISECOND)
#define SHORT_OUTPUT_PATIENCE (250 * MILLISECOND)

#define RESCUE_PATIENCE (400 * MILLISECOND)

static bool prepare_command(struct session *session, struct error *error)
{
	const struct options *options = session->options;
	struct scope *scope = &session->options->engine.sampling.scope;
	enum command_output output = options->output ? OUTPUT_AS_OURS : OUTPUT_TO_STDERR;

	if (!command_prepare(&session->command, options->command,
			     options->activity == ACTIVITY_SCREEN ? OUTPUT_KEPT : output, error))
		return false;
	/* With another target, as in "-a -- sleep 5", the command only sets the run's length. */
	if (scope->kind == SCOPE_DEFAULT && !scope->cgroup) {
		scope->kind = SCOPE_PROCESSES;
		scope->from_exec = true;
		vec_push(&scope->ids, session->command.pid);
	}
	return true;
}

static bool is_ignored(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static bool start_engine(struct session *session, struct error *error)
{
	struct sched_param realtime = { (int)session->options->priority };
	struct engine_status status;

	/* The command is forked already and so keeps its priority. The engine inherits this one. */
	if (realtime.sched_priority && sched_setscheduler(0, SCHED_FIFO, &realtime) != 0)
		return fail(
			error,
			_("cannot take real-time priority: %s; run heattop with sudo, or without -r"),
			strerror(errno));

	pthread_mutex_lock(&session->engine_lock);
	session->engine = engine_start(&session->options->engine, error);
	pthread_mutex_unlock(&session->engine_lock);
	if (!session->engine)
		return false;
	engine_status(session->engine, &status);
	options_fit_run(session->options, &status);
	return !status.is_stored || ranges_place_in_store(session->options, &status, error);
}

/* Runs on the watchdog's thread, and does what it can of the stuck main thread's last duties. */
static void rescue(void *context)
{
	struct session *session = context;
	const char *recording = session->options->engine.record;
	bool complete = !recording;
	CLEANUP(process_vec_free) process_vec processes = { 0 };

	log_warning("the main thread is stuck, so the watchdog ends the run");
	tty_take_back(&session->command.tty);
	ui_rescue_terminal();
	if (!session->command_ended_first)
		command_list_processes(&session->command, &processes);
	command_signal(&session->command, &processes, SIGTERM);
	if (recording && pthread_mutex_trylock(&session->engine_lock) == 0) {
		struct error error;

		complete = !session->engine ||
			   engine_finish_recording(session->engine, RESCUE_PATIENCE, &error);
	}
	if (!complete)
		log_error("the recording %s may end early", recording);
	log_file_close();
	exit_despite_children(complete ? EXIT_SUCCESS : EXIT_FAILURE);
}

static bool catch_signals(struct session *session, struct error *error)
{
	static const int stops[] = { SIGINT, SIGTERM, SIGHUP };

	/* Under nohup, a hang-up stays ignored. */
	session->stop_signals = signals_catch(stops, COUNT_OF(stops) - is_ignored(SIGHUP));
	session->child_signals = signals_catch(&(int){ SIGCHLD }, 1);
	if (session->stop_signals < 0 || session->child_signals < 0 ||
	    !writer_open(&session->writer))
		return fail(error, _("no file descriptor is left; raise the limit with ulimit -n"));
	session->watchdog = (struct watchdog){ session->stop_signals, rescue, session };
	if (!watchdog_start(&session->watchdog))
		log_warning("the watchdog cannot be started");
	return true;
}

bool session_open(struct session *session, struct options *options, struct error *error)
{
	*session = (struct session){ .options = options,
				     .stop_signals = -1,
				     .child_signals = -1,
				     .engine_lock = PTHREAD_MUTEX_INITIALIZER };
	if (options->command && !prepare_command(session, error))
		return false;
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* Opening a recording waits for its header, and meanwhile a signal must simply kill us. */
	if (options->engine.input && !start_engine(session, error))
		return false;
	return catch_signals(session, error) && (session->engine || start_engine(session, error)) &&
	       (!options->command || command_start(&session->command, error));
}

/* Returns the next of a signalfd's signals, or 0. */
static int next_signal(int fd)
{
	struct signalfd_siginfo signal;

	return read(fd, &signal, sizeof signal) > 0 ? (int)signal.ssi_signo : 0;
}

static bool take_stop_signal(struct session *session)
{
	int signal = next_signal(session->stop_signals);
	uint64_t now = clock_now();

	if (signal && signal != SIGINT && !session->terminated_at)
		session->terminated_at = now;
	if (!signal || (session->interruptions && now < session->stopped_at + SAME_INTERRUPTION))
		return false;
	log_info("told to stop by signal %d", signal);
	if (signal == SIGINT && !session->stopped_at && !session->is_ending_command)
		session->was_interrupted = true;
	else if (signal == SIGINT && !session->hurried_at)
		session->hurried_at = now;
	if (!session->stopped_at)
		session->stopped_at = now;
	session->interruptions++;
	watchdog_arm(&session->watchdog, true);
	return true;
}

static void poll_command(struct session *session)
{
	struct command *command = &session->command;
	bool was_stopped = command->stop_signal;

	next_signal(session->child_signals);
	command_poll(command);
	/* The screen says this itself. */
	if (!was_stopped && command_is_stopped(command) &&
	    session->options->activity != ACTIVITY_SCREEN)
		session_say(session,
			    _("%s has been stopped by a signal; kill -CONT %d continues it"),
			    command->name, command->pid);
}

bool session_take_signals(struct session *session)
{
	bool was_running = session->command.pid;

	poll_command(session);
	bool interrupted = take_stop_signal(session);

	/* Ctrl-C reaches the command too, which has then not ended by itself. */
	if (was_running && !session->command.pid && !session->interruptions &&
	    !session->is_ending_command)
		session->command_ended_first = true;
	if ((interrupted || session->command_ended_first) && session->engine)
		engine_stop(session->engine);
	return interrupted;
}

void session_begin_quitting(struct session *session, bool by_ctrl_c)
{
	if (!session->stopped_at)
		session->stopped_at = clock_now();
	session->was_interrupted |= by_ctrl_c;
	watchdog_arm(&session->watchdog, true);
}

void session_end_quitting(struct session *session)
{
	watchdog_arm(&session->watchdog, session->interruptions);
}

bool session_wait_until(struct session *session, int fd, uint64_t deadline)
{
	struct workers *pool = session->writer.pool;
	struct pollfd sources[] = {
		{ session->stop_signals, POLLIN },
		{ session->child_signals, POLLIN },
		{ pool ? workers_fd(pool) : -1, POLLIN },
		{ fd, POLLIN },
	};
	uint64_t collect_at = pool ? workers_next_check(pool) : FOREVER;

	if (session->stopped_at)
		deadline = MIN(deadline, clock_now() + WATCHDOG_BEAT);
	poll(sources, COUNT_OF(sources), clock_timeout(MIN(deadline, collect_at)));
	watchdog_beat(&session->watchdog);
	if (sources[2].revents || collect_at != FOREVER)
		workers_collect(pool);
	return (sources[0].revents || sources[1].revents) && session_take_signals(session);
}

bool session_wait(struct session *session)
{
	return session_wait_until(session, engine_fd(session->engine), FOREVER);
}

void session_restore_terminal(struct session *session)
{
	struct command *command = &session->command;

	if (command->name && (command->pid || command->was_killed))
		tty_restore(&command->tty);
}

static uint64_t output_deadline(const struct session *session)
{
	if (!session->stopped_at)
		return FOREVER;
	return MAX(session->stopped_at, writer_progress_at(&session->writer)) +
	       (session->short_of_time ? SHORT_OUTPUT_PATIENCE : OUTPUT_PATIENCE);
}

void session_flush(struct session *session, size_t backlog)
{
	struct writer *writer = &session->writer;

	while (writer->pending.count && (!backlog || writer->pending_bytes > backlog)) {
		uint64_t deadline = output_deadline(session);

		if (clock_now() < deadline) {
			session_wait_until(session, -1, deadline);
		} else {
			writer_give_up(writer);
			session->short_of_time = true;
		}
	}
}

void session_print_error(struct session *session, struct buffer *text)
{
	if (!session->writer.pool) {
		fputs(buffer_text(text), stderr);
		buffer_deinit(text);
	} else if (text->length) {
		writer_submit(&session->writer, (struct destination){ .fd = STDERR_FILENO }, text);
		session_flush(session, 0);
	}
}

void session_say(struct session *session, const char *format, ...)
{
	struct buffer line = { 0 };
	char message[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	if (!log_file_is_stderr())
		log_info("%s", message);
	if (!session->writer.pool)
		return;
	buffer_add(&line, "heattop: ");
	text_clean(&line, message);
	buffer_add(&line, "\n");
	writer_submit(&session->writer, (struct destination){ .fd = STDERR_FILENO }, &line);
}

/* Until a signal comes, a slow disk is waited for as long as it makes progress. */
static void await_recording(struct session *session)
{
	uint64_t least_unwritten = UINT64_MAX, deadline = FOREVER;
	struct engine_status status;

	engine_stop(session->engine);
	while (!session->stopped_at && clock_now() < deadline) {
		engine_status(session->engine, &status);
		if (!status.is_recording)
			return;
		if (status.unwritten < least_unwritten) {
			least_unwritten = status.unwritten;
			deadline = clock_now() + RECORDING_PATIENCE;
		}
		session_wait_until(session, engine_fd(session->engine),
				   clock_now() + WATCHDOG_BEAT);
	}
}

bool session_finish_recording(struct session *session, struct error *error)
{
	if (session->options->engine.record)
		await_recording(session);
	pthread_mutex_lock(&session->engine_lock);
	watchdog_beat(&session->watchdog);
	bool complete =
		engine_finish_recording(session->engine, session->stopped_at ? SECOND : 0, error);

	watchdog_beat(&session->watchdog);
	pthread_mutex_unlock(&session->engine_lock);
	session->short_of_time |= !complete;
	return complete;
}

void session_print_kept_output(struct session *session)
{
	auto_buffer struct buffer text = { 0 };

	while (session->writer.pool && !session->writer.problem &&
	       command_read_output(&session->command, &text)) {
		writer_submit(&session->writer, (struct destination){ .fd = STDOUT_FILENO }, &text);
		session_flush(session, 0);
	}
}

void session_end_engine(struct session *session)
{
	pthread_mutex_lock(&session->engine_lock);
	if (session->engine)
		engine_destroy(session->engine);
	session->engine = NULL;
	pthread_mutex_unlock(&session->engine_lock);
}

void session_close(struct session *session)
{
	writer_close(&session->writer);
	watchdog_stop(&session->watchdog);
	command_close(&session->command);
	close_fd(&session->stop_signals);
	close_fd(&session->child_signals);
}
