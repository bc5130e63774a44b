/* The parts of pushing, with made-up results and a mock of the server. */
#include "tests/support/pyroscope.h"

#include "base/log.h"
#include "push/base64.h"
#include "push/bookmark.h"
#include "push/endpoint.h"
#include "push/headers.h"
#include "push/intervals.h"
#include "push/limits.h"
#include "push/pusher.h"
#include "push/request.h"
#include "push/secrets.h"
#include "push/sender.h"

#include <errno.h>
#include <fcntl.h>

#define METHOD "/push.v1.PusherService/Push"
#define CONTAINER "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static const char *problem_with(struct push_settings settings)
{
	struct error error;

	if (push_settings_check(&settings, &error))
		return "";
	assert_true(error.usage);
	return format("%s", error.message);
}

static void test_urls(void **state)
{
	static const struct {
		const char *text, *url, *credentials;
	} good[] = {
		{ "http://a", "http://a" METHOD },
		{ "HTTPS://a.example:4040/", "HTTPS://a.example:4040" METHOD },
		{ "http://[::1]:1/base//?k=v/", "http://[::1]:1/base" METHOD "?k=v/" },
		{ "http://a" METHOD "/", "http://a" METHOD },
		{ "https://me@example.org:p%2Fw%00%@a", "https://a" METHOD,
		  "me@example.org:p/w%00%" },
		{ "https://token@a?k", "https://a" METHOD "?k", "token:" },
	};
	static const char *const bad[] = {
		"",
		"hush:4040",
		"file:///hush",
		"http://",
		"http://:1",
		"http://a:0",
		"http://a:",
		"http://a:65536",
		"http://me:hush",
		"http://me:1/hush@a",
		"http://me:1?hush@a",
		"http://a#hush",
		"http://a/hu sh",
		"http://[::1",
		"http://[]",
		"http://me:hush@",
	};

	for (size_t i = 0; i < COUNT_OF(good); i++) {
		auto_endpoint struct endpoint endpoint;

		assert_true(endpoint_parse(&endpoint, good[i].text, &(struct error){ 0 }));
		assert_string_equal(endpoint.url, good[i].url);
		assert_string_equal(endpoint.credentials ? endpoint.credentials : "",
				    good[i].credentials ? good[i].credentials : "");
		assert_lacks(endpoint.shown, "[@?]");
	}
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		assert_matches(problem_with((struct push_settings){ bad[i] }), "--push");
		assert_lacks(problem_with((struct push_settings){ bad[i] }), "hush");
	}
	assert_matches(problem_with((struct push_settings){ "http://a", .every = HOUR }), "30m");
}

static void test_the_command_line_is_logged_without_secrets(void **state)
{
	static const char *const words[][2] = {
		{ "a@b?c", "a@b?c" },
		{ "http://a/b", "http://a/b" },
		{ "--push=https://me:p@w@a/b?k=v", "--push=https://***@a/b?***" },
		{ "http://me:p/w@a", "http://***@a" },
		{ "http://me:p?w@a", "http://***" },
	};

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		auto_buffer struct buffer shown = { 0 };

		endpoint_hide_secrets(&shown, words[i][0]);
		assert_string_equal(shown.bytes, words[i][1]);
	}
}

static const char *problem_with_label(const char *word)
{
	return problem_with(
		(struct push_settings){ "http://a", .labels = { (char *[]){ (char *)word }, 1 } });
}

static void test_labels_are_checked(void **state)
{
	struct push_settings settings = { "http://a" };

	assert_string_equal(problem_with_label("_zone2=a=b \"Köln\""), "");
	assert_matches(problem_with_label("zone"), "NAME=VALUE");
	assert_matches(problem_with_label("zone="), "NAME=VALUE");
	assert_matches(problem_with_label("=a"), "NAME=VALUE");
	assert_matches(problem_with_label("2nd=a"), "no name");
	assert_matches(problem_with_label("k8s.pod=a"), "no name");
	assert_matches(problem_with_label("__name__=a"), "reserved");
	assert_matches(problem_with_label("reason=a"), "reserved");
	assert_matches(problem_with_label("zone=K\xf6ln"), "UTF-8");
	assert_matches(problem_with_label(format("zone=%02049d", 0)), "2048");
	for (int i = 0; i < 2 * MAX_USER_LABELS; i++)
		vec_push(&settings.labels, xasprintf("n%d=%d", i % MAX_USER_LABELS, i));
	assert_string_equal(problem_with(settings), "");
	vec_push(&settings.labels, xstrdup("more=1"));
	assert_matches(problem_with(settings), "24 labels");
	string_vec_free(&settings.labels);
}

static void test_services(void **state)
{
	static const char *const cases[][3] = {
		{ "/system.slice/nginx.service", "worker", "nginx.service" },
		{ "/system.slice/docker-" CONTAINER ".scope", "java", "0123456789ab" },
		{ "/machine.slice/machine-db.scope", "qemu", "machine-db.scope" },
		{ "/user.slice/user-1.slice/user@1.service/app.slice/a.service", "b", "a.service" },
		{ "/user.slice/user-1.slice/user@1.service/tmux-spawn-7.scope", "make", "make" },
		{ "/user.slice/user-1.slice/session-4.scope", "make", "make" },
		{ "/system.slice/run-r4f2.scope", "make", "make" },
		{ "/init.scope", "systemd", "systemd" },
		{ "/", "kworker/3:1-events", "kworker" },
		{ "/batch", "/odd", "/odd" },
		{ "", "make", "make" },
		{ "", "", "[unknown]" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(service_of(cases[i][0], cases[i][1]).text, cases[i][2]);
}

/* Returns the headers between bars, or the message. */
static const char *parse(const char *bytes, size_t size)
{
	CLEANUP(string_vec_free) string_vec headers = { 0 };
	struct buffer all = { 0 };
	struct error error;

	if (!headers_parse(bytes, size, "file", &headers, &error))
		return format("%s", error.message);
	vec_foreach(header, &headers)
		buffer_printf(&all, "%s|", *header);
	return keep(buffer_take(&all));
}

#define PARSE(literal) parse(literal, sizeof(literal) - 1)

static void test_headers_as_people_save_them(void **state)
{
	assert_string_equal(PARSE(""), "");
	assert_string_equal(PARSE(BYTE_ORDER_MARK "# a: b\r\n\r\n A :\tb: #c \r\nD:e\rF: g"),
			    "A: b: #c|D: e|F: g|");
	assert_string_equal(PARSE(BYTE_ORDER_MARK "A: b\n"), "A: b|");
	assert_matches(PARSE("A: b\r\n\r\nhush\r\n"), "^file, line 3: write a header as Name");
	assert_matches(PARSE("\"A: b\""), "line 1: .* quotes");
	assert_matches(PARSE("A=b c: d"), "line 1: write");
	assert_matches(PARSE("\nA: \n"), "line 2: .* no value");
	assert_matches(PARSE("content-length: 1"), "line 1: heattop sets");
	assert_matches(PARSE("\xff\xfe"
			     "A\0:\0b\0"),
		       "line 1: .* UTF-8");
}

static void test_a_bad_headers_file_stops_the_start(void **state)
{
	static const char *const cases[][2] = {
		{ "absent", "absent: No such file" },
		{ ".", "Is a directory" },
		{ "/dev/zero", "too large" },
		{ "bad", "^bad, line 2: " },
	};

	write_file("bad", "A: b\nBearer hush\n");
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct error error;

		assert_null(
			pusher_start(&(struct push_settings){ "http://127.0.0.1:1", cases[i][0] },
				     &real_host, ".", &error));
		assert_matches(error.message, cases[i][1]);
		assert_lacks(error.message, "hush");
	}
}

static void test_base64(void **state)
{
	static const char *const cases[][2] = {
		{ "", "" }, { "f", "Zg==" }, { "fo", "Zm8=" }, { "foo\xfb\xff", "Zm9v+/8=" }
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		auto_buffer struct buffer plain = { 0 }, code = { 0 };

		base64_decode(&plain, cases[i][1]);
		base64_encode(&code, &plain);
		assert_string_equal(buffer_text(&plain), cases[i][0]);
		assert_string_equal(buffer_text(&code), cases[i][1]);
	}
}

static void test_what_resembles_a_secret_is_hidden(void **state)
{
	CLEANUP(string_vec_free) string_vec secrets = { 0 };
	auto_buffer struct buffer shown = { 0 };

	secrets_add_header(&secrets, "Authorization: Basic bWU6b3BlbitzZXNhbWU=");
	secrets_add_header(&secrets, "X-Scope-OrgID: 7");
	secrets_hide(&secrets, "bad\r\nname 'me' OPEN\\u002bses (bWU6b3... tenant=7, 170 bytes",
		     &shown);
	assert_string_equal(shown.bytes, "bad name *** *** *** *** 170 bytes");
}

static void test_intervals_follow_each_other_across_steps_of_the_clock(void **state)
{
	static const uint64_t ends[] = { 45, 100, 150, 200, 230, 290 };
	struct wall_clock clock = { 0 };
	uint64_t from = 0, now = 300 * SECOND;

	wall_clock_observe(&clock, 0, 10 * DAY + 15 * SECOND);
	wall_clock_observe(&clock, 100 * SECOND, 9 * DAY + 10 * SECOND);
	wall_clock_observe(&clock, 200 * SECOND, 12 * DAY + 30 * SECOND);
	for (size_t i = 0; i < COUNT_OF(ends); i++) {
		assert_int_equal(interval_find(&clock, now, wall_clock_at(&clock, from)), from);
		from = interval_at(&clock, from, now, MINUTE, false).to;
		assert_int_equal(from, ends[i] * SECOND);
	}
	assert_int_equal(interval_at(&clock, from, now, MINUTE, false).to, from);
	assert_int_equal(interval_at(&clock, from, now, MINUTE, true).to, now);

	/* A slice that ends early neither delays its interval nor leaves a sliver. */
	from = interval_at(&clock, 200 * SECOND, 230 * SECOND - MILLISECOND, MINUTE, false).to;
	assert_int_equal(from, 230 * SECOND - MILLISECOND);
	assert_int_equal(interval_at(&clock, from, now, MINUTE, false).to, 290 * SECOND);

	assert_int_equal(interval_skip_to(&clock, 0, now, 12 * DAY + MINUTE), 230 * SECOND);
	assert_int_equal(interval_find(&clock, now, 0), 0);
	assert_int_equal(interval_find(&clock, now, 11 * DAY), 200 * SECOND);
	assert_int_equal(interval_find(&clock, now, 13 * DAY), now);
}

static void test_a_damaged_bookmark_is_none(void **state)
{
	struct bookmark written = { 1234 * DAY, MINUTE, 3 }, found;

	assert_false(bookmark_read(".", &found));
	write_file(".pushed", "left by a crash");
	assert_int_equal(bookmark_write(".", &written), 0);
	assert_true(bookmark_read(".", &found));
	assert_memory_equal(&found, &written, sizeof found);
	assert_matches(shell("stat -c %%a pushed; ls -A | grep -c pushed"), "^600\n1$");
	shell("sed -i 's/^1/2/' pushed");
	assert_false(bookmark_read(".", &found));
	write_file("pushed", "");
	assert_false(bookmark_read(".", &found));
	assert_int_equal(bookmark_write("absent", &written), ENOENT);
}

static struct result *new_result(const char *event, bool in_nanoseconds)
{
	struct result *result = xcalloc(1, sizeof *result);

	snprintf(result->event.name, sizeof result->event.name, "%s", event);
	result->event.in_nanoseconds = in_nanoseconds;
	result->event.period = 1;
	result->window.span = (struct span){ HOUR, HOUR + MINUTE };
	vec_push(&result->traces.mappings, { "/bin/program", "" });
	return result;
}

/* A sample of a second in a new thread. Each frame is at a new address. */
static void add_stack(struct result *result, const char *process, const char *leaf,
		      const char *caller, size_t depth)
{
	struct traces *traces = &result->traces;

	vec_push(&traces->all, { { 1, SECOND },
				 traces->steps.count,
				 depth,
				 process,
				 "thread",
				 "/",
				 7,
				 (int32_t)traces->all.count + 7,
				 .reason = "",
				 .resource = "",
				 .waker = "" });
	for (size_t i = 0; i < depth; i++) {
		vec_push(&traces->steps, (uint32_t)traces->sites.count);
		vec_push(&traces->sites, { 1, traces->sites.count, traces->frames.count, 1 });
		vec_push(&traces->frames,
			 { arena_string(&result->strings, i ? caller : leaf), "a.c", (int)i });
	}
}

/* Frees the result. */
static void add_profiles(profile_vec *profiles, struct result *result, enum measure measure)
{
	profiles_add(profiles, &(struct query){ .measure = measure }, result,
		     clock_read(CLOCK_REALTIME));
	result_destroy(result);
}

static void add_small_profiles(profile_vec *profiles, int count)
{
	struct result *result = new_result("cpu-clock", true);

	for (int i = 0; i < count; i++)
		add_stack(result, format("service%d", i), "hot", "main", 2);
	add_profiles(profiles, result, MEASURE_SAMPLES);
}

static void test_a_request_does_not_depend_on_the_order_of_the_traces(void **state)
{
	auto_buffer struct buffer first = { 0 }, second = { 0 };

	for (int turn = 0; turn < 2; turn++) {
		auto_result struct result *result = new_result("cpu-clock", true);
		auto_profiles profile_vec profiles = { 0 };

		for (int i = 0; i < 20; i++)
			add_stack(result, "a", format("f%d", (turn ? i : 19 - i) % 7), "main", 3);
		profiles_add(&profiles, &(struct query){ 0 }, result, DAY);
		assert_int_equal(profiles.count, 1);
		request_write(turn ? &second : &first, profiles.items, &(label_vec){ 0 });
	}
	assert_string_equal(first.bytes, second.bytes);
}

static int log_fd = -1;

/* It logs to the file "log". */
static struct sender *new_sender(struct push_settings settings)
{
	struct error error;

	close_fd(&log_fd);
	log_fd = open("log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	log_set_output(log_fd, LOG_DEBUG);
	struct sender *sender = sender_create(&settings, &real_host, &error);

	if (!sender)
		give_up("%s", error.message);
	return sender;
}

static const char *mock_url(const char *answers)
{
	return format("http://%s", pyroscope_start(answers, ""));
}

static void deliver(struct push_settings settings, const profile_vec *profiles)
{
	struct sender *sender = new_sender(settings);

	vec_foreach(profile, profiles)
		assert_true(sender_deliver(sender, profile));
	sender_destroy(sender);
}

static void test_a_profile_for_each_kind_and_service(void **state)
{
	need_pushing();
	auto_profiles profile_vec profiles = { 0 };
	struct result *cpu = new_result("cpu-clock", true), *more = new_result("task-clock", true);
	struct result *switches = new_result("sched:sched-x", false), *waits = new_result("", true);
	struct push_settings settings = { mock_url("ok"),
					  .labels = { (char *[]){ "zone=a", "zone=\"b\\" }, 2 } };

	add_stack(cpu, "web", "hot", "main", 2);
	add_stack(cpu,
		  "d\xff"
		  "b",
		  "cold", "main", 2);
	add_stack(cpu, "web", "hot", "main", 2);
	add_stack(more, "web", "hot", "main", 2);
	add_stack(switches, "web", "hot", "main", 2);
	add_stack(waits, "web", "sleep", "main", 2);
	waits->traces.all.items->reason = "timer";
	add_profiles(&profiles, cpu, MEASURE_SAMPLES);
	add_profiles(&profiles, more, MEASURE_SAMPLES);
	add_profiles(&profiles, switches, MEASURE_SAMPLES);
	add_profiles(&profiles, waits, MEASURE_WAITS);
	deliver(settings, &profiles);
	assert_string_equal(
		shell("cut -d ' ' -f 1,3,5- requests | sed \"s/ host=$(uname -n) / /\""),
		"200 1 60000 __name__=process_cpu service_name=d\\xffb zone=\"b\\\n"
		"200 2 60000 __name__=process_cpu service_name=web zone=\"b\\\n"
		"200 1 60000 __name__=perf_task_clock service_name=web zone=\"b\\\n"
		"200 1 60000 __name__=perf_sched_sched_x service_name=web zone=\"b\\\n"
		"200 1 60000 __name__=off_cpu service_name=web zone=\"b\\\n");
	const char *raw =
		shell("for n in 1 2 3 4 5; do HOME=$PWD go tool pprof -raw $n.pb.gz || exit; done");

	assert_matches(raw, "^samples/count cpu/nanoseconds\n +2 2000000000: 1 2 \nLocations");
	assert_matches(raw, "^samples/count sched_sched_x/count");
	assert_matches(raw, "^samples/count off_cpu/nanoseconds\n.*\n +reason:\\[timer\\]");

	settings.labels.items = (char *[]){ "service_name=shop", "host=box" };
	deliver(settings, &(profile_vec){ profiles.items + 1, 1 });
	assert_matches(shell("tail -n 1 requests"),
		       "^200 .*=process_cpu host=box service_name=shop workload=web$");
}

static void test_large_profiles_are_split_and_paced(void **state)
{
	need_pushing();
	auto_profiles profile_vec profiles = { 0 };
	struct result *result = new_result("cpu-clock", true);
	char name[32];

	for (int i = 0; i < 17000; i++) {
		char caller[32];

		snprintf(name, sizeof name, "f%d", i % 170);
		snprintf(caller, sizeof caller, "g%d", i / 170);
		add_stack(result, "many", name, caller, 2);
	}
	for (int i = 0; i < 300; i++)
		add_stack(result, "long", format("f%010000d", i), "main", 2);
	add_stack(result, "deep", "innermost", "descend", 1500);
	add_profiles(&profiles, result, MEASURE_SAMPLES);
	deliver((struct push_settings){ mock_url("ok") }, &profiles);
	assert_matches(pyroscope_statuses(), "^200( 200){5,7}$");
	assert_string_equal(
		shell("awk '{ n[$NF] += $3 } END { for (s in n) print s, n[s] }' "
		      "requests | sort"),
		"service_name=deep 1\nservice_name=long 300\nservice_name=many 17000\n");
	const char *top = pyroscope_pprof("-top -sample_index=samples -nodefraction=0 "
					  "-show='innermost|truncated|^f169$'");

	assert_matches(top, " of 17301 total");
	assert_matches(top, "^ +100 .* f169$");
	assert_matches(top, "^ +1 .* innermost$");
	assert_matches(top, "^ +0 .* \\[truncated\\]$");
}

static void test_one_huge_stack_loses_callers_until_it_fits(void **state)
{
	auto_profiles profile_vec profiles = { 0 };
	struct result *result = new_result("cpu-clock", true);

	add_stack(result, "a", "leaf", "", 400);
	vec_foreach(frame, &result->traces.frames)
		frame->function = format("%04000d", frame->line);
	add_profiles(&profiles, result, MEASURE_SAMPLES);
	assert_int_equal(profiles.count, 1);
	assert_between(profiles.items->size, MAX_PUSHED_SIZE / 2.0, MAX_PUSHED_SIZE);
}

static void test_a_retry_is_the_same_and_waits_as_it_is_told(void **state)
{
	need_pushing();
	auto_profiles profile_vec profiles = { 0 };
	const char *url = mock_url("429 Retry-After: 1\nok");

	add_small_profiles(&profiles, 2);
	deliver((struct push_settings){ url }, &profiles);
	assert_string_equal(pyroscope_statuses(), "429 200 200");
	shell("cmp 1.json 2.json");
	assert_between(strtod(shell("stat -c %%.3Y 2.json"), NULL) -
			       strtod(shell("stat -c %%.3Y 1.json"), NULL),
		       0.99, 30);
	assert_matches(
		shell("cut -c 26- log"),
		"^info +pushing to .*\nwarning cannot push .*\nwarning pushing works again .*$");
	assert_string_equal(shell("wc -l <log"), "3\n");
}

/* A stopped sender tries once, and so tells at once whether it would try again. */
static void test_only_what_is_invalid_is_dropped(void **state)
{
	need_pushing();
	auto_profiles profile_vec profiles = { 0 };
	struct sender *sender = new_sender((struct push_settings){ mock_url(
		"drop\n400\n413\n422\n401\n403\n404\n307 Location: /elsewhere\n408\n500\nok") });

	add_small_profiles(&profiles, 1);
	sender_stop(sender, clock_now() + MINUTE);
	for (int i = 0; i < 11; i++)
		assert_int_equal(sender_deliver(sender, profiles.items),
				 (i >= 1 && i <= 3) || i == 10);
	sender_destroy(sender);
	assert_string_equal(pyroscope_statuses(), "drop 400 413 422 401 403 404 307 408 500 200");
	assert_string_equal(shell("grep -c 'was refused' log; grep -c 'cannot push' log"),
			    "1\n4\n");
}

static void test_what_is_too_old_or_too_new_is_skipped(void **state)
{
	need_pushing();
	auto_profiles profile_vec profiles = { 0 };

	add_small_profiles(&profiles, 4);
	profiles.items[0].time -= 2 * HOUR;
	profiles.items[1].time -= HOUR;
	profiles.items[3].time += 10 * MINUTE;
	deliver((struct push_settings){ mock_url("ok") }, &profiles);
	assert_matches(shell("xargs <requests"), "^200 1 .*=service2$");
	assert_matches(shell("cat log"),
		       "pushing to .*\n.* older than .*\n.* goes on .*\n.* ahead ");
}

static void test_secrets_reach_the_server_and_not_the_log(void **state)
{
	need_pushing();
	auto_profiles profile_vec profiles = { 0 };
	const char *address = pyroscope_start("400\n401\nok", "");

	write_file("headers", "X-Scope-OrgID: zebra\r\nX-Key: quux+xyzzy\r\n");
	struct sender *sender = new_sender((struct push_settings){
		format("http://yak:wom%%2Fbat@%s/base?key=kiwi%%21", address), "headers" });

	add_small_profiles(&profiles, 2);
	assert_true(sender_deliver(sender, &profiles.items[0]));
	write_file("headers", "Authorization: Bearer renewed\n");
	assert_true(sender_deliver(sender, &profiles.items[1]));
	sender_destroy(sender);
	assert_matches(shell("cat 1.headers"), "^/base" METHOD "\\?key=kiwi%21$");
	assert_matches(shell("cat 1.headers"), "^X-Scope-OrgID: zebra\nX-Key: quux\\+xyzzy\n"
					       "Authorization: Basic eWFrOndvbS9iYXQ=$");
	assert_string_equal(shell("grep Authorization 3.headers"),
			    "Authorization: Bearer renewed\n");
	assert_matches(shell("cat log"), "refused.* HTTP 400: no good: .*\n.* HTTP 401; check");
	assert_lacks(shell("cat log"), "zebra|quux|xyzzy|yak|wom|kiwi|eWFr|renewed");
}

static void test_a_certificate_must_be_trusted(void **state)
{
	need_pushing();
	skip_without("openssl");
	auto_profiles profile_vec profiles = { 0 };

	shell("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock "
	      "-addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate");
	struct push_settings settings = { format("https://%s",
						 pyroscope_start("ok", "certificate key")) };
	struct sender *sender = new_sender(settings);

	add_small_profiles(&profiles, 1);
	sender_stop(sender, clock_now() + MINUTE);
	assert_false(sender_deliver(sender, profiles.items));
	sender_destroy(sender);
	assert_matches(shell("cat log"), "cannot push .*certificate");
	setenv("SSL_CERT_FILE", "certificate", true);
	deliver(settings, &profiles);
	unsetenv("SSL_CERT_FILE");
	assert_string_equal(pyroscope_statuses(), "200");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_urls),
		TEST(test_the_command_line_is_logged_without_secrets),
		TEST(test_labels_are_checked),
		TEST(test_services),
		TEST(test_headers_as_people_save_them),
		TEST(test_a_bad_headers_file_stops_the_start),
		TEST(test_base64),
		TEST(test_what_resembles_a_secret_is_hidden),
		TEST(test_intervals_follow_each_other_across_steps_of_the_clock),
		TEST(test_a_damaged_bookmark_is_none),
		TEST(test_a_request_does_not_depend_on_the_order_of_the_traces),
		TEST(test_one_huge_stack_loses_callers_until_it_fits),
		TEST(test_a_profile_for_each_kind_and_service),
		TEST(test_large_profiles_are_split_and_paced),
		TEST(test_a_retry_is_the_same_and_waits_as_it_is_told),
		TEST(test_only_what_is_invalid_is_dropped),
		TEST(test_what_is_too_old_or_too_new_is_skipped),
		TEST(test_secrets_reach_the_server_and_not_the_log),
		TEST(test_a_certificate_must_be_trusted),
	};

	return RUN_TESTS(tests);
}
