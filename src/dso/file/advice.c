#include "dso/file/advice.h"

#include "base/i18n.h"
#include "base/number.h"
#include "debuginfo/debuginfod.h"

#include <errno.h>

char *file_describe_names(const struct dso *dso)
{
	static const char *const sources[] = {
		[SYMBOLS_NONE] = N_("none: the file is stripped"),
		[SYMBOLS_DYNAMIC] = N_("only exported ones (.dynsym): the file is stripped"),
		[SYMBOLS_MINI_DEBUG] = N_("the file's MiniDebugInfo"),
		[SYMBOLS_FULL] = N_("the file's symbol table"),
	};
	const struct file_dso *file = as_file(dso);

	if (file->tables.go)
		return xstrdup(_("the file's Go function table"));
	if (file->state != FILE_LOADED)
		return xstrdup(dso_is_loading(dso) ? _("still loading") : _("none"));
	return xstrdup(file->symbols.source == SYMBOLS_DEBUG_FILE && file->debug_path
			       ? file->debug_path
			       : _(sources[MIN(file->symbols.source, SYMBOLS_FULL)]));
}

static char *advise_unreachable(const struct dso *dso, int problem)
{
	const struct file_dso *file = as_file(dso);
	bool is_recorded = !provider_is_live(file->access.provider);

	if (is_recorded && dso->build_id.size)
		return xasprintf(
			_("%s with build id %s is not here. Put it below --symfs, or in ~/.debug with perf archive."),
			dso->path, build_id_format(&dso->build_id).text);
	if (is_recorded)
		return xasprintf(
			_("The recording has no build id for %s, and the file is from another machine or has changed. Put a copy below --symfs."),
			dso->path);
	if (problem != ESTALE && problem != ENOENT)
		return xasprintf(
			_("%s cannot be read (%s), so its functions have no names. Run heattop with sudo."),
			dso->path, strerror(problem));
	return xasprintf(
		_("%s was replaced or removed before it could be read. With sudo, heattop can read it for as long as a process has it mapped."),
		dso->path);
}

char *file_advise(const struct dso *dso)
{
	const struct file_dso *file = as_file(dso);

	if (file->is_vdso || dso_is_loading(dso))
		return NULL;
	if (file->state == FILE_UNOPENED)
		return xasprintf(_("%s has no names, because its file system does not answer."),
				 dso->path);
	if (file->state == FILE_UNREACHABLE)
		return advise_unreachable(dso, file->problem);
	if (file->symbols.source > SYMBOLS_DYNAMIC)
		return NULL;
	if (file->symbols_problem)
		return advise_unreachable(dso, file->symbols_problem);
	if (!dso->build_id.size)
		return xasprintf(
			_("%s is stripped and has no build id. Run a build that keeps its symbols, or put the file that its debug link names beside it."),
			dso->path);
	return xasprintf(
		_("%s is stripped. For its names, install the debug file for build id %s, give its directory with --debug-dir, or set DEBUGINFOD_URLS."),
		dso->path, build_id_format(&dso->build_id).text);
}

char *file_advise_on_lines(const struct dso *dso)
{
	if (as_file(dso)->is_vdso || as_file(dso)->positions.has_dwarf)
		return NULL;
	return xasprintf(
		_("There are no source lines, as %s has no DWARF. Build it with -g, install its debug file, or set DEBUGINFOD_URLS."),
		dso->name);
}

char *file_describe_progress(const struct dso *dso)
{
	const struct file_dso *file = as_file(dso);
	const struct download *download =
		file->download ? file->download : file->positions.download;

	if (!download)
		return NULL;
	return xasprintf(_("Fetching the debug file of %s from debuginfod: %.1f of %.1f MiB."),
			 dso->name, (double)download->received / MIB,
			 (double)download->expected / MIB);
}
