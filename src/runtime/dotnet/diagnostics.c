#include "runtime/dotnet/diagnostics.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/i18n.h"
#include "base/text.h"
#include "os/file.h"
#include "os/path_walk.h"
#include "runtime/attach.h"

#include <errno.h>

#define PATIENCE (10 * SECOND) /* it answers once it has listed all of its methods */
#define MAGIC "DOTNET_IPC_V1"
#define UNKNOWN_COMMAND 0x80131385U

enum {
	PROCESS_COMMANDS = 4,
	ENABLE_PERF_MAP = 5,
	MAP_ONLY = 3, /* and no jitdump file */

	REPLIES = 0xff,
	REPLY_OK = 0,

	MOST_SOCKETS_TRIED = 64,
};

/* A request with one number, or a reply with its HRESULT. */
struct message {
	char magic[sizeof MAGIC];
	uint16_t size;
	uint8_t command_set, command;
	uint16_t reserved;
	uint32_t value;
};

_Static_assert(sizeof(struct message) == 24, "a message has no padding");

/* The runtime reads each of its settings under two prefixes. */
static char *setting(const struct host *host, pid_t pid, const char *name)
{
	auto_free char *present = xasprintf("DOTNET_%s", name);
	auto_free char *former = xasprintf("COMPlus_%s", name);
	char *value = procfs_variable(host, pid, present);

	return value ? value : procfs_variable(host, pid, former);
}

char *dotnet_map_directory(const struct host *host, pid_t pid)
{
	return setting(host, pid, "PerfMapJitDumpPath");
}

/*
 * The socket's name ends with the process's start time, as its own /proc gave it. A container may
 * count that differently, so the other sockets with its pid are tried next.
 */
static int connect_to(const struct attach_target *target, const struct host *host)
{
	uint64_t tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	auto_free char *prefix = xasprintf("dotnet-diagnostic-%d-", target->status.inner_pid);
	auto_free char *expected =
		xasprintf("%s%llu-socket", prefix,
			  (unsigned long long)(procfs_start_time(host, target->status.pid) / tick));
	CLEANUP(string_vec_free) string_vec names = { 0 };
	int fd = attach_connect(target, expected), problem = errno, tried = 0;

	if (fd < 0)
		file_list(&names, "/proc/self/fd/%d", target->directory);
	vec_foreach(name, &names)
		if (fd < 0 && text_after(*name, prefix) && tried++ < MOST_SOCKETS_TRIED)
			fd = attach_connect(target, *name);
	errno = problem;
	return fd;
}

static bool explain_no_socket(const struct host *host, pid_t pid, const char *directory,
			      int problem, struct error *error)
{
	static const char *const switches[] = { "EnableDiagnostics", "EnableDiagnostics_IPC" };

	for (size_t i = 0; i < COUNT_OF(switches); i++) {
		auto_free char *value = setting(host, pid, switches[i]);

		if (value && text_equal(value, "0"))
			return fail(
				error,
				_("it was started with DOTNET_%s=0; start it without that, or with DOTNET_PerfMapEnabled=3"),
				switches[i]);
	}
	if (problem == EEXIST)
		return fail(error, _("its diagnostics socket in %s belongs to another process"),
			    directory);
	if (problem != ENOENT)
		return fail(error, _("its socket cannot be used (%s)"), strerror(problem));
	return fail(
		error,
		_("it has no diagnostics socket in %s, which was removed, could not be created or is switched off; start it with DOTNET_PerfMapEnabled=3"),
		directory);
}

bool dotnet_judge_reply(const void *reply, size_t size, struct error *error)
{
	struct cursor in = cursor_over(reply, size);
	struct message message;

	cursor_copy(&in, &message, sizeof message);
	if (memcmp(message.magic, MAGIC, sizeof MAGIC) != 0 || message.command_set != REPLIES)
		return fail(error, _("it hung up without a valid answer"));
	if (message.value == UNKNOWN_COMMAND)
		return fail(
			error,
			_("asking for them needs .NET 8 or later; start it with DOTNET_PerfMapEnabled=1"));
	if (message.command != REPLY_OK || message.value)
		return fail(error, _("it answered with error 0x%08x"), message.value);
	return true;
}

/* The runtime reports success even if it could not open the file. */
static bool check_map(const struct attach_target *target, const struct host *host,
		      struct error *error)
{
	auto_free char *directory = dotnet_map_directory(host, target->status.pid);
	auto_free char *path = xasprintf("%s/perf-%d.map", directory ? directory : "/tmp",
					 target->status.inner_pid);
	auto_close int root = procfs_open_root(host, target->status.pid);
	auto_close int map = root >= 0 ? resolve_in(root, path) : -1;

	return map >= 0 ||
	       fail(error,
		    _("it cannot create %s, or that was removed; start it with a writable directory in DOTNET_PerfMapJitDumpPath"),
		    path);
}

bool dotnet_enable_map(const struct host *host, pid_t pid, const atomic_bool *cancelled,
		       struct error *error)
{
	static const struct message request = { MAGIC, sizeof request, PROCESS_COMMANDS,
						ENABLE_PERF_MAP, .value = MAP_ONLY };
	auto_free char *chosen = procfs_variable(host, pid, "TMPDIR");
	const char *directory = chosen && *chosen ? chosen : "/tmp";
	CLEANUP(attach_end) struct attach_target target;
	struct attach_reply reply;

	if (!attach_begin(&target, host, pid, directory, cancelled, error))
		return false;
	auto_close int fd = connect_to(&target, host);

	if (fd < 0)
		return explain_no_socket(host, pid, directory, errno, error);
	attach_exchange(&target, fd, &request, sizeof request, PATIENCE, &reply);
	if (reply.is_late && reply.size < sizeof request)
		return fail(error, _("it did not answer in time"));
	return dotnet_judge_reply(reply.bytes, reply.size, error) &&
	       check_map(&target, host, error);
}
