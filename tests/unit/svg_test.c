/* The flame graph as an image, and both it and the page with hostile names in a browser. */
#include "report/flame_layout.h"
#include "tests/support/made_report.h"

#include <locale.h>

static void add_stack(struct world *world, pid_t pid, unsigned first, size_t depth)
{
	struct made_sample sample = { pid, pid, .period = MILLISECOND, .depth = depth };

	for (unsigned i = 0; i < depth; i++)
		sample.functions[i] = first + i;
	world_sample(world, &sample);
}

static void test_processes_are_the_first_level_if_there_are_several(void **state)
{
	static const char *const names[] = { "app",    "db",     "db",     "worker",
					     "worker", "worker", "worker", "worker" };
	struct world *world = world_create(usual_history());

	for (pid_t i = 0; i < (pid_t)COUNT_OF(names); i++) {
		world_name(world, 10 + i, 10 + i, names[i], false);
		add_stack(world, 10 + i, 1, 2);
		world_advance(world, world->time + SECOND);
	}
	assert_lacks(made_report(world, FORMAT_SVG, (struct query){ .window.to = SECOND }),
		     "<title>app");
	assert_matches(made_report(world, FORMAT_SVG, (struct query){ .window.to = 2 * SECOND }),
		       "<title>app");
	const char *image = made_report(world, FORMAT_SVG, (struct query){ 0 });

	assert_matches(image,
		       "<title>worker \\(5 processes\\)\n62.50%.*\n"
		       ".*<title>f2 .*\n62.50%.*\n.*<title>f1 .*\n62.50%.*\n<svg x=\"747.5\" ");
	assert_matches(image, "<title>app \\(10\\)\n12.50%");
	assert_matches(image, "<title>db \\(12\\)\n12.50%");
	assert_lacks(image, "<script|href|not drawn");
	world_destroy(world);
}

/* A tree of that many stacks of that depth, which share only a trunk. */
static struct flame_layout lay_out_comb(struct result *result, unsigned trunk, unsigned stacks,
					unsigned depth)
{
	struct row row = { .role = ROW_FRAME, .has_children = true, .total.weight = stacks };

	result->window.matched.weight = stacks;
	for (; row.depth < trunk; row.depth++)
		vec_push(&result->rows, row);
	row.total.weight = 1;
	for (unsigned stack = 0; stack < stacks; stack++) {
		row.facts.symbol = format("f%u", stack);
		for (row.depth = trunk; row.depth < trunk + depth; row.depth++) {
			row.has_children = row.depth + 1 < trunk + depth;
			vec_push(&result->rows, row);
		}
	}
	return flame_lay_out(result, 1000);
}

static void test_a_deep_graph_is_folded_and_a_wide_one_thinned(void **state)
{
	struct result deep = { 0 }, wide = { 0 };
	struct flame_layout layout = lay_out_comb(&deep, 5000, 2, 1);

	assert_int_equal(layout.levels, 8);
	assert_int_equal(layout.boxes.items[3].kind, BOX_FOLD);
	assert_int_equal(layout.boxes.items[3].last - layout.boxes.items[3].first + 1, 4995);
	assert_string_equal(vec_last(&layout.boxes).first->facts.symbol, "f1");
	vec_free(&layout.boxes);
	layout = lay_out_comb(&wide, 1, 1000, 5);
	assert_int_equal(layout.boxes.count, 2);
	assert_true(layout.least_weight);
	vec_free(&layout.boxes);
	vec_free(&deep.rows);
	vec_free(&wide.rows);
}

static const char *hostile_report(enum format format)
{
	struct world *world = world_create(usual_history());
	struct made_report made;

	world_name(world, 10, 10, "<a>]]>\xef\xbf\xbe\xff\"", false);
	world_name(world, 11, 11, "関数\xe2\x80\xae\xe2\x80\xac", false);
	for (unsigned i = 1; i < 8; i++)
		for (unsigned times = 0; times < i * i; times++)
			add_stack(world, 10 + (pid_t)i % 2, 10 * i, 3);
	world_advance(world, SECOND);
	made_report_ask(&made, world, format, (struct query){ 0 });
	made_report_rename(&made, "f7", HOSTILE_NAME);
	made_report_rename(&made, "f6", "関数関数関数関数関数関数関数関数関数関数関数関数");
	made_report_rename(&made, "f5", "WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW");
	made.query.filter.text = made.scope.cgroup = HOSTILE_NAME;
	snprintf(made.status.hostname, sizeof made.status.hostname, "%.60s", HOSTILE_NAME);
	vec_push(&made.result->notices, xstrdup(HOSTILE_NAME));
	world_destroy(world);
	return made_report_write(&made);
}

/* As it is shown. */
#define CLEAN_NAME                                                                                          \
	"String.raw`]]` + String.raw`></title></text></svg></` + String.raw`script><img src=x>&amp;\"'` + " \
	"'\\\\x0a\\\\x1b[2J\\\\xff\\\\xc0'"

/* It counts the labels that stick out, and the elements that a name might have made. */
#define IMAGE_VISITOR                                                                      \
	"<script><![CDATA[const all = (query) => [...document.querySelectorAll(query)];\n" \
	"const seen = [all('parsererror, img').length, all('svg svg').length,\n"           \
	"all('text').filter((text) => text.getBBox().x + text.getBBox().width >\n"         \
	"  text.parentNode.width.baseVal.value + 1).length,\n"                             \
	"all('svg svg title').filter((title) => title.textContent.startsWith(" CLEAN_NAME  \
	")).length];\n"                                                                    \
	"document.documentElement.textContent = 'seen ' + seen.join(' ');]]></script></svg>"

static void test_the_image_in_a_browser(void **state)
{
	skip_without("chromium");
	const char *image = hostile_report(FORMAT_SVG);

	assert_true(text_ends_with(image, "</svg>\n"));
	assert_lacks(image, "\033|\xe2\x80\xae|\xe2\x81\xa6|\xd8\x9c|\xe2\x81\xa9|\xe2\x80\xac");
	write_file("image.svg", format("%.*s%s", (int)(strlen(image) - strlen("</svg>\n")), image,
				       IMAGE_VISITOR));
	assert_matches(browse("image.svg"), "seen 0 24 0 3");
}

#define PAGE_VISITOR                                                                        \
	"<script>const name = " CLEAN_NAME ";\n"                                            \
	"const has = (query) => [...document.querySelectorAll(query)]\n"                    \
	"  .filter((element) => element.textContent.includes(name)).length;\n"              \
	"document.body.textContent = ['seen', document.images.length, has('head title'),\n" \
	"  has('#filter'), has('#notices li'), has('.frame')].join(' ');</script>"

static void test_the_page_with_hostile_names_in_a_browser(void **state)
{
	skip_without("chromium");
	write_file("page.html", format("%s%s", hostile_report(FORMAT_HTML), PAGE_VISITOR));
	assert_matches(browse("page.html"), "seen 0 1 1 1 3");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_processes_are_the_first_level_if_there_are_several),
		TEST(test_a_deep_graph_is_folded_and_a_wide_one_thinned),
		TEST(test_the_image_in_a_browser),
		TEST(test_the_page_with_hostile_names_in_a_browser),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	return RUN_TESTS(tests);
}
