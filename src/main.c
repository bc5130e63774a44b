#include "base/i18n.h"
#include "base/text.h"
#include "cli/diagnostics.h"
#include "cli/given.h"
#include "cli/help.h"
#include "cli/reporting.h"
#include "os/isolation.h"
#include "os/log_file.h"
#include "os/workers.h"
#include "report/output.h"
#include "ui/ui.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/utsname.h>

enum {
	EXIT_USAGE = 2
};

/* Or the first files that we open would be taken for them. */
static void fill_standard_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			exit(EXIT_FAILURE);
}

/* Not LC_NUMERIC: numbers are read and written the same everywhere. */
static void set_language(void)
{
	const char *catalogues = secure_getenv("HEATTOP_LOCALEDIR");

	setlocale(LC_CTYPE, "");
	setlocale(LC_MESSAGES, "");
	bindtextdomain(PACKAGE, catalogues ? catalogues : LOCALEDIR);
	textdomain(PACKAGE);
}

static int complain(const struct error *error)
{
	auto_buffer struct buffer message = { 0 };

	log_error("%s", error->message);
	text_clean(&message, error->message);
	fprintf(stderr, "heattop: %s\n", buffer_text(&message));
	return error->usage ? EXIT_USAGE : EXIT_FAILURE;
}

static int inform(const struct options *options)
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
		return complain(&error);
	int problem = output_to_descriptor(STDOUT_FILENO, &text, -1);

	if (!problem || problem == EPIPE)
		return status;
	error_set(&error, false, _("cannot write the report: %s"), strerror(problem));
	return complain(&error);
}

static bool attend(void *session)
{
	return session_attend(session);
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
		.attend = attend,
		.context = session,
	};
	struct engine_status status;

	if (!ui_run(session->engine, &settings, error))
		return false;
	engine_status(session->engine, &status);
	/* What was timed is not lost with the screen. */
	return !settings.duration || status.now < settings.duration ||
	       reporting_run(session, error);
}

static int profile(struct options *options)
{
	struct session session;
	struct error error;

	if (!reporting_check(options, &error))
		return complain(&error);
	bool done = session_open(&session, options, &error) &&
		    (options->activity == ACTIVITY_SCREEN ? show_screen(&session, &error)
							  : reporting_run(&session, &error)) &&
		    session_finish_recording(&session, &error);
	int status = session_close(&session);

	return done ? status : complain(&error);
}

static bool start_log(const struct options *options, char **arguments, struct error *error)
{
	auto_buffer struct buffer line = { 0 };
	struct utsname system = { 0 };

	if (!options->log || !log_file_open(options->log, options->log_level, error))
		return !options->log;
	uname(&system);
	log_info(PACKAGE_STRING " on Linux %s %s, as user %u", system.release, system.machine,
		 geteuid());
	/* A command's own arguments may hold secrets. */
	for (char **word = arguments; *word && (!options->command || word <= options->command);
	     word++)
		buffer_printf(&line, " %s", *word);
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
		return complain(&error);
	int status = !start_log(&options, arguments, &error) ? complain(&error)
		     : activity_is_a_run(options.activity)   ? profile(&options)
							     : inform(&options);

	log_info("exiting with status %d", status);
	log_file_close();
	if (workers_were_abandoned())
		exit_despite_children(status);
	return status;
}
