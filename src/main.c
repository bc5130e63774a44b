/* Parses the options, and then prints information or runs a session. See cli/options.h. */
#include "base/i18n.h"
#include "base/text.h"
#include "cli/config.h"
#include "cli/daemon.h"
#include "cli/diagnostics.h"
#include "cli/help.h"
#include "cli/job_control.h"
#include "cli/parse_options.h"
#include "cli/reporting.h"
#include "cli/resolve_options.h"
#include "os/isolation.h"
#include "os/log_file.h"
#include "os/workers.h"
#include "push/endpoint.h"
#include "report/output.h"
#include "ui/ui.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/utsname.h>

enum {
	EXIT_USAGE = 2
};

/* If stdin, stdout or stderr were closed, the first files that we open would take their place. */
static void fill_standard_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			exit(EXIT_FAILURE);
}

/* LC_NUMERIC is left alone: numbers are read and written the same everywhere. */
static void set_language(void)
{
	const char *catalogues = secure_getenv("HEATTOP_LOCALEDIR");

	setlocale(LC_CTYPE, "");
	setlocale(LC_MESSAGES, "");
	bindtextdomain(PACKAGE, catalogues ? catalogues : LOCALEDIR);
	textdomain(PACKAGE);
}

/* Prints the error, through the session if there is one, and returns the exit status for it. */
static int report_error(struct session *session, const struct error *error)
{
	auto_buffer struct buffer line = { 0 };

	if (!log_file_is_stderr())
		log_error("%s", error->message);
	buffer_add(&line, "heattop: ");
	text_clean(&line, error->message);
	buffer_add(&line, "\n");
	if (session)
		session_print_error(session, &line);
	else
		fputs(line.bytes, stderr);
	return error->usage ? EXIT_USAGE : EXIT_FAILURE;
}

static int print_information(const struct options *options)
{
	auto_buffer struct buffer text = { 0 };
	struct error error;
	int status = EXIT_SUCCESS;

	if (options->activity == ACTIVITY_HELP)
		help_write(&text);
	else if (options->activity == ACTIVITY_VERSION)
		diagnose_build(&text);
	else if (options->activity == ACTIVITY_CHECK)
		status = diagnose_limits(options->engine.host, &text) ? EXIT_SUCCESS : EXIT_FAILURE;
	else if (!diagnose_events(options->engine.host, &text, &error))
		return report_error(NULL, &error);
	int problem = output_to_descriptor(STDOUT_FILENO, &(struct document){ text });

	if (!problem || problem == EPIPE)
		return status;
	output_fail(NULL, problem, &error);
	return report_error(NULL, &error);
}

static bool take_signals(void *session)
{
	return session_take_signals(session);
}

static void begin_quitting(void *session, bool by_ctrl_c)
{
	session_begin_quitting(session, by_ctrl_c);
}

static enum command_state command_state(void *context)
{
	const struct command *command = &((struct session *)context)->command;

	if (!command->pid)
		return COMMAND_ABSENT;
	if (command->wants_terminal)
		return COMMAND_WANTS_TERMINAL;
	return command_is_stopped(command) ? COMMAND_STOPPED : COMMAND_RUNNING;
}

static void suspend_command(void *context, bool suspended)
{
	struct command *command = &((struct session *)context)->command;

	if (suspended)
		command_suspend(command);
	else
		command_continue(command);
}

static bool lend_terminal(void *session, const struct termios *screens_modes)
{
	return job_lend_terminal(session, screens_modes);
}

static bool show_screen(struct session *session, struct error *error)
{
	struct options *options = session->options;
	struct ui_settings settings = {
		.scope = &options->engine.sampling.scope,
		.query = options->query,
		.window = options->window,
		.tick = options->engine.history.tick,
		.columns = options->columns,
		.no_source = options->no_source,
		.duration = options->engine.duration,
		.signals = { session->stop_signals, session->child_signals },
		.take_signals = take_signals,
		.begin_quitting = begin_quitting,
		.command_state = command_state,
		.suspend_command = suspend_command,
		.lend_terminal = lend_terminal,
		.context = session,
	};
	struct engine_status status;
	auto_buffer struct buffer warnings = { 0 };
	bool shown = ui_run(session->engine, &settings, &warnings, error);

	session_end_quitting(session);
	session_print_error(session, &warnings);
	if (!shown)
		return false;
	engine_status(session->engine, &status);
	/* A timed run ends with a report, so that its result does not vanish with the screen. */
	return !settings.duration || status.now < settings.duration ||
	       reporting_run(session, error);
}

static bool run_activity(struct session *session, struct daemon *daemon, struct error *error)
{
	switch (session->options->activity) {
	case ACTIVITY_SCREEN:
		return show_screen(session, error);
	case ACTIVITY_DAEMON:
		return daemon_run(daemon, session, error);
	default:
		return reporting_run(session, error);
	}
}

static int profile(struct options *options)
{
	CLEANUP(daemon_close) struct daemon daemon = { 0 };
	struct session session;
	struct error error;

	if (options->activity == ACTIVITY_DAEMON ? !daemon_open(&daemon, options, &error)
						 : !reporting_check(options, &error))
		return report_error(NULL, &error);
	bool done = session_open(&session, options, &error) &&
		    run_activity(&session, &daemon, &error) &&
		    session_finish_recording(&session, &error);

	session_end_engine(&session);
	job_end(&session);
	session_print_kept_output(&session);
	int status = session.command_ended_first ? session.command.status : EXIT_SUCCESS;

	if (!done)
		status = report_error(&session, &error);
	session_close(&session);
	return status;
}

static bool start_log(const struct options *options, char **arguments, struct error *error)
{
	auto_buffer struct buffer line = { 0 };
	struct utsname system = { 0 };

	if (!options->log && options->activity != ACTIVITY_DAEMON)
		return true;
	if (!log_file_open(options->log, options->log_level, error))
		return false;
	uname(&system);
	log_info(PACKAGE_STRING " on Linux %s %s, as user %u", system.release, system.machine,
		 geteuid());
	/* A command's own arguments may hold secrets. */
	for (char **word = arguments; *word && (!options->command || word <= options->command);
	     word++) {
		buffer_add(&line, " ");
		endpoint_hide_secrets(&line, *word);
	}
	log_info("started as:%s", buffer_text(&line));
	return true;
}

int main(int count, char **arguments)
{
	CLEANUP(options_deinit) struct options options;
	struct error error;

	tune_allocator();
	fill_standard_descriptors();
	set_language();
	auto_free char *config = config_path();

	if (!options_parse(&options, &real_host, config, count, arguments, &error) ||
	    !options_resolve(&options, ui_can_run(), &error))
		return report_error(NULL, &error);
	int status = !start_log(&options, arguments, &error) ? report_error(NULL, &error)
		     : activity_is_a_run(options.activity)   ? profile(&options)
							     : print_information(&options);

	log_info("exiting with status %d", status);
	log_file_close();
	if (workers_were_abandoned())
		exit_despite_children(status);
	return status;
}
