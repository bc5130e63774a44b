#include "cli/session.h"

#include "base/i18n.h"
#include "os/signals.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/signalfd.h>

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

	/* The command has been forked, and the threads have yet to inherit it. */
	if (realtime.sched_priority && sched_setscheduler(0, SCHED_FIFO, &realtime) != 0)
		return fail(
			error,
			_("cannot take real-time priority: %s; run heattop with sudo, or without -r"),
			strerror(errno));

	session->engine = engine_start(&session->options->engine, error);
	if (!session->engine)
		return false;
	engine_status(session->engine, &status);
	options_fit_run(session->options, &status);
	return true;
}

bool session_finish_recording(struct session *session, struct error *error)
{
	return engine_finish_recording(session->engine, session->interrupted ? SECOND : 5 * SECOND,
				       error);
}

bool session_open(struct session *session, struct options *options, struct error *error)
{
	static const int stops[] = { SIGINT, SIGTERM, SIGHUP };

	*session = (struct session){ .options = options, .stop_signals = -1, .child_signals = -1 };
	if (options->command && !prepare_command(session, error))
		return false;
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* While a pipe has yet to give its header, a signal must simply end us. */
	if (options->engine.input && !start_engine(session, error))
		return false;
	/* Under nohup, a hang-up stays ignored. */
	session->stop_signals = signals_catch(stops, COUNT_OF(stops) - is_ignored(SIGHUP));
	session->child_signals = signals_catch(&(int){ SIGCHLD }, 1);
	if (session->stop_signals < 0 || session->child_signals < 0)
		return fail(error, _("no file descriptor is left; raise the limit with ulimit -n"));
	return (session->engine || start_engine(session, error)) &&
	       (!options->command || command_start(&session->command, error));
}

int session_close(struct session *session)
{
	if (!session->interrupted)
		command_poll(&session->command);
	if (session->engine)
		engine_destroy(session->engine);
	command_finish(&session->command);
	close_fd(&session->stop_signals);
	close_fd(&session->child_signals);
	return session->command.status;
}

static bool drain(int fd)
{
	struct signalfd_siginfo signals[4];

	return read(fd, signals, sizeof signals) > 0;
}

bool session_attend(struct session *session)
{
	/* Ctrl-C reaches the command too, which has then not ended by itself. */
	bool told_to_stop = drain(session->stop_signals);

	session->interrupted |= told_to_stop;
	if (told_to_stop || (drain(session->child_signals) && !session->interrupted &&
			     command_poll(&session->command)))
		engine_stop(session->engine);
	return told_to_stop;
}

bool session_wait(struct session *session)
{
	struct pollfd sources[] = {
		{ engine_fd(session->engine), POLLIN },
		{ session->stop_signals, POLLIN },
		{ session->child_signals, POLLIN },
	};

	poll(sources, COUNT_OF(sources), -1);
	return session_attend(session);
}
