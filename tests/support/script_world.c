#include "tests/support/script_world.h"

#include "report/labels.h"
#include "report/report.h"
#include "runtime/runtimes.h"
#include "runtime/script_dso.h"

#include <sys/stat.h>

enum {
	MAP_SIZE = 0x100000,
	FUNCTION_SIZE = 16,
};

/* The functions lie one after the other from `first` on, and are followed by code without a name.
 */
static void build_file(const char *name, const char *marker, const char *functions)
{
	auto_buffer struct buffer text = { 0 };
	char *rest = (char *)format("first;%s", functions);

	buffer_printf(&text,
		      ".data\n.globl %s\n.type %s, %%object\n%s: .quad 0\n.size %s, 8\n.text\n",
		      marker, marker, marker, marker);
	for (const char *function; (function = strsep(&rest, ";"));)
		buffer_printf(&text,
			      ".type \"%s\", %%function\n\"%s\": .skip %d\n.size \"%s\", %d\n",
			      function, function, FUNCTION_SIZE, function, FUNCTION_SIZE);
	buffer_printf(&text, "\"?\":\n.skip %d\n", FUNCTION_SIZE);
	write_file("file.s", text.bytes);
	shell("gcc -shared -nostdlib -Wl,-z,noexecstack file.s -o %s && nm %s >%s.names && objcopy -N '?' %s",
	      name, name, name, name);
}

static struct location sampled_location(struct world *world, const char *symbol, const char *dso)
{
	auto_result struct result *result =
		world_query(world, (struct query){ .keys = FUNCTION_KEYS });

	vec_foreach(row, &result->rows)
		if (text_equal(row->facts.dso, dso) && text_equal(row->facts.symbol, symbol))
			return row->location;
	give_up("%s has no samples in %s", dso, symbol);
}

static uint64_t offset_in_file(const char *file, const char *function)
{
	const char *names = shell("cat %s.names", file);
	const char *line = strstr(names, format(" t %s\n", function));

	if (!line)
		give_up("%s has no function %s", file, function);
	return strtoull(line - 16, NULL, 16);
}

static struct dso *map_file(struct world *world, const char *name, uint64_t start)
{
	struct stat status;

	assert_int_equal(stat(name, &status), 0);
	world_take(world, (struct record){ RECORD_MAP, .pid = SCRIPT_PID, .tid = SCRIPT_PID,
					   .map = { start,
						    start + MAP_SIZE,
						    0,
						    format("%s/%s", scratch_path(), name),
						    { status.st_dev, status.st_ino } } });
	world_sample_at(world, SCRIPT_PID, start + offset_in_file(name, "first"));
	return dso_set_find(&world->model.dsos, sampled_location(world, "first", name).dso);
}

/* The samples that had the files opened are forgotten again. */
struct script_world *script_world_create(const char *marker, const char *functions)
{
	struct script_world *scripts = xcalloc(1, sizeof *scripts);
	struct world *world = scripts->world = world_create(usual_history());
	struct profile *profile = &world->model.profile;

	world->symbols.no_runtimes = true;
	world->model.start_time = world->time = clock_now() + HOUR; /* after the files are built */
	write_process(SCRIPT_PID, SCRIPT_PID, 0);
	shell("mkdir -p project && ln -sfn / proc/%d/root && ln -sfn %s/project proc/%d/cwd",
	      SCRIPT_PID, scratch_path(), SCRIPT_PID);
	world_name(world, SCRIPT_PID, SCRIPT_PID, "vm", true);
	build_file("vm.so", marker, functions);
	build_file("lib.so", "other", functions);
	scripts->runtime = map_file(world, "vm.so", MAP_SIZE);
	scripts->library = map_file(world, "lib.so", 2 * MAP_SIZE);
	world_sample(world,
		     &(struct made_sample){ SCRIPT_PID, SCRIPT_PID, .period = 1, .depth = 1 });
	scripts->first_in_kernel = sampled_location(world, "f0", "[kernel.kallsyms]");
	world_advance(world, world->time + SECOND);
	profile_forget(profile, SECOND);
	world_advance(world, world->time + MILLISECOND);
	scripts->scripts =
		script_dso_create(&world->model.dsos, runtime_defined_by(scripts->runtime),
				  &(struct file_user){ SCRIPT_PID, SCRIPT_PID });
	scripts->context =
		profile_context(profile, &(struct context){ 1, 1, SCRIPT_PID, SCRIPT_PID });
	return scripts;
}

void script_world_destroy(struct script_world *scripts)
{
	world_destroy(scripts->world);
	free(scripts);
}

static const char *next_field(char **rest)
{
	return *rest ? strsep(rest, ",") : "";
}

static uint64_t script_offset(struct dso *dso, char *fields)
{
	const char *name = next_field(&fields), *file = next_field(&fields);
	const char *line = next_field(&fields), *tier = next_field(&fields);
	const char *flags = next_field(&fields);
	auto_free struct script_function *function =
		script_function_create_at(name, file, next_field(&fields));
	struct script_frame frame = {
		*name ? function : NULL,
		(uint32_t)strtoul(line, NULL, 10),
		*tier == 'i'   ? TIER_INTERPRETED
		: *tier == 'b' ? TIER_BASELINE
			       : TIER_OPTIMISED,
		(strchr(flags, 'i') ? SCRIPT_INLINED : 0) |
			(strchr(flags, 'a') ? SCRIPT_ADDED : 0) |
			(strchr(flags, 's') ? SCRIPT_STUB : 0),
	};

	return script_dso_offset(dso, &frame);
}

static struct code code_of(const struct script_world *scripts, char *frame)
{
	if (text_after(frame, "j:"))
		return (struct code){ scripts->scripts,
				      script_offset(scripts->scripts, frame + 2) };
	if (text_after(frame, "k:f"))
		return (struct code){
			dso_set_find(&scripts->world->model.dsos, scripts->first_in_kernel.dso),
			scripts->first_in_kernel.offset + 0x100 * strtoul(frame + 3, NULL, 10)
		};
	if (text_after(frame, "lib:"))
		return (struct code){ scripts->library, offset_in_file("lib.so", frame + 4) };
	return (struct code){ scripts->runtime, offset_in_file("vm.so", frame) };
}

static void add_cell(struct script_world *scripts, enum measure measure, const char *stack,
		     uint64_t count)
{
	struct profile *profile = &scripts->world->model.profile;
	struct cell_key key = { scripts->context };

	for (char *rest = (char *)format("%s", stack); rest;) {
		struct code code = code_of(scripts, strsep(&rest, ";"));

		if (key.leaf)
			key.callers = profile_stack(profile, key.callers, key.leaf);
		key.leaf = profile_location(profile, dso_id(code.dso), code.offset);
	}
	profile_add(profile, measure, &key, count, count * MILLISECOND);
}

void add_stack(struct script_world *scripts, const char *stack, uint64_t count)
{
	add_cell(scripts, MEASURE_SAMPLES, stack, count);
}

void add_wait(struct script_world *scripts, const char *stack, uint64_t count)
{
	add_cell(scripts, MEASURE_WAITS, stack, count);
}

const char *script_report(struct script_world *scripts, enum format format, struct query query)
{
	struct buffer text = { 0 };

	query.keys = query.keys.count ? query.keys : FUNCTION_KEYS;
	report_fit_query(format, &query);
	auto_result struct result *result = world_query(scripts->world, query);

	report_write(&(struct report){ format, &(struct scope){ 0 },
				       &(struct engine_status){ .stacks = true }, &query, result },
		     &text);
	return keep(buffer_take(&text));
}

const char *script_stacks(struct script_world *scripts, enum frame_mode mode)
{
	write_file("stacks", script_report(scripts, FORMAT_FOLDED,
					   (struct query){ .frames = mode, .inlines = true }));
	return shell("cut -d ';' -f 2- stacks | LC_ALL=C sort");
}

const char *rows_of(struct result *result)
{
	struct buffer text = { 0 };

	vec_foreach(row, &result->rows) {
		label_key(&text, row, row->keys.keys[row->keys.count - 1]);
		buffer_printf(&text, "=%d/%d ", (int)row->self.samples, (int)row->total.samples);
	}
	result_destroy(result);
	return keep(buffer_take(&text));
}
