/* Script functions as rows: their names, tiers, languages and source lines. */
#include "tests/support/script_world.h"

#include "report/shorten.h"

#define ANY "(.|\n)*"

static struct script_world *create_jvm(void)
{
	return script_world_create("gHotSpotVMStructs", "start;JVM_Clone;deflate");
}

static const char *list_by(struct script_world *scripts, const char *keys, struct query query)
{
	assert_true(sort_keys_parse(keys, &query.keys, &(struct error){ 0 }));
	query.inlines = true;
	return rows_of(world_query(scripts->world, query));
}

static void add_tiers(struct script_world *jvm)
{
	add_stack(jvm, "j:A.a,p/A.java,3,o;j:B.b,p/B.java,7,o", 8);
	add_stack(jvm, "j:A.a,p/A.java,4,o;j:B.b,p/B.java,8,o,i", 4);
	add_stack(jvm, "j:A.a,p/A.java,3,i;j:B.b,p/B.java,7,b;JVM_Clone", 2);
	add_stack(jvm, "j:A.a,p/A.java,3,b;j:B.b,p/B.java,9,i;lib:deflate;k:f1", 1);
}

static void test_all_tiers_are_one_row_but_in_folded_stacks(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();
	struct query mixed = { .frames = MODE_MIXED, .totals = true };

	add_tiers(jvm);
	assert_matches(list_by(jvm, "symbol", mixed),
		       "^.j. B.b=14/15 .k. f1=1/1 .j. A.a=0/15 ... deflate=0/1 $");
	mixed.shape = SHAPE_TOP_DOWN;
	assert_string_equal(list_by(jvm, "symbol", mixed),
			    "[j] A.a=0/15 [j] B.b=14/15 [.] deflate=0/1 [k] f1=1/1 ");
	mixed.shape = SHAPE_NEIGHBOURS;
	mixed.focus_dso = "[jit]";
	mixed.focus_symbol = "B.b";
	assert_string_equal(list_by(jvm, "symbol", mixed),
			    "[j] A.a=0/15 [j] B.b=14/15 [.] deflate=0/1 ");
	assert_string_equal(
		script_stacks(jvm, MODE_MIXED),
		"A.a_[j];B.b_[i] 4\nA.a_[j];B.b_[j] 10\nA.a_[j];B.b_[j];deflate;f1_[k] 1\n");
}

static void test_without_inlined_frames_their_host_has_the_samples(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();

	add_tiers(jvm);
	assert_matches(rows_of(world_query(jvm->world, (struct query){ 0 })),
		       "^.j. B.b=8/8 .j. A.a=4/4 ");
	assert_lacks(script_report(jvm, FORMAT_FOLDED, (struct query){ 0 }), "_.i.");
}

static void test_the_keys_of_language_tier_and_source(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();
	struct query query = { .frames = MODE_MIXED };
	string_vec names = { &(char *){ "B.b" }, 1 };

	add_tiers(jvm);
	assert_string_equal(list_by(jvm, "language", (struct query){ 0 }),
			    "java=12/12 native=2/2 kernel=1/1 ");
	assert_string_equal(list_by(jvm, "language", query), "java=14/14 kernel=1/1 ");
	assert_string_equal(list_by(jvm, "srcfile", query), "B.java=14/14 [unknown]=1/1 ");
	assert_string_equal(list_by(jvm, "srcline", query),
			    "B.java:7=10/10 B.java:8=4/4 [unknown]=1/1 ");
	query.filter.allowed[KEY_SYMBOL] = &names;
	query.totals = true;
	assert_string_equal(list_by(jvm, "tier", query),
			    "C2=8/8 C2 (inlined)=4/4 C1=2/2 interpreter=0/1 ");
	query.keys = (struct sort_keys){ { KEY_LANGUAGE, KEY_SYMBOL, KEY_SRCFILE }, 3 };
	assert_matches(
		script_report(jvm, FORMAT_JSON, query),
		"\"frames\": \"mixed\".*\"symbol\": \"B.b\", \"defined_in\": \"p/B.java\", "
		"\"srcfile\": \"B.java\", \"srcfile_path\": \"p/B.java\", \"language\": \"java\"");
}

static void test_namesakes_get_as_much_of_their_origin_as_tells_them_apart(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();
	struct query query = { 0 };
	string_vec names = { &(char *){ "get [url/index.js]" }, 1 };

	add_stack(jvm, "j:main;j:get,/app/url/index.js", 6);
	assert_string_equal(list_by(jvm, "symbol", query), "[j] get=6/6 ");
	add_stack(jvm, "j:get,/app/fs/index.js", 5);
	add_stack(jvm, "j:get,/app/a.js,,,,7:1", 4);
	add_stack(jvm, "j:get,/app/a.js,,,,9:1", 3);
	add_stack(jvm, "j:get,index.js", 2);
	add_stack(jvm, "j:get", 1);
	assert_string_equal(
		list_by(jvm, "symbol", query),
		"[j] get [url/index.js]=6/6 [j] get [fs/index.js]=5/5 [j] get [a.js:7:1]=4/4 "
		"[j] get [a.js:9:1]=3/3 [j] get [index.js]=2/2 [j] get=1/1 ");
	query.filter.allowed[KEY_SYMBOL] = &names;
	assert_string_equal(list_by(jvm, "symbol", query), "[j] get [url/index.js]=6/6 ");
	query = (struct query){ SHAPE_NEIGHBOURS, .focus_dso = "[jit]", .focus_symbol = "get",
				.focus_origin = "/app/url/index.js" };
	assert_string_equal(list_by(jvm, "symbol", query),
			    "[j] main=0/6 [j] get [url/index.js]=6/6 ");
}

static void test_a_zoom_on_a_function_outlasts_a_new_namesake(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();
	struct query query = { 0 };

	add_stack(jvm, "j:get,/a.js", 2);
	auto_result struct result *before = world_query(jvm->world, query);

	filter_require(&query.filter, KEY_SYMBOL,
		       key_descriptor(KEY_SYMBOL)->value(&before->rows.items->facts));
	add_stack(jvm, "j:get,/b.js", 1);
	auto_result struct result *after = world_query(jvm->world, query);

	assert_int_equal(after->rows.count, 1);
	assert_int_equal(after->rows.items->id, before->rows.items->id);
	assert_string_equal(after->rows.items->facts.symbol, "get [a.js]");
}

static void test_names_are_taken_as_they_are_and_stay_text(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();

	add_stack(jvm, "j:Foo;j:Foo.cold;j:a.part.0;j:_Z3foov;j:</script>\033[2J,\"\n", 1);
	assert_string_equal(
		script_stacks(jvm, MODE_MIXED),
		"Foo_[j];Foo.cold_[j];a.part.0_[j];_Z3foov_[j];</script>\\x1b[2J_[j] 1\n");
	assert_matches(script_report(jvm, FORMAT_HTML, (struct query){ 0 }),
		       "\"\\\\u003c/script\\\\u003e\\\\u005cx1b");
	assert_matches(script_report(jvm, FORMAT_JSON, (struct query){ 0 }),
		       "\\\\u001b.2J\", \"defined_in\": \"\\\\\"\\\\u000a\"");
}

static void test_an_unproven_frame_is_unknown_and_brings_no_advice(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();

	add_stack(jvm, "j:A.a;j:", 100);
	struct result *result = world_query(jvm->world, (struct query){ 0 });

	assert_int_equal(result->notices.count, 0);
	assert_false(result->incomplete);
	assert_string_equal(rows_of(result), "[j] [unknown]=100/100 ");
}

static const char *annotate(struct script_world *scripts, const char *symbol, enum frame_mode mode)
{
	return script_report(scripts, FORMAT_TEXT,
			     (struct query){ .frames = mode,
					     .inlines = true,
					     .listing = { LISTING_MIXED, symbol } });
}

static void test_an_annotation_has_the_source_lines_and_agrees_with_the_list(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();

	shell("mkdir -p project/src/main/java/p && seq -f 'line %%g' 40 >project/src/main/java/p/B.java && touch -d @1 project/src/main/java/p/B.java");
	add_tiers(jvm);
	add_stack(jvm, "j:B.b,p/B.java,30,o", 6);
	const char *text = annotate(jvm, "B.b", MODE_MIXED);

	assert_matches(text, "100.00% +4.76% +B.b  ..jit..\n +B.java:4  line 4" ANY
			     " +50.00% +B.java:7  line 7\n"
			     " +20.00% +B.java:8  line 8\n +4.76% +B.java:9  line 9" ANY
			     "line 12\n +B.java:27" ANY "30.00% +B.java:30 " ANY "line 33\n\n");
	assert_lacks(text, "# !");
	assert_matches(annotate(jvm, "B.b", MODE_ALL), "44.44% +9.52% +B.java:7");
	assert_matches(
		script_report(
			jvm, FORMAT_JSON,
			(struct query){ .inlines = true, .listing = { LISTING_MIXED, "B.b" } }),
		"\"instructions\": .., \"lines\": .*\"samples\": 4, [^}]*\"line\": 8, \"source\": \"line 8\"");
}

static void test_a_line_that_recurses_through_two_tiers_counts_once(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();

	add_stack(jvm, "j:a,A.java,3,i;j:a,A.java,3,o;j:a,A.java,3,o,i;j:b,B.java,5", 1);
	assert_matches(annotate(jvm, "a", MODE_ALL), "\n +100.00% +A.java:3\n");
}

static void test_without_the_file_an_annotation_has_the_line_numbers_and_says_why(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();

	add_stack(jvm, "j:a,p/A.java,3;j:b,node:fs,5;j:c;j:d,d.js;j:stub,,,,s", 1);
	assert_matches(
		annotate(jvm, "a", MODE_ALL),
		"# ! Only line numbers .* p/A.java was not found.*--prefix.\n +100.00% +A.java:3\n");
	assert_matches(annotate(jvm, "b", MODE_ALL), "built into node.\n +100.00% +node:fs:5\n");
	assert_matches(annotate(jvm, "c", MODE_ALL), "does not say where");
	assert_matches(annotate(jvm, "d", MODE_ALL), "100.00% +d.js, at no known line");
	assert_matches(annotate(jvm, "stub", MODE_ALL), "runtime's own generated code");
}

static void test_sources_are_found_by_url_under_the_prefix_and_after_the_exit(void **state)
{
	skip_without("gcc");
	auto_scripts struct script_world *jvm = create_jvm();

	write_file("my app/a.mjs", "by url\n");
	write_file("elsewhere/src/p/B.java", "by prefix\n");
	write_file("project/C.java", "by directory\n");
	add_stack(jvm,
		  format("j:a,file://%s/my%%20app/a.mjs?v=2,1;j:b,p/B.java,1;j:c,C.java,1",
			 scratch_path()),
		  1);
	jvm->world->symbols.source_prefix = (char *)format("%s/elsewhere", scratch_path());
	model_tend(&jvm->world->model);
	shell("rm -r proc/%d", SCRIPT_PID);
	assert_matches(annotate(jvm, "a", MODE_ALL), "by url");
	assert_matches(annotate(jvm, "b", MODE_ALL), "by prefix");
	assert_matches(annotate(jvm, "c", MODE_ALL),
		       "C.java has changed since the process started" ANY "by directory");
}

static void test_a_source_is_read_with_the_rights_of_the_processs_user(void **state)
{
	skip_without("gcc");
	skip_unless(geteuid() == 0, "it needs root");
	auto_scripts struct script_world *jvm = create_jvm();

	write_file(format("proc/%d/status", SCRIPT_PID),
		   "Name:\tvm\nState:\tR\nUid:\t54321\t54321\nGid:\t54321\t54321\n");
	shell("chmod 755 . project && echo secret | tee project/a.js >project/b.js && chmod 600 project/?.js");
	add_stack(jvm, "j:a,a.js,1;j:b,b.js,1", 1);
	assert_matches(annotate(jvm, "a", MODE_ALL), "54321, may not read it");
	shell("rm -r proc/%d", SCRIPT_PID);
	assert_matches(annotate(jvm, "b", MODE_ALL), "54321, may not read it");
}

static void test_a_long_name_keeps_its_class_and_method(void **state)
{
	static const struct {
		const char *name, *origin;
		int columns;
		const char *shown;
	} cases[] = {
		{ "org.apache.catalina.partition.Valve.invoke", "", 42,
		  "org.apache.catalina.partition.Valve.invoke" },
		{ "org.apache.catalina.partition.Valve.invoke", "", 16, "~on.Valve.invoke" },
		{ "org.apache.catalina.partition.Valve.invoke", "", 12, "Valve.invoke" },
		{ "org.apache.StandardWrapperValve.<init>", "", 16, "StandardW~<init>" },
		{ "java.util.Map.put(java.lang.Object, int)", "", 16, "Map.put(java.la~" },
		{ "void [app] Shop::price_items(float64)[OptimizedTier1]", "", 22,
		  "Shop::price_items(flo~" },
		{ "instance void [Core] System.List`1[System.Int32]::.ctor()", "", 20,
		  "List`1[System~.ctor~" },
		{ "a.B.aVeryLongNameOfAMethod", "", 10, "aVeryLong~" },
		{ "(anonymous)", " [checker.js:120:3]", 24, "(anonymous) [checker.js~" },
		{ "parseStatement", " [checker.js:120:3]", 15, "parseStatement" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		auto_buffer struct buffer text = { 0 };
		struct facts facts = { .symbol = format("%s%s", cases[i].name, cases[i].origin),
				       .script.name = cases[i].name };

		shorten_function(&text, &facts, cases[i].columns, "~");
		assert_string_equal(text.bytes, cases[i].shown);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_all_tiers_are_one_row_but_in_folded_stacks),
		TEST(test_without_inlined_frames_their_host_has_the_samples),
		TEST(test_the_keys_of_language_tier_and_source),
		TEST(test_namesakes_get_as_much_of_their_origin_as_tells_them_apart),
		TEST(test_a_zoom_on_a_function_outlasts_a_new_namesake),
		TEST(test_names_are_taken_as_they_are_and_stay_text),
		TEST(test_an_unproven_frame_is_unknown_and_brings_no_advice),
		TEST(test_an_annotation_has_the_source_lines_and_agrees_with_the_list),
		TEST(test_a_line_that_recurses_through_two_tiers_counts_once),
		TEST(test_without_the_file_an_annotation_has_the_line_numbers_and_says_why),
		TEST(test_sources_are_found_by_url_under_the_prefix_and_after_the_exit),
		TEST(test_a_source_is_read_with_the_rights_of_the_processs_user),
		TEST(test_a_long_name_keeps_its_class_and_method),
	};

	return RUN_TESTS(tests);
}
