#include "debuginfo/source_file.h"

#include "base/i18n.h"

#include <errno.h>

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
	if (file->denied)

		return xasprintf(
			_("The source %s is not shown, because the program's user, %s, may not read it."),
			file->path, file->denied);
	return file->problem ? xasprintf(_("The source %s cannot be read: %s."), file->path,
					 strerror(file->problem))
			     : NULL;
}

void source_file_destroy(struct source_file *file)
{
	source_text_deinit(&file->text);
	free(file->denied);
	free(file->path);
	free(file);
}
