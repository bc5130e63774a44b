/* The scratch directory, and the processes and strings that last as long as one test. */
#include "tests/support/support.h"

#include "os/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <regex.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define PATIENCE (30 * SECOND)

#define FORMAT_ARGUMENTS(text, pattern)                   \
	do {                                              \
		va_list arguments;                        \
		va_start(arguments, pattern);             \
		(text) = format_list(pattern, arguments); \
		va_end(arguments);                        \
	} while (0)

static struct {
	char path[PATH_MAX];
	string_vec strings;
	int_vec groups;
	unsigned short random_state[3];
} test;

int scratch_enter(void **state)
{
	strcpy(test.path, "/tmp/heattop-test-XXXXXX");
	memcpy(test.random_state, "seeded", sizeof test.random_state);
	setenv("DEBUGINFOD_URLS", "", 1);
	setenv("LC_ALL", "C.UTF-8", 1);
	unsetenv("LANGUAGE");
	unsetenv("INSIDE");
	setenv("XDG_CONFIG_HOME", "/nonexistent", 1);
	umask(022);
	return mkdtemp(test.path) && chmod(test.path, 0755) == 0 && chdir(test.path) == 0 ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

int scratch_leave(void **state)
{
	/* One may be unable to exit until another has. */
	vec_foreach(group, &test.groups)
		kill(-*group, SIGKILL);
	vec_foreach(group, &test.groups) {
		waitpid(*group, NULL, 0);
		unlink(format("/tmp/perf-%d.map", *group));
		unlink(format("/tmp/.java_pid%d", *group));
	}
	vec_free(&test.groups);
	string_vec_free(&test.strings);
	nftw(test.path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	return chdir("/");
}

const char *source_path(const char *name)
{
	return format("%s/../../%s", getenv("PROGRAMS"), name);
}

const char *scratch_path(void)
{
	return test.path;
}

const char *keep(char *text)
{
	vec_push(&test.strings, text ? text : xstrdup(""));
	return vec_last(&test.strings);
}

static const char *format_list(const char *pattern, va_list arguments)
{
	char *text;

	return keep(vasprintf(&text, pattern, arguments) < 0 ? NULL : text);
}

const char *format(const char *pattern, ...)
{
	const char *text;

	FORMAT_ARGUMENTS(text, pattern);
	return text;
}

void give_up(const char *pattern, ...)
{
	const char *message;

	FORMAT_ARGUMENTS(message, pattern);
	fprintf(stderr, "%.8000s\n", message);
	_fail(__FILE__, __LINE__);
	abort();
}

void check_between(const char *what, double value, double low, double high, int line)
{
	const double rounding = 1e-9; /* a sum of shares can be a little over 100 */

	if (!(value >= low - rounding && value <= high + rounding))
		give_up("line %d: %s is %g, not from %g to %g", line, what, value, low, high);
}

bool matches(const char *text, const char *pattern)
{
	regex_t compiled;

	assert_int_equal(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB | REG_NEWLINE), 0);
	bool found = regexec(&compiled, text, 0, NULL, 0) == 0;

	regfree(&compiled);
	return found;
}

/* A long text is cut when it is shown. The result is empty if the match spans lines. */
static const char *first_matching_line(const char *text, const char *pattern)
{
	auto_free char *copy = xstrdup(text);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
		if (matches(line, pattern))
			return format("%s\n...\n", line);
	return "";
}

void check_match(const char *text, const char *pattern, bool wanted, int line)
{
	if (matches(text, pattern) == wanted)
		return;
	if (wanted)
		give_up("line %d: /%s/ is missing in:\n%s", line, pattern, text);
	give_up("line %d: /%s/ is present in:\n%s%s", line, pattern,
		first_matching_line(text, pattern), text);
}

/* Its process group exists on return, so the end of a test cannot miss it. */
static pid_t spawn(const char *command, int out, int err)
{
	char *arguments[] = { (char *)"bash", (char *)"-c", (char *)command, NULL };
	CLEANUP(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t files;
	CLEANUP(posix_spawnattr_destroy) posix_spawnattr_t attributes;
	sigset_t reset;
	pid_t pid;

	sigemptyset(&reset);
	sigaddset(&reset, SIGINT);
	sigaddset(&reset, SIGQUIT);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
	posix_spawnattr_setsigdefault(&attributes, &reset);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&files, err, STDERR_FILENO);
	assert_int_equal(posix_spawnp(&pid, "bash", &files, &attributes, arguments, environ), 0);
	return pid;
}

int await_exit(pid_t pid)
{
	int status = 0;

	waitpid(pid, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int await_exit_within(pid_t pid, uint64_t limit)
{
	uint64_t deadline = clock_now() + limit;
	siginfo_t ended = { 0 };

	while (waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       !ended.si_pid) {
		if (clock_now() > deadline)
			give_up("process %d has not ended after %.0f s", pid, to_seconds(limit));
		poll(NULL, 0, 10);
	}
	return await_exit(pid);
}

static const char *contents(FILE *file)
{
	size_t size = (size_t)lseek(fileno(file), 0, SEEK_END);
	char *text = xcalloc(size + 1, 1);

	file_read_at(fileno(file), text, size, 0);
	return keep(text);
}

struct outcome attempt(const char *pattern, ...)
{
	auto_fclose FILE *out = tmpfile(), *err = tmpfile();
	const char *command;

	FORMAT_ARGUMENTS(command, pattern);
	fcntl(fileno(out), F_SETFD, FD_CLOEXEC);
	fcntl(fileno(err), F_SETFD, FD_CLOEXEC);
	int status = await_exit(spawn(command, fileno(out), fileno(err)));

	return (struct outcome){ status, contents(out), contents(err) };
}

const char *shell(const char *pattern, ...)
{
	const char *command;

	FORMAT_ARGUMENTS(command, pattern);
	struct outcome outcome = attempt("%s", command);

	if (outcome.status)
		give_up("%s\nexited with %d: %s", command, outcome.status, outcome.err);
	return outcome.out;
}

bool has_program(const char *name)
{
	return attempt("command -v %s", name).status == 0;
}

const char *system_library(const char *name)
{
	return shell("realpath $(gcc -print-file-name=%s) | tr -d '\\n'", name);
}

void build(const char *source, const char *name, const char *flags)
{
	shell("gcc -O2 -pthread -D_GNU_SOURCE \"$PROGRAMS/%s.c\" -o '%s' %s", source, name, flags);
}

pid_t launch(const char *pattern, ...)
{
	const char *command;

	FORMAT_ARGUMENTS(command, pattern);
	vec_push(&test.groups, spawn(format("exec %s", command), STDOUT_FILENO, STDERR_FILENO));
	return vec_last(&test.groups);
}

pid_t start(const char *pattern, ...)
{
	const char *command, *output = format("%s/output-%zu", test.path, test.groups.count);

	FORMAT_ARGUMENTS(command, pattern);
	pid_t pid = launch("%s >%s", command, output);

	await("grep -qs '^ready' %s", output);
	return pid;
}

/* pgrep would read each command line, which waits for that process's mmap lock. */
pid_t child_of(pid_t pid)
{
	const char *child =
		shell("grep -lsx 'PPid:.%d' /proc/[0-9]*/status | cut -d / -f 3 | grep .", pid);

	return (pid_t)strtol(child, NULL, 10);
}

void make_pid_namespace(void)
{
	pid_t maker = start("unshare -pf --mount-proc sh -c 'echo ready; sleep 600; exit'");

	setenv("INSIDE", format("nsenter -t %d -p -m -w", child_of(maker)), 1);
}

void await(const char *pattern, ...)
{
	uint64_t deadline = clock_now() + PATIENCE;
	const char *command;

	FORMAT_ARGUMENTS(command, pattern);
	while (attempt("%s", command).status) {
		if (clock_now() > deadline)
			give_up("never succeeded: %s", command);
		poll(NULL, 0, 10);
	}
}

void append_file(const char *path, const void *bytes, size_t size)
{
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);

	assert_int_equal(write(fd, bytes, size), size);
}

void write_file(const char *path, const char *text)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		mkdir(format("%.*s", (int)(slash - path), path), 0755);
	unlink(path);
	append_file(path, text, strlen(text));
}

uint64_t draw(uint64_t limit)
{
	uint64_t high = (uint32_t)jrand48(test.random_state);

	return (high << 32 | (uint32_t)jrand48(test.random_state)) % limit;
}
