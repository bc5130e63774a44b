#include "tests/support/made_store.h"

#include "base/number.h"
#include "dso/kind.h"
#include "runtime/runtimes.h"
#include "runtime/script_dso.h"

#include <inttypes.h>
#include <math.h>

enum {
	FREQUENCY = 49,
	PERIOD = SECOND / FREQUENCY,
	CPUS = 16,
	LINES = 16, /* of each function; an offset is its number times this, plus a line */
	APP_PID = 100,
	ZOO_PID = 200,
};

/*
 * A service's functions are in levels, and each line of one calls a fixed function of the next. A
 * sample walks down from the root, and at each frame leaves the usual line with that probability.
 */
struct service {
	const char *name, *path;
	double share;
	unsigned threads, functions, depth;
	double branching, in_kernel;
	bool has_lines;
};

enum {
	SERVICES = 4,
	KERNEL = SERVICES,
	APP,
	MODULES
};

static const struct service services[MODULES] = {
	{ "java", "/srv/shop/libshop.so", 0.45, 200, 30000, 60, 0.07, 0.2, true },
	{ "gunicorn", "/srv/site/libsite.so", 0.25, 16, 8000, 70, 0.06, 0.1, true },
	{ "postgres", "/usr/bin/postgres", 0.2, 60, 6000, 25, 0.15, 0.3, false },
	{ "nginx", "/usr/sbin/nginx", 0.1, 16, 1000, 12, 0.2, 0.7, false },
	[KERNEL] = { "kernel", "[kernel.kallsyms]", .functions = 4000, .depth = 14,
		     .branching = 0.2 },
	[APP] = { "app", "/usr/bin/app", .has_lines = true },
};

static const char *const app_functions[] = { "main", "steady", "spike" };

struct made_dso {
	struct dso base;
	const struct service *service;
	char name[128], file[128];
	struct source_position position;
};

struct made_code {
	struct notices notices;
	struct symbol_options options;
	struct dso_set dsos;
	uint64_t ids[MODULES];
	struct dso *zoo, *scripts, *generated;
	unsigned short random_state[3];
};

/* Names are words and a few random letters, so that they compress about as real ones do. */
static void spell(char *out, size_t size, const char *pattern, uint64_t number)
{
	static const char *const words[] = { "request", "handler", "session", "buffer",
					     "parse",   "execute", "channel", "filter",
					     "cache",   "index",   "render",  "context",
					     "stream",  "write",   "lookup",  "plan" };
	uint64_t bits = hash_mix(hash_string(pattern), number + 1);

	snprintf(out, size, "%s%s_%s_%s_%" PRIx64, pattern, words[bits % 16], words[bits / 16 % 16],
		 words[bits / 256 % 16], bits >> 36);
}

static struct code_name name_at(const struct dso *dso, uint64_t offset)
{
	struct made_dso *made = (struct made_dso *)dso;
	struct code_name found = { NAME_FOUND, made->name, offset - offset % LINES, LINES,
				   offset % LINES };

	if (made->service == &services[APP])
		found.name = app_functions[offset / LINES];
	else if (made->service == &services[KERNEL] && !offset)
		found.name = "poll_idle";
	else
		spell(made->name, sizeof made->name, made->service->name, offset / LINES);
	return found;
}

static const struct source_position *position_at(struct dso *dso, uint64_t offset, bool *pending)
{
	struct made_dso *made = (struct made_dso *)dso;

	if (!made->service->has_lines)
		return NULL;
	spell(made->file, sizeof made->file, "/src/", offset / LINES / 8);
	made->position = (struct source_position){ .file = made->file,
						   (int)(1 + offset % ((uint64_t)8 * LINES) * 3) };
	return &made->position;
}

static struct code_name name_in_zoo(const struct dso *dso, uint64_t offset)
{
	static const struct function_identity overload = { .is_overloaded = true };

	if (dso_generator(dso))
		return (struct code_name){ NAME_FOUND, "graze", offset, LINES };
	return (struct code_name){ NAME_FOUND, "_Z4feedi", 0,
				   LINES,      offset,     .identities = { &overload, 1 } };
}

static struct code_name variable_in_zoo(const struct dso *dso, uint64_t address)
{
	return (struct code_name){ NAME_FOUND, "gates", 0, 4096, address };
}

static const struct source_position *position_in_zoo(struct dso *dso, uint64_t offset,
						     bool *pending)
{
	static struct inlined_call call = { "chew", "/src/zoo.cc", 12, "chew(int)", "chew.h:3" };
	static const struct source_position position = { { &call, 1 }, "/src/chew.h", 5 };

	return &position;
}

static const struct runtime *generator_in_zoo(const struct dso *dso)
{
	return runtime_named("V8");
}

static void create_zoo(struct made_code *code)
{
	static const struct dso_ops file = { CODE_USER, .name_at = name_in_zoo,
					     .variable_at = variable_in_zoo,
					     .position_at = position_in_zoo };
	static const struct dso_ops generated = { CODE_JIT, .generator = generator_in_zoo,
						  .name_at = name_in_zoo };

	code->zoo = dso_set_add(&code->dsos, &file, sizeof(struct dso), "/usr/bin/zoo");
	code->zoo->build_id = build_id_of("\x12\x34\x56", 3);
	code->generated = dso_set_add(&code->dsos, &generated, sizeof(struct dso), "[jit]");
	code->scripts = script_dso_create(&code->dsos, runtime_named("CPython"), NULL);
}

bool made_store_open(struct made_store *store, const struct store_settings *settings, uint64_t now)
{
	static const struct dso_ops user = { CODE_USER, .name_at = name_at,
					     .position_at = position_at };
	static const struct dso_ops kernel = { CODE_KERNEL, .name_at = name_at };

	*store = (struct made_store){ 0 };
	if (!(store->writer = store_writer_open(settings, now, &store->error)))
		return false;
	struct made_code *code = store->code = xcalloc(1, sizeof *code);

	dso_set_init(&code->dsos, &real_host, &code->options, &code->notices,
		     (struct dso_workers){ 0 });
	for (size_t i = 0; i < MODULES; i++) {
		struct made_dso *dso = dso_set_add(&code->dsos, i == KERNEL ? &kernel : &user,
						   sizeof *dso, services[i].path);

		dso->service = &services[i];
		code->ids[i] = dso_id(&dso->base);
	}
	create_zoo(code);
	return true;
}

static uint32_t context_in(struct profile *profile, const char *name, int pid, int tid)
{
	auto_free char *cgroup = xasprintf("/system.slice/%s.service", name);
	auto_free char *line = xasprintf("/usr/bin/%s --made-up", name);
	uint32_t comm = strpool_intern(&profile->strings, name);

	return profile_context(
		profile,
		&(struct context){ (uint64_t)tid + 1, (uint64_t)pid + 1, tid, pid, comm, comm,
				   pid ? strpool_intern(&profile->strings, cgroup) : 0,
				   pid ? strpool_intern(&profile->strings, line) : 0 });
}

static void add_exact(struct profile *profile, struct cell_key key, double cores)
{
	uint64_t weight = (uint64_t)(cores * (double)profile->settings.tick);

	key.ending = STACK_WHOLE;
	if (weight)
		profile_add(profile, MEASURE_SAMPLES, &key, MAX(weight / PERIOD, 1), weight);
}

static void add_app(const struct made_code *code, struct profile *profile, struct made_load load)
{
	struct cell_key key = { context_in(profile, "app", APP_PID, APP_PID),
				profile_stack(profile, 0,
					      profile_location(profile, code->ids[APP], 0)) };

	key.leaf = profile_location(profile, code->ids[APP], LINES);
	add_exact(profile, key, load.steady_cores);
	key.leaf = profile_location(profile, code->ids[APP], (uint64_t)2 * LINES);
	add_exact(profile, key, load.spike_cores);
	add_exact(profile,
		  (struct cell_key){ context_in(profile, "swapper", 0, 0),
				     .leaf = profile_location(profile, code->ids[KERNEL], 0) },
		  load.idle_cores);
}

static void add_wait(const struct made_code *code, struct profile *profile, struct cell_key key)
{
	uint64_t tick = profile->settings.tick;
	struct context context = profile_context_at(profile, key.context);
	struct wait_details details = {
		APP_PID + 1,
		APP_PID,
		APP_PID,
		strpool_intern(&profile->strings, "app"),
		.waker_stack =
			profile_stack(profile, 0, profile_location(profile, code->ids[APP], LINES)),
		.lock = profile_location(profile, DATA_LOCATION | dso_id(code->zoo), 128),
		.reason = REASON_LOCK,
		.waker = WAKER_THREAD,
	};

	context.state = TASK_SLEEPING;
	context.wait = intern(&profile->wait_details, &details, sizeof details);
	key.context = profile_context(profile, &context);
	key.leaf = profile_location(profile, 0, LABEL_SLEEPING);
	cell_add(intern_entry(&profile->open_cells[MEASURE_WAITS], &key, sizeof key),
		 &(struct cell){ key, 2, cell_code_of_length(UINT64_C(1) << 28), tick / 2 });
	conditions_set_watch(&profile->conditions, WATCH_TRACED, 0);
	conditions_add_shortage(&profile->conditions, (struct shortage){ { 0, tick },
									 tick / 2,
									 tick,
									 50 * MILLISECOND,
									 100 * MILLISECOND,
									 xstrdup("/zoo") });
}

static void add_zoo(const struct made_code *code, struct profile *profile)
{
	auto_free struct script_function *script =
		script_function_create("Keeper.count", "/srv/zoo.py");
	uint64_t frame = script_dso_offset(code->scripts,
					   &(struct script_frame){ script, 7, TIER_INTERPRETED });
	uint32_t feed = profile_location(profile, dso_id(code->zoo), 1);
	struct cell_key key = { context_in(profile, "zoo", ZOO_PID, ZOO_PID), .leaf = feed };

	add_exact(profile, key, 1);
	key.callers = profile_stack(profile, 0, feed);
	key.leaf = profile_location(profile, dso_id(code->scripts), frame);
	add_exact(profile, key, 1);
	key.leaf = profile_location(profile, dso_id(code->generated), UINT64_C(0x7f1234567000));
	add_exact(profile, key, 1);
	add_wait(code, profile, key);
	profile->open.lost = 3;
}

/* The lower a line, the likelier. */
static unsigned draw_line(struct made_code *code)
{
	return (unsigned)(pow(LINES, erand48(code->random_state)));
}

/* Adds frames inside those that the key has. */
static void walk(struct made_code *code, size_t module, struct profile *profile,
		 struct cell_key *key)
{
	const struct service *service = &services[module];
	uint64_t width = service->functions / service->depth / 2, function = 1;

	for (unsigned level = 1;; level++) {
		bool is_last = level == 2 * service->depth ||
			       (level > service->depth / 2 &&
				hash_mix(module, function) % MAX(service->depth / 2, 1) == 0);
		unsigned line = is_last || erand48(code->random_state) < service->branching
					? draw_line(code)
					: 0;

		if (key->leaf)
			key->callers = profile_stack(profile, key->callers, key->leaf);
		key->leaf = profile_location(profile, code->ids[module], function * LINES + line);
		if (is_last)
			return;
		/* Most calls lead to a few functions, as they do to a program's libraries. */
		double place = (double)(hash_mix(level, function * LINES + line) >> 40) / (1 << 24);

		function = level * width + (uint64_t)pow((double)width, place);
	}
}

static void add_server(struct made_store *store, struct profile *profile, struct made_load load)
{
	struct made_code *code = store->code;
	size_t all = (size_t)(load.server_cores * to_seconds(profile->settings.tick) * FREQUENCY);
	size_t each = load.most_samples ? all / load.most_samples + 1 : 1;

	for (size_t module = 0; module < SERVICES; module++) {
		const struct service *service = &services[module];
		auto_free uint32_t *threads = xcalloc(service->threads, sizeof *threads);
		int pid = 1000 * (int)(module + 1);

		for (size_t left = (size_t)(service->share * (double)all) / each; left; left--) {
			unsigned thread = (unsigned)nrand48(code->random_state) % service->threads;

			if (!threads[thread])
				threads[thread] =
					context_in(profile, service->name, pid, pid + (int)thread);
			struct cell_key key = { threads[thread], .ending = STACK_WHOLE,
						.cpu = (uint16_t)(nrand48(code->random_state) %
								  CPUS) };

			walk(code, module, profile, &key);
			if (erand48(code->random_state) < service->in_kernel)
				walk(code, KERNEL, profile, &key);
			profile_add(profile, MEASURE_SAMPLES, &key, each, each * PERIOD);
			store->samples += each;
		}
	}
}

static bool record_slice(struct made_store *store, uint64_t from, uint64_t tick,
			 struct made_load load)
{
	CLEANUP(profile_deinit) struct profile profile;
	CLEANUP(needs_deinit) struct needs needs = { 0 };
	struct engine_status status = {
		.hostname = "made-up",
		.stacks = true,
		.cpus = CPUS,
		.events = { { "cpu-clock", FREQUENCY, .in_nanoseconds = true,
			      .measures_time = true } },
		.event_count = 1,
	};

	profile_init(&profile, &(struct profile_settings){ .tick = tick, .fine_for = FOREVER });
	wall_clock_observe(&status.clock, 0, from);
	add_app(store->code, &profile, load);
	add_server(store, &profile, load);
	if (load.has_every_kind)
		add_zoo(store->code, &profile);
	profile_advance(&profile, tick);
	store->cells += profile.closed_cells;
	struct profile_snapshot snapshot = profile_begin_reading(&profile, false);
	auto_excerpt struct excerpt *excerpt = excerpt_take(
		&(struct excerpt_source){ &profile, &snapshot, &store->code->dsos, &status },
		(struct span){ 0, tick }, &needs);

	profile_end_reading(&profile, &snapshot);
	return store_writer_add(store->writer, excerpt, from + tick - (uint64_t)store->clock_error,
				&store->error);
}

bool made_store_record(struct made_store *store, uint64_t from, uint64_t length, uint64_t tick,
		       struct made_load load)
{
	for (uint64_t at = 0; at < length; at += tick)
		if (!record_slice(store, from + at, MIN(tick, length - at), load))
			return false;
	return true;
}

bool made_store_close(struct made_store *store)
{
	dso_set_deinit(&store->code->dsos);
	notices_deinit(&store->code->notices);
	free(store->code);
	return store_writer_close(store->writer, &store->error);
}

void make_store(const char *path, uint64_t from, uint64_t length, uint64_t tick,
		struct made_load load)
{
	struct store_settings settings = { path, DEFAULT_KEEP, DEFAULT_KEEP_SIZE };
	struct made_store store;

	if (made_store_open(&store, &settings, from) &&
	    made_store_record(&store, from, length, tick, load) && made_store_close(&store))
		return;
	fprintf(stderr, "%s\n", store.error.message);
	abort();
}
