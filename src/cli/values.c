#include "cli/values.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"
#include "os/task_reader.h"
#include "unwind/unwind.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <strings.h>
#include <sys/stat.h>

enum {
	PERFS_STACK_COPY = 8 * KIB,
	MAX_RING_SIZE = 1024 * MIB,
	WIDEST_COLUMN = 1000,
};

static bool narrow_scope(struct scope *scope, enum scope_kind kind, struct error *error)
{
	if (scope->kind > SCOPE_ALL && scope->kind != kind)
		return fail_usage(
			error, _("-p, -t and -u each say what to sample; give only one of them"));
	scope->kind = kind;
	return true;
}

static void add_id(struct scope *scope, int id)
{
	if (!int_vec_contains(&scope->ids, id))
		vec_push(&scope->ids, id);
}

static bool is_named(struct workers *workers, const struct host *host, pid_t pid, const char *name)
{
	char comm[COMM_SIZE];
	bool has_comm = procfs_comm(host, pid, comm) && strncmp(comm, name, COMM_SIZE - 1) == 0;

	if (has_comm && strlen(name) < COMM_SIZE)
		return true;
	auto_free char *program = task_program(workers, host, pid);

	/* The kernel cuts a long name. */
	return (has_comm && (!program || !text_after(text_base_name(program), comm))) ||
	       (program &&
		(text_equal(text_base_name(program), name) || text_equal(program, name)));
}

static bool add_by_name(const struct host *host, const char *name, struct scope *scope)
{
	struct workers *workers = workers_create((struct workers_settings){
		"heattop-files", SIZE_MAX, 100 * MILLISECOND, .isolated = true, .rationed = true });
	CLEANUP(int_vec_free) int_vec pids = { 0 };
	bool found = false;

	/* Before the worker's child exists, which has our command line. */
	if (workers)
		file_list_numbers(&pids, "%s", host->proc);
	vec_foreach(pid, &pids) {
		if (*pid != getpid() && is_named(workers, host, *pid, name) &&
		    procfs_process_lives(host, *pid)) {
			add_id(scope, *pid);
			found = true;
		}
	}
	workers_destroy(workers);
	return found;
}

bool parse_targets(const struct host *host, const char *list, enum scope_kind kind,
		   struct scope *scope, struct error *error)
{
	CLEANUP(string_vec_free) string_vec items = { 0 };
	bool only_numbers = !list[strspn(list, "0123456789, \t\r\n")];
	uint64_t id;

	split_list(list, only_numbers ? ", \t\r\n" : ",\n", &items);
	if (!items.count)
		return fail_usage(error,
				  _("the list after -p or -t is empty; is the program running?"));
	vec_foreach(item, &items) {
		bool is_number = !(*item)[strspn(*item, "-0123456789")];

		if (is_number && parse_unsigned(*item, &id) && id && id <= INT_MAX)
			add_id(scope, (int)id);
		else if (is_number || kind == SCOPE_THREADS)
			return fail_usage(error, _("'%s' is not a process or thread id"), *item);
		else if (!add_by_name(host, *item, scope))
			return fail(error,
				    _("no process is named '%s'; ps -e lists those that run"),
				    *item);
	}
	return narrow_scope(scope, kind, error);
}

bool parse_user(const char *user, struct scope *scope, struct error *error)
{
	auto_free char *copy = xstrdup(user);
	const char *name = text_trim(copy);
	const struct passwd *entry = NULL;
	uint64_t uid;

	if ((!parse_unsigned(name, &uid) || uid >= UINT32_MAX) && !(entry = getpwnam(name)))
		return fail(error, _("there is no user '%s'; give a name or a number"), name);
	scope->uid = entry ? entry->pw_uid : (uid_t)uid;
	return narrow_scope(scope, SCOPE_USER, error);
}

static bool parse_method_size(const char *text, struct options *options, struct error *error)
{
	struct engine_settings *engine = &options->engine;
	uint64_t size;

	if (engine->sampling.stacks == STACKS_FRAME_POINTER) {
		if (!parse_unsigned(text, &size) || !size || size > MAX_STACK_DEPTH)
			return fail_usage(error, _("the depth after fp must be from 1 to %d"),
					  MAX_STACK_DEPTH);
		engine->max_depth = size;
		return true;
	}
	if (!parse_size(text, &size) || !size || size > 64 * KIB)
		return fail_usage(
			error,
			_("the size after dwarf must be from 8 to %d bytes, the kernel's limit"),
			MAX_STACK_COPY);
	engine->sampling.stack_copy = (uint32_t)MIN(roundup(size, 8), MAX_STACK_COPY);
	return true;
}

bool parse_call_graph(const char *list, struct options *options, struct error *error)
{
	static const char *const methods[] = { [STACKS_NONE] = "none",
					       [STACKS_FRAME_POINTER] = "fp",
					       [STACKS_DWARF] = "dwarf",
					       [STACKS_AUTO] = "auto",
					       NULL };
	/* perf's ways to print a graph. Ours has one. */
	static const char *const styles[] = { "graph",    "flat",    "fractal", "folded",
					      "function", "address", "srcline", "percent",
					      "period",   "count",   "branch",  NULL };
	CLEANUP(string_vec_free) string_vec words = { 0 };
	struct sampling_settings *sampling = &options->engine.sampling;
	bool takes_size = false, has_threshold = false;
	double number;

	options->stacks_given = true;
	sampling->stacks = STACKS_AUTO;
	sampling->stack_copy = PERFS_STACK_COPY;
	split_list(list, ",", &words);
	vec_foreach(word, &words) {
		int method = text_find_word(*word, methods);

		if (method >= 0) {
			sampling->stacks = (enum stack_method)method;
		} else if (takes_size && strchr("0123456789", **word)) {
			if (!parse_method_size(*word, options, error))
				return false;
		} else if (parse_decimal(*word, &number)) {
			if (!has_threshold) /* a second one is perf's limit on lines */
				options->query.least_chain_percent = number;
			has_threshold = true;
		} else if (strcasecmp(*word, "caller") == 0 || strcasecmp(*word, "callee") == 0) {
			options->chain_order = strcasecmp(*word, "caller") == 0 ? CHAINS_OF_CALLEES
										: CHAINS_OF_CALLERS;
		} else if (text_find_word(*word, styles) < 0) {
			return fail_usage(
				error,
				_("--call-graph does not know '%s'; choose auto, dwarf, fp or none"),
				*word);
		}
		takes_size = method == STACKS_FRAME_POINTER || method == STACKS_DWARF;
	}
	return true;
}

bool parse_fields(const char *list, struct options *options, struct error *error)
{
	static const char *const names[] = { "overhead", "self",   "overhead_children", "total",
					     "cores",    "sample", "samples",           "period",
					     "longest",  NULL };
	static const enum figure figures[] = { FIGURE_SELF,    FIGURE_SELF,   FIGURE_TOTAL,
					       FIGURE_TOTAL,   FIGURE_RATE,   FIGURE_SAMPLES,
					       FIGURE_SAMPLES, FIGURE_PERIOD, FIGURE_LONGEST };
	CLEANUP(string_vec_free) string_vec words = { 0 };
	bool adds = *list == '+'; /* to the usual ones, as in perf */

	split_list(list + adds, ", ", &words);
	for (enum figure usual = FIGURE_SELF; adds && usual <= FIGURE_RATE; usual++)
		figures_add(&options->columns.chosen, usual);
	vec_foreach(word, &words) {
		struct nearest nearest = { *word };
		enum sort_key key = sort_key_named(*word, &nearest);
		int figure = text_find_word(*word, names);

		for (size_t i = 0; names[i]; i++)
			nearest_consider(&nearest, names[i]);
		if (figure >= 0)
			figures_add(&options->columns.chosen, figures[figure]);
		else if (key < KEY_COUNT)
			sort_keys_add(&options->field_keys, key);
		else if (*nearest.best)
			return fail_usage(error, _("unknown field '%s'; did you mean %s?"), *word,
					  nearest.best);
		else
			return fail_usage(
				error,
				_("unknown field '%s'; choose from overhead, total, cores, sample, period, longest and the sort keys"),
				*word);
	}
	if (adds && !options->query.keys.count) {
		sort_keys_add(&options->field_keys, KEY_DSO);
		sort_keys_add(&options->field_keys, KEY_SYMBOL);
	}
	return words.count || fail_usage(error, _("the list '%s' holds no names"), list);
}

bool parse_widths(const char *list, struct columns *columns, struct error *error)
{
	CLEANUP(string_vec_free) string_vec words = { 0 };
	bool fits = true;
	uint64_t width;

	split_list(list, ", ", &words);
	for (size_t i = 0; fits && i < MIN(words.count, COUNT_OF(columns->widths)); i++)
		if ((fits = parse_unsigned(words.items[i], &width) && width <= WIDEST_COLUMN))
			columns->widths[i] = (int)width;
	return (fits && words.count) ||
	       fail_usage(error, _("-w takes widths up to %d, such as 8,20,0, not '%s'"),
			  WIDEST_COLUMN, list);
}

bool parse_last_frames(const char *pattern, struct options *options, struct error *error)
{
	char cause[128];

	if (options->query.last_frames)
		regfree(&options->last_frames);
	int problem = regcomp(&options->last_frames, pattern, REG_EXTENDED | REG_NOSUB);

	options->query.last_frames = problem ? NULL : &options->last_frames;
	regerror(problem, &options->last_frames, cause, sizeof cause);
	return !problem ||
	       fail_usage(error, _("'%s' is no regular expression: %s"), pattern, cause);
}

bool parse_ring_size(const char *text, size_t *size, struct error *error)
{
	uint64_t amount;
	bool is_pages = parse_unsigned(text, &amount);

	if (is_pages)
		amount = MIN(amount, MAX_RING_SIZE) * (uint64_t)sysconf(_SC_PAGESIZE);
	if ((!is_pages && !parse_size(text, &amount)) || !amount || amount > MAX_RING_SIZE)
		return fail_usage(error,
				  _("-m takes pages or a size such as 512K, up to 1G, not '%s'"),
				  text);
	*size = round_up_to_power_of_two(amount);
	return true;
}

static bool read_names(const char *path, string_vec *names, struct error *error)
{
	auto_free char *text = file_text("%s", path);

	if (!text)
		return fail(error, _("cannot read %s: %s"), path, strerror(errno));
	if (text_after(text, "\xff\xfe") || text_after(text, "\xfe\xff"))
		return fail(error, _("%s is in UTF-16; save it as UTF-8"), path);
	split_list(text + text_mark_length(text), "\r\n", names);
	return true;
}

bool parse_name_list(const char *list, string_vec *names, struct options *options,
		     struct error *error)
{
	const char *path = text_after(list, "file://");

	if (!path)
		split_names(list, names);
	else if (read_names(path, names, error))
		vec_push(&options->files_read, xstrdup(path));
	else
		return false;
	/* An empty list would let everything through. */
	return names->count || fail_usage(error, _("the list '%s' holds no names"), list);
}

char *parse_directory(const char *path, struct error *error)
{
	char *absolute = realpath(path, NULL);
	struct stat status;

	if (absolute && stat(absolute, &status) == 0 && S_ISDIR(status.st_mode))
		return absolute;
	error_set(error, false, _("cannot use the directory %s: %s"), path,
		  strerror(absolute ? ENOTDIR : errno));
	free(absolute);
	return NULL;
}
