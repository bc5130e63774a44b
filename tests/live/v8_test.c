/* The frames of the node that comes first on the path. `make check-runtimes` tries others. */
#include "tests/support/reports.h"

#define need_node()                           \
	do {                                  \
		need_x86_64();                \
		need_built_in_disassembler(); \
		skip_without("node");         \
	} while (0)

/* A function may be followed by the builtins that run it, and that make its calls. */
#define FUNCTION(name) name "_\\[[ji]][; ](Builtins_[^;]*;)*"
#define SERVING ";" FUNCTION("main") FUNCTION("serve")
#define VISIT(line) FUNCTION("visit \\[orders.js:" #line ":[0-9]+]")
#define ADDING FUNCTION("rules.round") FUNCTION("add")

/* Versions before it have no such flag, or refuse it. */
static const char *without_maglev(void)
{
	return attempt("node --no-maglev -e 0").status ? "" : "--no-maglev";
}

/* On a busy machine, a collection can come before much of a short run has been read. */
static const char *proven_stacks(const char *options, pid_t pid)
{
	for (int attempts = 5;;) {
		const char *stacks = folded("%s -p %d", options, pid);

		if (!--attempts || stack_share(stacks, "unknown]_") < 20)
			return stacks;
	}
}

/* The shares are of the thread that serves, as node's other threads may be busy too. */
static void assert_orders(const char *stacks)
{
	static const char *const parts[] = { FUNCTION("price"), FUNCTION("pack"),
					     FUNCTION("check") };
	double serving = stack_share(stacks, "Builtins_|_\\[j]");

	assert_between(percent(stack_share(stacks, "Builtins_JSEntry.*" SERVING), serving), 60,
		       101);
	assert_between(stack_share(stacks, "truncated.*(Builtins_|_\\[j])"), 0, 20);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		assert_between(
			percent(stack_share(stacks, format(SERVING "%s", parts[i])), serving), 8,
			60);
	assert_matches(stacks, FUNCTION("price") FUNCTION("\\(anonymous\\)[^;]*") FUNCTION("Größe")
				       VISIT(15) ADDING);
	assert_matches(stacks, FUNCTION("get 値") VISIT(16) ADDING);
	assert_matches(stacks, FUNCTION("pack") "[^\n]*processChunkSync[^\n]*deflate");
	assert_lacks(stacks, FUNCTION("(price|pack|check)") "([^\n]*;)?" FUNCTION(
				     "(price|pack|check|serve|main)"));
	assert_lacks(stacks,
		     ";" FUNCTION("(main|serve|price|Größe)") FUNCTION("(rules.round|add)"));
	assert_lacks(stacks, FUNCTION("Größe") VISIT(16));
}

static void test_every_tier_has_names_and_whole_stacks(void **state)
{
	need_node();
	const struct {
		const char *flags, *sign;
	} tiers[] = {
		{ "--jitless",
		  "add_\\[j];Builtins_InterpreterEntryTrampoline[^;]*;Builtins_[A-Za-z]*Handler" },
		{ format("--no-opt %s --no-sparkplug --interpreted-frames-native-stack",
			 without_maglev()),
		  "add_\\[j];Builtins_InterpreterEntryTrampoline" },
		{ format("--no-opt %s --always-sparkplug", without_maglev()),
		  "add_\\[j];Builtins_[A-Za-z]*_Baseline" },
		/* Where there is Maglev, this leaves it as the top tier. */
		{ "--no-opt", FUNCTION("check") "\\(regular expression\\)" },
		{ "--no-concurrent-recompilation", "rules.round_\\[i]" },
	};

	for (size_t i = 0; i < COUNT_OF(tiers); i++) {
		pid_t pid = start("node %s $PROGRAMS/orders.js 60 2>/dev/null", tiers[i].flags);
		const char *stacks = proven_stacks("--duration 0.7", pid);

		shell("kill -KILL %d", pid);
		assert_orders(stacks);
		assert_matches(stacks, tiers[i].sign);
		if (i > 0)
			assert_matches(stacks, FUNCTION("check") "[^\n]*\\(WebAssembly\\)");
	}
}

static void test_a_worker_thread(void **state)
{
	need_node();
	assert_orders(proven_stacks("--call-graph dwarf,32k",
				    start("node $PROGRAMS/orders.js 60 worker")));
}

/* V8 has lines for the lower tiers only on demand. */
static void test_lines_in_a_module(void **state)
{
	need_node();
	const char *const tiers[] = {
		"--no-concurrent-recompilation",
		format("--no-enable-lazy-source-positions --no-opt %s --always-sparkplug",
		       without_maglev()),
		"--no-enable-lazy-source-positions --jitless",
	};

	shell("mkdir 'my app' && sed '1s/.*/import { createRequire } from \"module\"; "
	      "const require = createRequire(import.meta.url);/' $PROGRAMS/orders.js >'my app/app.mjs'");
	for (size_t i = 0; i < COUNT_OF(tiers); i++) {
		pid_t pid = start("node %s 'my app/app.mjs' 60 2>/dev/null", tiers[i]);
		json_t *rows =
			report("--frames mixed --duration 0.5 --sort symbol,srcline -p %d", pid);

		shell("kill -KILL %d", pid);
		assert_between(
			percent(share(rows, "symbol=add;.*srcline_path=/.*/my app/app.mjs:10;"),
				share(rows, "symbol=add;")),
			70, 101);
	}
}

static void test_a_node_that_starts_later(void **state)
{
	need_node();
	launch("$HEATTOP --format folded --every 0.5 -- node $PROGRAMS/orders.js >stacks");
	await("grep -q 'Builtins_JSEntry.*;main_...;.*serve_...;.*pack_' stacks");
}

/* In replaces.js, the frame after one of depth N has depth N + 1, and the same lane and generation.
 */
static bool is_possible(char *stack)
{
	long depth = -1, lane = -1, generation = 0;
	bool has_gap = false;

	for (char *frame; (frame = strsep(&stack, ";"));) {
		has_gap |= text_after(frame, "[unknown]") || text_equal(frame, "[truncated]");
		if (!text_after(frame, "step_"))
			continue;
		long next_depth = strtol(frame + strlen("step_"), &frame, 10);
		long next_lane = strtol(frame + 1, &frame, 10);
		long next_generation = strtol(frame + 1, NULL, 10);

		if (next_depth <= depth || (next_depth > depth + 1 && !has_gap) ||
		    (lane >= 0 && next_lane != lane) ||
		    (generation && next_generation != generation))
			return false;
		depth = next_depth;
		lane = next_lane;
		generation = next_generation;
		has_gap = false;
	}
	return true;
}

static void assert_all_possible(const char *stacks)
{
	auto_free char *copy = xstrdup(stacks);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		auto_free char *frames = xstrdup(line);

		if (!is_possible(frames))
			give_up("this stack is impossible: %s", line);
	}
}

static void test_replaced_code_never_gets_a_wrong_name(void **state)
{
	static const char *const runs[] = {
		"$PROGRAMS/replaces.js 300",
		"--stress-flush-code $PROGRAMS/replaces.js 20",
		"--stress-compaction $PROGRAMS/replaces.js 200",
		"$PROGRAMS/replaces.js 1000 workers",
	};

	need_node();
	for (size_t i = 0; i < COUNT_OF(runs); i++) {
		pid_t pid = start("node --expose-gc %s", runs[i]);

		assert_all_possible(folded("--duration 0.8 -p %d", pid));
		shell("kill -KILL %d", pid);
	}
}

static void test_nor_when_heattop_is_held_up(void **state)
{
	need_node();
	pid_t pid = start("node --expose-gc $PROGRAMS/replaces.js 400");
	pid_t profiler = launch("$HEATTOP --format folded --every 0.3 -p %d >stacks", pid);

	await("grep -q 'step_0.*step_1.*step_2' stacks");
	for (int i = 0; i < 2; i++)
		shell("kill -STOP %d && sleep 1 && kill -CONT %d && sleep 0.3", profiler, profiler);
	shell("kill %d", profiler);
	assert_int_equal(await_exit(profiler), 0);
	assert_all_possible(shell("cat stacks"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_every_tier_has_names_and_whole_stacks),
		TEST(test_a_worker_thread),
		TEST(test_lines_in_a_module),
		TEST(test_a_node_that_starts_later),
		TEST(test_replaced_code_never_gets_a_wrong_name),
		TEST(test_nor_when_heattop_is_held_up),
	};

	return RUN_TESTS(tests);
}
