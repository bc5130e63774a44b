/* What the modes of frames make of a runtime's stacks. */
#include "tests/support/script_world.h"

#include "runtime/roles/roles.h"
#include "runtime/runtimes.h"

#define GC "[garbage collection]"

static struct script_world *create_jvm(void)
{
	return script_world_create(
		"gHotSpotVMStructs",
		"start;JavaCalls::call;JVM_Clone;deflate;memset;WorkerThread::run;G1EvacuateRegionsTask::work;"
		"oopDesc::size;G1CollectedHeap::mem_allocate;CompileBroker::compiler_thread_loop;"
		"CompileBroker::invoke_compiler_on_method;PhaseChaitin::Split;ZMark::drain");
}

static struct script_world *create_node(void)
{
	return script_world_create(
		"node_module_register",
		"node::Start;Builtins_InterpreterEntryTrampoline;Builtins_LdaZeroHandler;Builtins_ArrayMap;"
		"node::Zlib::Write;deflate;std::sort;v8::internal::Compiler::Compile;"
		"v8::internal::Heap::CollectGarbage;v8::internal::Compiler::PostInstantiation");
}

static const char *list(struct script_world *scripts, struct query query)
{
	query.inlines = true;
	return rows_of(world_query(scripts->world, query));
}

static void test_a_runtimes_frames_below_a_script_function_are_its_own(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();

	add_stack(jvm,
		  "start;j:call_stub,,,,s;j:A.a;JVM_Clone;JavaCalls::call;j:call_stub,,,,s;j:B.b;?",
		  1);
	add_stack(jvm, "start;j:A.a;j:arraycopy,,,,s", 2);
	add_stack(jvm, "start;j:A.a;lib:deflate;JVM_Clone", 3);
	add_stack(jvm, "start;j:A.a;G1CollectedHeap::mem_allocate;lib:memset;k:f1", 4);
	add_stack(jvm, "start;JavaCalls::call", 5);
	assert_string_equal(script_stacks(jvm, MODE_MIXED),
			    "start;A.a_[j] 2\n"
			    "start;A.a_[j];deflate 3\n"
			    "start;A.a_[j];memset;f1_[k] 4\n"
			    "start;JavaCalls::call 5\n"
			    "start;call_stub_[j];A.a_[j];B.b_[j] 1\n");
	assert_string_equal(script_stacks(jvm, MODE_ALL), script_stacks(jvm, MODE_NATIVE));
	assert_matches(script_stacks(jvm, MODE_ALL),
		       "A.a_.j.;JVM_Clone;JavaCalls::call;call_stub_.j.;B.b_.j.;.unknown. 1\n");
}

static void add_work(struct script_world *jvm)
{
	add_stack(jvm, "WorkerThread::run;G1EvacuateRegionsTask::work;ZMark::drain;oopDesc::size",
		  8);
	add_stack(jvm, "WorkerThread::run;G1EvacuateRegionsTask::work;lib:memset", 4);
	add_stack(
		jvm,
		"CompileBroker::compiler_thread_loop;CompileBroker::invoke_compiler_on_method;PhaseChaitin::Split",
		2);
	add_stack(jvm, "j:A.a;JVM_Clone;ZMark::drain;PhaseChaitin::Split", 1);
}

static void test_collecting_and_compiling_are_labelled(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();

	add_work(jvm);
	assert_string_equal(script_stacks(jvm, MODE_MIXED),
			    "A.a_[j];" GC " 1\n"
			    "CompileBroker::compiler_thread_loop;[compilation] 2\n"
			    "WorkerThread::run;" GC " 8\n"
			    "WorkerThread::run;" GC ";memset 4\n");
	assert_string_equal(
		script_stacks(jvm, MODE_ALL),
		"A.a_[j];JVM_Clone;" GC ";ZMark::drain;PhaseChaitin::Split 1\n"
		"CompileBroker::compiler_thread_loop;[compilation];CompileBroker::invoke_compiler_on_method;PhaseChaitin::Split 2\n"
		"WorkerThread::run;" GC
		";G1EvacuateRegionsTask::work;ZMark::drain;oopDesc::size 8\n"
		"WorkerThread::run;" GC ";G1EvacuateRegionsTask::work;memset 4\n");
	assert_lacks(script_stacks(jvm, MODE_NATIVE), "garbage|compilation");
	assert_matches(list(jvm, (struct query){ .frames = MODE_MIXED, .totals = true }),
		       "^.garbage collection.=9/13 ... memset=4/4 .compilation.=2/2 ");
	assert_matches(list(jvm, (struct query){ .frames = MODE_ALL, .totals = true }),
		       "^... oopDesc::size=8/8 .* .garbage collection.=0/13 ");
}

static void test_only_a_runtimes_file_has_such_functions(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();

	add_stack(jvm, "lib:start;lib:G1EvacuateRegionsTask::work;lib:PhaseChaitin::Split", 1);
	for (enum frame_mode mode = 0; mode < FRAME_MODES; mode++) {
		assert_string_equal(script_stacks(jvm, mode),
				    "start;G1EvacuateRegionsTask::work;PhaseChaitin::Split 1\n");
		assert_lacks(script_report(jvm, FORMAT_JSON, (struct query){ .frames = mode }),
			     "frames");
	}
}

static void test_a_list_without_totals_folds_too_and_reads_stacks_only_for_that(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();
	const struct filter_cache *cache = &jvm->world->model.querier.totals_cache.filter;
	struct query query = { .frames = MODE_MIXED, .quick = true };

	add_stack(jvm, "start;j:A.a;JVM_Clone;lib:memset", 3);
	add_stack(jvm, "start;j:B.b;j:A.a", 1);
	assert_string_equal(list(jvm, query), "[.] memset=3/3 [j] A.a=1/1 ");
	assert_int_equal(cache->path_of_stack.count, 1);
	add_stack(jvm, "start;j:A.a;JVM_Clone", 4);
	add_stack(jvm, "start;j:B.b;JVM_Clone", 2);
	add_stack(jvm, "ZMark::drain", 1);
	assert_string_equal(list(jvm, query), "[j] A.a=5/5 [.] memset=3/3 [j] B.b=2/2 " GC "=1/1 ");
	query.frames = MODE_ALL;
	assert_string_equal(list(jvm, query),
			    "[.] JVM_Clone=6/6 [.] memset=3/3 [j] A.a=1/1 [.] ZMark::drain=1/1 ");
}

static void test_a_filter_and_its_timeline_see_what_was_folded(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();
	struct query query = { .timeline = true, .quick = true };

	add_stack(jvm, "start;j:A.a;JVM_Clone", 4);
	add_stack(jvm, "start;JVM_Clone", 2);
	add_stack(jvm, "start;j:A.a", 1);
	world_advance(jvm->world, jvm->world->time + SECOND);
	filter_require(&query.filter, KEY_LANGUAGE, (struct key_value){ "java" });
	for (query.frames = MODE_ALL; query.frames <= MODE_MIXED; query.frames++) {
		auto_result struct result *result = world_query(jvm->world, query);

		assert_int_equal(result->window.shown.samples, query.frames == MODE_MIXED ? 5 : 1);
		assert_int_equal(result->timeline.items[0].amount.samples,
				 result->window.shown.samples);
	}
}

static void test_native_frames_are_those_of_the_machines_stack(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *node = create_node();

	add_stack(node,
		  "node::Start;j:a,,,i,a;Builtins_InterpreterEntryTrampoline;j:b,,,o;j:c,,,o,i", 2);
	add_stack(node, "node::Start;j:d,,,i;j:,,,i", 1);
	assert_string_equal(script_stacks(node, MODE_NATIVE),
			    "node::Start;Builtins_InterpreterEntryTrampoline;b_[j];c_[i] 2\n"
			    "node::Start;Interpreter_[j];Interpreter_[j] 1\n");
	assert_string_equal(list(node, (struct query){ .frames = MODE_NATIVE }),
			    "[j] c=2/2 [j] Interpreter=1/1 ");
}

static void test_an_interpreter_is_folded_only_into_the_function_that_it_runs(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *node = create_node();

	add_stack(node, "j:a;j:b,,,i,a;Builtins_InterpreterEntryTrampoline;Builtins_LdaZeroHandler",
		  2);
	add_stack(node, "j:a;Builtins_InterpreterEntryTrampoline;Builtins_LdaZeroHandler", 1);
	assert_string_equal(script_stacks(node, MODE_MIXED),
			    "a_[j];Builtins_InterpreterEntryTrampoline 1\na_[j];b_[j] 2\n");
}

static void test_libraries_that_are_linked_into_node_stay(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *node = create_node();

	add_stack(node, "j:a;Builtins_ArrayMap;node::Zlib::Write;deflate;?;std::sort", 1);
	add_stack(node,
		  "j:a;node::Zlib::Write;?;std::sort;v8::internal::Compiler::PostInstantiation", 2);
	add_stack(
		node,
		"j:a;v8::internal::Compiler::Compile;?;v8::internal::Heap::CollectGarbage;j:b;Builtins_ArrayMap",
		3);
	assert_string_equal(script_stacks(node, MODE_MIXED),
			    "a_[j] 2\n"
			    "a_[j];[compilation];" GC ";b_[j] 3\n"
			    "a_[j];deflate;[unknown];std::sort 1\n");
}

static void test_a_wait_counts_for_the_label_or_the_script_function(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();

	add_wait(jvm, "j:A.a;JVM_Clone;k:f1;k:f2", 2);
	add_wait(jvm, "j:A.a;ZMark::drain;k:f1", 1);
	assert_string_equal(
		list(jvm, (struct query){ .frames = MODE_MIXED, .measure = MEASURE_WAITS }),
		"[j] A.a=2/2 " GC "=1/1 ");
}

/* As folded stacks would have them, but for the marks. */
static const char *traces_of(struct script_world *scripts, enum frame_mode mode)
{
	auto_result struct result *result = world_query(
		scripts->world, (struct query){ .frames = mode, .inlines = true, .traces = true });
	const struct traces *traces = &result->traces;
	auto_buffer struct buffer text = { 0 };

	vec_foreach(trace, &traces->all) {
		for (size_t at = trace->depth; at--;) {
			size_t site = traces->steps.items[trace->first_step + at];

			buffer_printf(&text, "%s%s",
				      traces->frames.items[traces->sites.items[site].first_frame]
					      .function,
				      at ? ";" : "");
		}
		buffer_printf(&text, " %d\n", (int)trace->amount.samples);
	}
	write_file("traces", text.bytes);
	return shell("LC_ALL=C sort traces");
}

static void test_pprof_has_the_same_stacks_in_every_mode(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();

	add_work(jvm);
	add_stack(jvm, "start;j:B.b,,,i;JVM_Clone;j:C.c,,,i,a;JavaCalls::call;lib:deflate;k:f3", 5);
	add_stack(jvm, "j:D.d,,,i,a", 6);
	for (enum frame_mode mode = 0; mode < FRAME_MODES; mode++) {
		write_file("folded", script_stacks(jvm, mode));
		assert_string_equal(traces_of(jvm, mode),
				    shell("sed 's/_\\[.\\]//g' folded | LC_ALL=C sort"));
	}
}

static void test_the_names_in_a_perf_map_are_script_functions_or_stubs(void **state)
{
	const struct runtime *v8 = runtime_of_function("JS:*a"),
			     *jvm = runtime_of_function("Interpreter");

	assert_int_equal(role_of_announced(v8, "JS:*visit /a.js:1:1"), ROLE_SCRIPT);
	assert_int_equal(role_of_announced(v8, "BytecodeHandler:Star0"), ROLE_RUNTIME);
	assert_int_equal(role_of_announced(jvm, "Interpreter"), ROLE_SCRIPT);
	assert_int_equal(role_of_announced(jvm, "G1Thing app.Phase.run()"), ROLE_SCRIPT);
	assert_int_equal(role_of_announced(&unknown_runtime, "Builtin:x"), ROLE_SCRIPT);
	assert_string_equal(language_name(runtime_language(v8)), "javascript");
	assert_string_equal(language_name(runtime_language(&unknown_runtime)), "other");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_runtimes_frames_below_a_script_function_are_its_own),
		TEST(test_collecting_and_compiling_are_labelled),
		TEST(test_only_a_runtimes_file_has_such_functions),
		TEST(test_a_list_without_totals_folds_too_and_reads_stacks_only_for_that),
		TEST(test_a_filter_and_its_timeline_see_what_was_folded),
		TEST(test_native_frames_are_those_of_the_machines_stack),
		TEST(test_an_interpreter_is_folded_only_into_the_function_that_it_runs),
		TEST(test_libraries_that_are_linked_into_node_stay),
		TEST(test_a_wait_counts_for_the_label_or_the_script_function),
		TEST(test_pprof_has_the_same_stacks_in_every_mode),
		TEST(test_the_names_in_a_perf_map_are_script_functions_or_stubs),
	};

	return RUN_TESTS(tests);
}
