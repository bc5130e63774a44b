#include "debuginfo/source_file.h"

#include "base/i18n.h"
#include "base/text.h"

#include <errno.h>

static char *explain_problem(const struct source_file *file)
{
	if (file->problem == SOURCE_NEEDS_PREFIX)
		return xstrdup(_(
			"A store has only line numbers. If the sources have not changed since, show them with --prefix, as in --prefix /."));
	if (file->denied)
		return xasprintf(
			_("The source %s is not shown, because the program's user, %s, may not read it."),
			file->path, file->denied);
	return file->problem ? xasprintf(_("The source %s cannot be read: %s."), file->path,
					 strerror(file->problem))
			     : NULL;
}

char *source_file_complaint(const struct source_file *file, const char *program)
{
	if (file->newer)
		return xasprintf(
			_("%s is newer than %s, so its lines may not be those that were built."),
			file->path, program);
	if (file->problem == ENOENT)
		return xasprintf(
			_("The source %s is not there. Say where it is with --prefix and --prefix-strip, or set DEBUGINFOD_URLS."),
			file->path);
	return explain_problem(file);
}

char *script_file_complaint(const struct source_file *file)
{
	if (file->newer)
		return xasprintf(
			_("%s has changed since the process started, so its lines may not be those that run."),
			file->path);
	if (file->problem == ENOENT && text_after(file->path, "node:"))
		return xasprintf(_("Only line numbers are shown, as %s is built into node."),
				 file->path);
	if (file->problem == ENOENT)
		return xasprintf(
			_("Only line numbers are shown, as %s was not found. Say where it is with --prefix."),
			file->path);
	return explain_problem(file);
}

void source_file_destroy(struct source_file *file)
{
	source_text_deinit(&file->text);
	free(file->denied);
	free(file->path);
	free(file);
}
