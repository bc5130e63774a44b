#include "cli/program.h"

#include "base/i18n.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/lookalikes.h"
#include "os/file.h"
#include "os/safe_open.h"

#include <elf.h>
#include <errno.h>
#include <paths.h>
#include <sys/stat.h>

#define HAS_CRLF \
	N_("it has CRLF line ends, so its #! line ends in a carriage return; convert it with dos2unix")
#define HAS_MARK N_("a byte order mark hides its #! line; save it as UTF-8 without the mark")

static bool is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Prefers a file that may be run to one that only exists. */
static char *search_path(const char *name)
{
	auto_free char *directories = xstrdup(getenv("PATH") ? getenv("PATH") : _PATH_DEFPATH);
	char *existing = NULL;

	for (char *rest = directories, *directory; *name && (directory = strsep(&rest, ":"));) {
		auto_free char *path = xasprintf("%s/%s", *directory ? directory : ".", name);

		if (access(path, F_OK) != 0 || is_directory(path))
			continue;
		if (access(path, X_OK) == 0) {
			free(existing);
			return xstrdup(path);
		}
		if (!existing)
			existing = xstrdup(path);
	}
	return existing;
}

void program_find(struct program *program, const char *name)
{
	*program = (struct program){ name };
	if (!strchr(name, '/'))
		program->path = search_path(name);
	else if (access(name, F_OK) == 0)
		program->path = xstrdup(name);
	auto_close int fd = program->path ? open_regular(program->path) : -1;
	size_t size = fd < 0 ? 0 : file_read_at(fd, program->head, sizeof program->head - 1, 0);
	size_t first_line = strcspn(program->head, "\n");

	program->is_binary = first_line < size && !program->head[first_line];
}

void program_deinit(struct program *program)
{
	free(program->path);
}

static bool refuse(const struct program *program, const char *cause, struct error *error)
{
	return fail(error, _("cannot run %s: %s"), program->name, cause);
}

static void warn(const struct program *program, const char *cause)
{
	auto_buffer struct buffer name = { 0 };

	text_clean(&name, program->name);
	dprintf(STDERR_FILENO, "heattop: %s: %s\n", buffer_text(&name), cause);
}

/* Splits the #! line, if there is one, into the interpreter and its arguments. */
static void read_interpreter(const struct program *program, string_vec *words)
{
	const char *line = text_after(program->head + text_mark_length(program->head), "#!");
	auto_free char *copy = line ? xstrndup(line, strcspn(line, "\r\n")) : NULL;

	if (copy)
		split_list(copy, " \t", words);
}

/* Finds the faults of a script that errno would explain badly, or not at all. */
static bool check_script(const struct program *program, const string_vec *interpreter,
			 struct error *error)
{
	if (!interpreter->count)
		return true;
	bool is_by_env = text_equal(text_base_name(interpreter->items[0]), "env");

	if (text_mark_length(program->head)) {
		/* A file that has no #! line is run by sh, which may well suit it. */
		if (!text_ends_with(interpreter->items[is_by_env ? interpreter->count - 1 : 0],
				    "sh"))
			return refuse(program, _(HAS_MARK), error);
		warn(program, _(HAS_MARK));
	} else if (program->head[strcspn(program->head, "\r\n")] == '\r') {
		/* The carriage return is then part of a program's name, and not of an option. */
		if (interpreter->count == (is_by_env ? 2 : 1) && !strstr(program->head, " \r"))
			return refuse(program, _(HAS_CRLF), error);
		warn(program, _(HAS_CRLF));
	}
	return true;
}

static void explain_absence(const struct program *program, struct error *error)
{
	const char *name = program->name;

	if (*name && !strchr(name, '/') && access(name, F_OK) == 0)
		error_set(
			error, false,
			_("cannot run %s: it is not in PATH; for the one in this directory, write ./%s"),
			name, name);
	else if (*name == '-')
		refuse(program, _("heattop's own options go before the --"), error);
	else if (name[strcspn(name, "=/ ")] == '=')
		refuse(program, _("to set a variable for the command, put env before it"), error);
	else if (strchr(name, ' '))
		refuse(program,
		       _("no program has that whole name; leave out the quotes, or put sh -c before it"),
		       error);
	else
		refuse(program, strerror(ENOENT), error);
	lookalikes_blame(name, error);
}

static void explain(const struct program *program, const string_vec *interpreter, int problem,
		    struct error *error)
{
	bool is_elf = text_after(program->head, ELFMAG);

	if (!program->path && problem == ENOENT)
		explain_absence(program, error);
	else if (program->path && is_directory(program->path))
		refuse(program, strerror(EISDIR), error);
	else if (program->path && problem == EACCES && access(program->path, X_OK) != 0)
		refuse(program,
		       _("Permission denied; it needs chmod +x, and a file system that is not mounted noexec"),
		       error);
	else if (interpreter->count &&
		 (problem == ENOENT || problem == EACCES || problem == ENOTDIR))
		error_set(error, false, _("cannot run %s: its #! line names %s: %s"), program->name,
			  interpreter->items[0], strerror(problem));
	else if (is_elf && problem == ENOENT)
		refuse(program,
		       _("its dynamic loader is not installed; readelf -l shows which it needs"),
		       error);
	else if (problem == ENOEXEC)
		refuse(program,
		       is_elf ? _("it is no program for this kind of CPU")
			      : _("it is neither a Linux program nor a script in UTF-8"),
		       error);
	else
		refuse(program, strerror(problem), error);
}

/* For a script without a #! line. glibc's execvp() does this by itself, and musl's does not. */
static void exec_shell(char *path, char **arguments)
{
	size_t count = 1;

	while (arguments[count])
		count++;
	auto_free char **words = xcalloc(count + 2, sizeof *words);

	words[0] = _PATH_BSHELL;
	words[1] = path;
	memcpy(words + 2, arguments + 1, (count - 1) * sizeof *words);
	execv(words[0], words);
}

void program_exec(const struct program *program, char **arguments, struct error *error)
{
	CLEANUP(string_vec_free) string_vec interpreter = { 0 };

	read_interpreter(program, &interpreter);
	if (!check_script(program, &interpreter, error))
		return;
	/* execvp() would have sh read whatever the kernel cannot run. */
	if (program->is_binary)
		execv(program->path, arguments);
	else
		execvp(program->name, arguments);
	if (errno == ENOEXEC && !program->is_binary && program->path)
		exec_shell(program->path, arguments);
	explain(program, &interpreter, errno, error);
}
