#include "tests/support/support.h"

#include "base/hash.h"
#include "base/interner.h"
#include "base/parse.h"
#include "base/ranges.h"
#include "base/strpool.h"
#include "base/u64map.h"
#include "os/file.h"
#include "os/path_walk.h"
#include "os/safe_open.h"
#include "report/shorten.h"

#include <locale.h>

static void test_the_map_agrees_with_an_array(void **state)
{
	CLEANUP(u64map_deinit) struct u64map map = { 0 };
	uint64_t values[200] = { 0 };

	for (int round = 0; round < 20000; round++) {
		uint64_t key = draw(COUNT_OF(values)), other = draw(COUNT_OF(values));

		values[key] = draw(2) ? 0 : 1 + draw(1000);
		if (values[key])
			u64map_set(&map, key, values[key]);
		else
			u64map_remove(&map, key);
		assert_int_equal(u64map_get(&map, key), values[key]);
		assert_int_equal(u64map_get(&map, other), values[other]);
	}
}

static void test_interned_ids_are_stable_and_freed_ones_are_reused(void **state)
{
	CLEANUP(interner_clear) struct interner table = INTERNER_OF(uint64_t);
	uint8_t keep_ids[1001] = { 0 };

	for (uint64_t key = 1; key <= 1000; key++) {
		assert_int_equal(intern(&table, &key, sizeof key), key);
		keep_ids[key] = key % 2 == 0;
	}
	interner_retain(&table, keep_ids);
	for (uint64_t key = 1; key <= 1000; key++)
		assert_int_equal(interner_find(&table, &key, sizeof key), key % 2 ? 0 : key);
	assert_int_equal(intern(&table, &(uint64_t){ 5000 }, sizeof(uint64_t)), 1);
}

static void test_the_pool_frees_what_is_not_kept(void **state)
{
	CLEANUP(strpool_deinit) struct strpool pool = { 0 };
	uint32_t first = strpool_intern(&pool, "first"), second = strpool_intern(&pool, "second");

	assert_int_equal(strpool_intern(&pool, ""), 0);
	strpool_retain(&pool, (uint8_t[]){ 0, 0, 1 });
	assert_int_equal(strpool_intern(&pool, "second"), second);
	assert_int_equal(strpool_intern(&pool, "third"), first);
	assert_string_equal(strpool_text(&pool, first), "third");
}

static void test_times_and_sizes_as_people_type_them(void **state)
{
	static const struct {
		bool (*parse)(const char *, uint64_t *);
		const char *text;
		uint64_t value; /* 0 for a refusal */
	} cases[] = {
		{ parse_duration, "2", 2 * SECOND },
		{ parse_duration, " 0.5 ", SECOND / 2 },
		{ parse_duration, "0,5", SECOND / 2 },
		{ parse_duration, ".3s", 300 * MILLISECOND },
		{ parse_duration, "5 Min", 5 * MINUTE },
		{ parse_duration, "250ms", SECOND / 4 },
		{ parse_duration, "1,000" },
		{ parse_duration, "-1" },
		{ parse_duration, "1e3" },
		{ parse_duration, "" },
		{ parse_duration, "99999999999999h" },
		{ parse_duration, "s" },
		{ parse_size, "64M", 64 * MIB },
		{ parse_size, "1.5 kib", 1536 },
		{ parse_size, "3x" },
		{ parse_count, "4k", 4000 },
		{ parse_count, "997Hz", 997 },
		{ parse_count, "1.5" },
		{ parse_unsigned, "010", 10 },
		{ parse_unsigned, "0X1f\r\n", 31 },
		{ parse_unsigned, "18446744073709551616" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint64_t value = 0;

		if (!cases[i].parse(cases[i].text, &value))
			value = 0;
		if (value != cases[i].value)
			give_up("'%s' gave %ju", cases[i].text, (uintmax_t)value);
	}
}

static void test_lists(void **state)
{
	CLEANUP(int_vec_free) int_vec cpus = { 0 };
	CLEANUP(string_vec_free) string_vec names = { 0 };

	assert_true(parse_ranges("3, 0 - 1,1\n", 8, &cpus));
	assert_int_equal(cpus.count, 3);
	assert_memory_equal(cpus.items, ((int[]){ 0, 1, 3 }), 3 * sizeof(int));
	assert_false(parse_ranges("2-", 8, &cpus));
	assert_false(parse_ranges("0-8", 8, &cpus));
	assert_false(parse_ranges(",", 8, &cpus));
	split_names("map<int, int>::find, main,", &names);
	assert_int_equal(names.count, 2);
	assert_string_equal(names.items[0], "map<int, int>::find");
	split_names("A::operator<,A::operator<<(int, B),run<fn() -> u8, u8>,my_operator<a, b>",
		    &names);
	assert_int_equal(names.count, 6);
	assert_string_equal(names.items[3], "A::operator<<(int, B)");
	assert_string_equal(names.items[5], "my_operator<a, b>");
}

static const char *cleaned(const char *text)
{
	struct buffer out = { 0 };

	text_clean(&out, text);
	return keep(buffer_take(&out));
}

static void test_foreign_text_cannot_drive_a_terminal(void **state)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_string_equal(cleaned("a\033[2J\n\x7f"), "a\\x1b[2J\\x0a\\x7f");
	assert_string_equal(cleaned("\xc2\x9b \xc0\xaf \xed\xa0\x80 \xe6\x97"),
			    "\\xc2\\x9b \\xc0\\xaf \\xed\\xa0\\x80 \\xe6\\x97");
	assert_string_equal(cleaned("日本é"), "日本é");
	assert_int_equal(text_width("日本é"), 5);
	assert_int_equal(text_fit("日本é", 3), strlen("日"));
	setlocale(LC_CTYPE, "C");
	assert_string_equal(cleaned("é"), "\\xc3\\xa9");
}

static void test_ranges_are_sorted_stably_and_found(void **state)
{
	static const uint64_t masks[] = { 0xff, 0xff00ff, 0xf000000f00f0, UINT64_MAX };

	for (size_t round = 0; round < 200; round++) {
		VEC(struct address_range) ranges = { 0 }; /* `end` is the place that it came from */

		for (uint64_t count = draw(300), i = 0; i < count; i++)
			vec_push(&ranges,
				 { hash_mix(round, i) & masks[round % COUNT_OF(masks)], i });
		ranges_sort(&ranges);
		for (size_t i = 0; i < ranges.count; i++) {
			const struct address_range *own = &ranges.items[i];
			bool is_repeated = i + 1 < ranges.count && own[1].start == own->start;

			assert_int_equal(own->start, hash_mix(round, own->end) &
							     masks[round % COUNT_OF(masks)]);
			assert_true(is_repeated ? own->end < own[1].end
						: ranges_up_to(&ranges, own->start) == i + 1);
			assert_true(!i || own[-1].start <= own->start);
		}
		vec_free(&ranges);
	}
}

static void test_pairs_of_small_numbers_have_different_hashes(void **state)
{
	CLEANUP(u64map_deinit) struct u64map seen = { 0 };

	for (uint64_t pair = 0; pair < 300 * 300; pair++)
		u64map_set(&seen, hash_mix(pair / 300, pair % 300), 1);
	assert_int_equal(seen.count, 300 * 300);
}

static const char *shortened(const char *symbol, int columns)
{
	struct buffer out = { 0 };

	shorten_symbol(&out, symbol, columns, "~");
	return keep(buffer_take(&out));
}

static void test_a_functions_own_name_stays_visible(void **state)
{
	const char *insert =
		"std::vector<std::pair<int, int>, std::allocator<std::pair<int, int> > >::push_back";

	assert_string_equal(shortened(insert, 200), insert);
	assert_string_equal(shortened(insert, 60),
			    "std::vector<pair<int, int>, allocator<pair<~> > >::push_back");
	assert_string_equal(
		shortened("<alloc::vec::Vec<T,A> as core::iter::Extend<T>>::extend", 32),
		"<Vec<T,A> as Extend<T>>::extend");
	assert_string_equal(shortened("core::iter::map_fold::<u8, u16>::{closure#0}", 14),
			    "map_fold::<~>~");
	assert_string_equal(shortened("slices.sort[go.shape.struct { a/b.c reflect.Value }]", 20),
			    "slices.sort[~]");
	assert_string_equal(shortened(insert, 30), "std::vector<~>::push_back");
	assert_string_equal(shortened(insert, 14), "~~>::push_back");
	assert_string_equal(shortened(insert, 5), "push~");
	assert_string_equal(shortened("box<some, long, list>::operator<<", 20),
			    "box<~>::operator<<");
	assert_string_equal(shortened("example.org/a/b.(*T).Method", 12), "~(*T).Method");
	assert_string_equal(shortened("tcp_sendmsg_locked.cold", 12), "tcp_sendmsg~");
	assert_string_equal(shortened("read_integer [vfscanf.c]", 10), "read_inte~");
	assert_string_equal(shortened("read_unsigned_integer [a.c]", 16), "read_unsi~ [a.c]");
	assert_string_equal(shortened("get_height | get_width [shared]", 20),
			    "get_height~ [shared]");
	assert_string_equal(shortened("app::work::h0123456789abcdef", 12), "work::h0123~");
	assert_string_equal(shortened("libclang.so.14+0x27e4010", 14), "~.14+0x27e4010");
	assert_string_equal(shortened(insert, 0), "");
}

static const char *read_in_root(const char *path)
{
	auto_close int root = open_root("root"), fd = open_regular_in(root, path);
	char text[16] = "";

	file_read_at(fd, text, sizeof text - 1, 0);
	return format("%s", fd < 0 ? "refused" : text);
}

static void test_no_path_leads_out_of_a_root_or_to_anything_but_a_file(void **state)
{
	write_file("secret", "outside");
	write_file("root/secret", "inside");
	shell("cd root && mkdir d && ln -s /secret d/absolute && ln -s ../../../secret d/relative && ln -s loop loop && "
	      "ln -s /proc/self/cwd magic && mkfifo fifo");
	assert_string_equal(read_in_root("/../secret"), "inside");
	assert_string_equal(read_in_root("d/absolute"), "inside");
	assert_string_equal(read_in_root("/d/./relative"), "inside");
	assert_string_equal(read_in_root("magic/secret"), "refused");
	assert_string_equal(read_in_root("loop"), "refused");
	assert_string_equal(read_in_root("fifo"), "refused");
	assert_string_equal(read_in_root("d"), "refused");
	assert_int_equal(open_regular("/dev/zero"), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_pairs_of_small_numbers_have_different_hashes),
		TEST(test_ranges_are_sorted_stably_and_found),
		TEST(test_the_map_agrees_with_an_array),
		TEST(test_interned_ids_are_stable_and_freed_ones_are_reused),
		TEST(test_the_pool_frees_what_is_not_kept),
		TEST(test_times_and_sizes_as_people_type_them),
		TEST(test_lists),
		TEST(test_foreign_text_cannot_drive_a_terminal),
		TEST(test_a_functions_own_name_stays_visible),
		TEST(test_no_path_leads_out_of_a_root_or_to_anything_but_a_file),
	};

	return RUN_TESTS(tests);
}
