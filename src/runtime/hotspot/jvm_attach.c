#include "runtime/hotspot/jvm_attach.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/text.h"
#include "os/file.h"
#include "runtime/attach.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

#define PATIENCE (5 * SECOND)

static int connect_to(const struct attach_target *jvm)
{
	char name[32];

	snprintf(name, sizeof name, ".java_pid%d", jvm->status.inner_pid);
	return attach_connect(jvm, name);
}

/* Of several such options, the last one counts. */
static bool disables_attaching(const struct host *host, pid_t pid)
{
	auto_fclose FILE *arguments = file_open("%s/%d/cmdline", host->proc, pid);
	auto_free char *argument = NULL;
	size_t capacity = 0;
	bool disables = false;

	while (arguments && getdelim(&argument, &capacity, '\0', arguments) > 0)
		if (text_after(argument, "-XX:") &&
		    text_ends_with(argument, "DisableAttachMechanism"))
			disables = strchr(argument, '+');
	return disables;
}

static bool explain_no_listener(const struct attach_target *jvm, int problem, struct error *error)
{
	if (problem == EEXIST)
		return fail(error, _("its /tmp/.java_pid%d belongs to another process"),
			    jvm->status.inner_pid);
	if (problem != ENOENT)
		return fail(error, _("its socket cannot be used (%s)"), strerror(problem));
	return fail(
		error,
		_("it does not start listening; it cannot make a socket in its /tmp, or attaching is disabled"));
}

static bool signal_and_connect(const struct attach_target *jvm, int *fd, struct error *error)
{
	uint64_t deadline = clock_now() + PATIENCE;

	if (kill(jvm->status.pid, SIGQUIT) != 0)
		return fail(error, _("it may not be sent a signal (%s)"), strerror(errno));
	while ((*fd = connect_to(jvm)) < 0) {
		int problem = errno;

		if (*jvm->cancelled || clock_now() > deadline)
			return explain_no_listener(jvm, problem, error);
		poll(NULL, 0, 10);
	}
	return true;
}

/* A JVM that gets SIGQUIT starts listening if it finds this file, and else prints its threads. */
static bool start_listener(const struct attach_target *jvm, int *fd, struct error *error)
{
	auto_free char *name = xasprintf(".attach_pid%d", jvm->status.inner_pid);

	if (!(jvm->status.caught_signals & UINT64_C(1) << (SIGQUIT - 1)))
		return fail(
			error,
			_("it does not handle SIGQUIT, which would end it; start it without -Xrs"));
	if (!attach_create_file(jvm, name))
		return fail(error, _("%s cannot be created in its /tmp (%s)"), name,
			    strerror(errno));
	bool listens = signal_and_connect(jvm, fd, error);

	unlinkat(jvm->directory, name, 0);
	return listens;
}

/* A reply is a line with a status, and then the command's output. */
static bool judge_reply(const struct attach_reply *reply, struct error *error)
{
	const char *output = reply->bytes + strcspn(reply->bytes, "\n");

	if (strstr(output, "Unknown diagnostic command"))
		return fail(error, _("it lacks Compiler.perfmap, which needs Java 17 or later"));
	if (text_after(reply->bytes, "0\n"))
		return true;
	if (reply->is_late)
		return fail(error, _("it did not answer in time"));
	if (!reply->size)
		return fail(error, _("it hung up, as it does on any user but its own"));
	output = output[0] && output[1] ? output + 1 : reply->bytes;
	return fail(error, _("it answered '%.*s'"), (int)strcspn(output, "\n"), output);
}

bool jvm_write_map(const struct host *host, pid_t pid, const atomic_bool *cancelled,
		   struct error *error)
{
	/* The protocol's version, the operation, and always three arguments. */
	static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
	CLEANUP(attach_end) struct attach_target jvm;
	struct attach_reply reply;

	if (!attach_begin(&jvm, host, pid, "/tmp", cancelled, error))
		return false;
	auto_close int fd = connect_to(&jvm);

	if (fd < 0 && disables_attaching(host, pid))
		return fail(error, _("it was started with -XX:+DisableAttachMechanism"));
	if (fd < 0 && !start_listener(&jvm, &fd, error))
		return false;
	attach_exchange(&jvm, fd, request, sizeof request, PATIENCE, &reply);
	return judge_reply(&reply, error);
}
