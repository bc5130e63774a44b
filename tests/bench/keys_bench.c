/*
 * Usage: keys_bench [ROUNDS [LOAD...]], with $HEATTOP. The loads are named in main().
 *
 * How soon keys answer while heattop takes scale_bench's load in real time. A child process writes
 * that load to a FIFO as perf.data, which `heattop -i` shows with a window of 10 s. Its terminal is
 * emulated here, and each key is timed from its write until the screen shows what it did. Esc
 * includes the time for which heattop waits to tell it from an escape sequence.
 */
#include "tests/support/load.h"

#include "base/hash.h"
#include "perfdata/perf_data.h"
#include "record/encode.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

#define PATIENCE (60 * SECOND)

/* So few capabilities that emulating them is simple. */
#define TERMINFO                                                                             \
	"bench,\n\tcup=\\E[%i%p1%d;%p2%dH, clear=\\E[J, el=\\E[K, rev=\\E[7m, sgr0=\\E[m,\n" \
	"\tkcud1=\\EOB, khome=\\EOH,\n"
#define DOWN "\033OB"
#define HOME "\033OH"

enum {
	WIDTH = 120,
	HEIGHT = 40,
	TRAIL_LINE = 3,
	TITLES_LINE = 4,
	USUAL_ROUNDS = 40,
	CURSOR_KEYS_A_ROUND = 5,
	LONGEST_PAUSE_MS = 120, /* before a key, so that keys meet each phase of heattop's work */
};

/* A key that needs a new query, and how the screen looks from its titles down once that is done. */
static const struct query_key {
	const char *key, *finished;
} query_keys[] = {
	{ "2", "Process / Thread *\n.*worker" },
	{ "3", "Shared object *\n.*library" },
	{ "4", "top-down.*\n.*[0-9]%" },
	{ "1", "Shared object +Symbol *\n.*library.*\n.*library" },
	{ "d", "Symbol *\n.*[0-9]%.*\n *\n" },
	{ "\033", "Symbol *\n.*library.*\n.*library" },
};

static struct terminal {
	int fd;
	char text[HEIGHT][WIDTH + 1]; /* each line with its newline */
	char end;
	bool reversed[HEIGHT][WIDTH];
	int x, y;
	bool reverse;
	char sequence[32]; /* an escape sequence that is not yet complete */
	size_t sequence_length;
} terminal;

static _Atomic uint64_t *rounds_fed; /* shared with the child */

static void append_record(void *out, const struct record *record)
{
	record_encode(out, ENCODED_FIELDS, record);
}

static void append_tool_record(struct buffer *out, uint32_t type, const void *body, size_t size)
{
	struct perf_event_header header = { type, 0, (uint16_t)(sizeof header + size) };

	buffer_append(out, (const char *)&header, sizeof header);
	buffer_append(out, body, size);
}

static void append_header(struct buffer *out, const struct load *load)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE,
					sizeof attr,
					PERF_COUNT_SW_CPU_CLOCK,
					.sample_period = MILLISECOND,
					.sample_type = load_sample_type(load),
					.sample_id_all = 1 };

	buffer_add(out, PERF_DATA_MAGIC);
	encode_u64(out, PIPE_HEADER_SIZE);
	append_tool_record(out, TOOL_ATTR, &attr, sizeof attr);
}

/* In the child, until the reader goes. */
__attribute__((noreturn)) static void feed(const struct load *load)
{
	int fifo = open("stream", O_WRONLY);
	struct buffer out = { 0 };

	fcntl(fifo, F_SETPIPE_SZ, (int)MIB);
	append_header(&out, load);
	load_populate(load, (struct record_sink){ append_record, &out });
	for (uint64_t begin = clock_now(); write(fifo, out.bytes, out.length) > 0;) {
		uint64_t start = begin + ++*rounds_fed * LOAD_ROUND;

		buffer_truncate(&out, 0);
		for (uint32_t cpu = 0; cpu < load->cpus; cpu++)
			load_fill_ring(&out, load, cpu, start);
		append_tool_record(&out, TOOL_END_OF_ROUND, "", 0);
		poll(NULL, 0, (int)(subtract_or_zero(start, clock_now()) / MILLISECOND));
	}
	_exit(EXIT_SUCCESS);
}

static void erase_line_from(int y, int x)
{
	memset(&terminal.text[y][x], ' ', (size_t)(WIDTH - x));
	memset(&terminal.reversed[y][x], 0, (size_t)(WIDTH - x));
	terminal.text[y][WIDTH] = '\n';
}

static void clear_screen(void)
{
	for (int y = 0; y < HEIGHT; y++)
		erase_line_from(y, 0);
	terminal.x = terminal.y = 0;
}

static void obey_sequence(char command)
{
	char *rest;
	long first = strtol(terminal.sequence + 2, &rest, 10), second = strtol(rest + 1, NULL, 10);

	if (command == 'H') {
		terminal.y = (int)CLAMP(first - 1, 0, HEIGHT - 1);
		terminal.x = (int)CLAMP(second - 1, 0, WIDTH - 1);
	} else if (command == 'J') {
		clear_screen();
	} else if (command == 'K') {
		erase_line_from(terminal.y, MIN(terminal.x, WIDTH - 1));
	} else if (command == 'm') {
		terminal.reverse = first == 7;
	}
	memset(terminal.sequence, 0, sizeof terminal.sequence);
	terminal.sequence_length = 0;
}

static void emulate(char byte)
{
	if (byte == '\033' || terminal.sequence_length) {
		terminal.sequence[terminal.sequence_length++] = byte;
		if (isalpha(byte) || terminal.sequence_length == sizeof terminal.sequence - 2)
			obey_sequence(byte);
	} else if (isprint(byte) && terminal.x < WIDTH) {
		terminal.reversed[terminal.y][terminal.x] = terminal.reverse;
		terminal.text[terminal.y][terminal.x++] = byte;
	}
}

static const char *text_from(int line)
{
	return (const char *)terminal.text + line * sizeof terminal.text[0];
}

/* Takes the output that comes by then, and says whether there was any. */
static bool read_output(uint64_t deadline)
{
	int wait = (int)(subtract_or_zero(deadline, clock_now()) / MILLISECOND);
	char bytes[16 * KIB];

	if (poll(&(struct pollfd){ terminal.fd, POLLIN }, 1, wait) <= 0)
		return false;
	ssize_t size = read(terminal.fd, bytes, sizeof bytes);

	if (size <= 0)
		give_up("heattop has ended:\n%s", text_from(0));
	for (ssize_t i = 0; i < size; i++)
		emulate(bytes[i]);
	return true;
}

static void await_output(uint64_t since, const char *what)
{
	if (clock_now() > since + PATIENCE || !read_output(since + PATIENCE))
		give_up("the screen never showed %s:\n%s", what, text_from(0));
}

static void await_text(int line, const char *pattern)
{
	for (uint64_t since = clock_now(); !matches(text_from(line), pattern);)
		await_output(since, pattern);
}

static void pause_a_little(void)
{
	uint64_t until = clock_now() + (10 + draw(LONGEST_PAUSE_MS - 10)) * MILLISECOND;

	while (read_output(until))
		continue;
}

/* Returns the time at which it was pressed. */
static uint64_t press(const char *key)
{
	uint64_t now = clock_now();

	assert_int_equal(write(terminal.fd, key, strlen(key)), strlen(key));
	return now;
}

/* The highlighted row's line, or 0. */
static int cursor_line(void)
{
	for (int y = TITLES_LINE + 1; y < HEIGHT - 1; y++)
		if (terminal.reversed[y][0])
			return y;
	return 0;
}

/* What tells where one is: the trail, the titles and the tabs, less all that a refresh may change.
 */
static uint64_t hash_of_position(void)
{
	static const int lines[] = { TRAIL_LINE, TITLES_LINE, HEIGHT - 1 };
	uint64_t hash = hash_bytes(terminal.reversed[HEIGHT - 1], WIDTH);

	for (size_t i = 0; i < COUNT_OF(lines); i++)
		for (const char *at = terminal.text[lines[i]]; *at != '\n'; at++)
			hash = *at == ' ' ? hash : hash_mix(hash, (uint64_t)*at);
	return hash;
}

/* Of the highlighted row's names, which stay when a refresh moves the row or changes its figures.
 */
static uint64_t hash_of_cursor_row(void)
{
	const char *line = terminal.text[cursor_line()], *names = memchr(line, '[', WIDTH);

	return cursor_line() && names ? hash_bytes(names, strcspn(names, "]\n")) : 0;
}

/* It goes down, and back to the top before the list would scroll. */
static uint64_t time_cursor_key(void)
{
	pause_a_little();
	uint64_t before = hash_of_cursor_row();
	uint64_t pressed = press(cursor_line() > HEIGHT / 2 ? HOME : DOWN);

	while (hash_of_cursor_row() == before || !hash_of_cursor_row())
		await_output(pressed, "the cursor on another row");
	return clock_now() - pressed;
}

typedef VEC(uint64_t) time_vec;

struct timings {
	time_vec cursor, first_response, finished;
};

static void time_query_key(struct timings *timings, const struct query_key *key)
{
	pause_a_little();
	uint64_t before = hash_of_position(), pressed = press(key->key);

	while (hash_of_position() == before)
		await_output(pressed, "a response");
	vec_push(&timings->first_response, clock_now() - pressed);
	await_text(TITLES_LINE, key->finished);
	vec_push(&timings->finished, clock_now() - pressed);
}

static int compare_times(const void *left, const void *right)
{
	uint64_t first = *(const uint64_t *)left, second = *(const uint64_t *)right;

	return (first > second) - (first < second);
}

static double percentile_ms(const time_vec *sorted, size_t percentile)
{
	size_t rank = (sorted->count * percentile + 99) / 100;

	return to_seconds(sorted->items[rank - 1]) * 1000;
}

static void print_and_free(const char *title, time_vec *times)
{
	qsort(times->items, times->count, sizeof *times->items, compare_times);
	printf("  %-28s %4zu keys: median %7.1f ms, 99%% %7.1f ms, worst %7.1f ms\n", title,
	       times->count, percentile_ms(times, 50), percentile_ms(times, 99),
	       percentile_ms(times, 100));
	vec_free(times);
}

static pid_t start_heattop(void)
{
	auto_close int inner = -1;

	terminal = (struct terminal){ 0 };
	clear_screen();
	assert_int_equal(
		openpty(&terminal.fd, &inner, NULL, NULL, &(struct winsize){ HEIGHT, WIDTH }), 0);
	fcntl(terminal.fd, F_SETFD, FD_CLOEXEC);
	return launch(
		"env TERM=bench TERMINFO=$PWD/terminfo LC_ALL=C $HEATTOP -i stream --window 10 <&%d >&%d",
		inner, inner);
}

/* The figures would mean nothing if the window did not hold the whole load. */
static void await_full_window(const struct load *load)
{
	size_t samples = load->cpus * SAMPLES_A_RING * (10 * SECOND / LOAD_ROUND);

	await_text(0, format("%zu[0-9]{4} samples in 10 s|%zu[0-9]{4} samples in 10 s",
			     samples / 10000, samples / 10000 - 1));
}

static void measure(const struct load *load, long rounds)
{
	struct timings timings = { 0 };

	shell("mkfifo stream");
	pid_t feeder = fork();

	if (feeder == 0)
		feed(load);
	assert_true(feeder > 0);
	pid_t heattop = start_heattop();

	await_full_window(load);
	uint64_t begin = clock_now(), fed_before = *rounds_fed;

	for (long round = 0; round < rounds; round++) {
		for (int i = 0; i < CURSOR_KEYS_A_ROUND; i++)
			vec_push(&timings.cursor, time_cursor_key());
		for (size_t i = 0; i < COUNT_OF(query_keys); i++)
			if (load->stacks || *query_keys[i].key != '4')
				time_query_key(&timings, &query_keys[i]);
	}
	printf("it took %.0f of %zu samples a second meanwhile\n",
	       (double)((*rounds_fed - fed_before) * load->cpus * SAMPLES_A_RING) /
		       to_seconds(clock_now() - begin),
	       (size_t)(load->cpus * SAMPLES_A_RING * (SECOND / LOAD_ROUND)));
	await_full_window(load);
	print_and_free("cursor keys", &timings.cursor);
	print_and_free("query keys, first response", &timings.first_response);
	print_and_free("query keys, finished", &timings.finished);
	kill(heattop, SIGKILL);
	kill(feeder, SIGKILL);
	await_exit(heattop);
	await_exit(feeder);
	shell("rm stream");
	close(terminal.fd);
	*rounds_fed = 0;
}

static void clean_up(void)
{
	scratch_leave(NULL);
}

static bool is_among(const char *name, char **names)
{
	while (*names && !text_equal(*names, name))
		names++;
	return *names;
}

int main(int count, char **arguments)
{
	static const char *const names[] = { "loops", "loops-stacks", "scattered",
					     "scattered-stacks" };
	long rounds = count > 1 ? strtol(arguments[1], NULL, 10) : USUAL_ROUNDS;

	rounds_fed = mmap(NULL, sizeof *rounds_fed, PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (rounds < 1 || !getenv("HEATTOP") || scratch_enter(NULL) != 0) {
		fputs("Usage: HEATTOP=/path/to/heattop keys_bench [ROUNDS [LOAD...]]\n", stderr);
		return EXIT_FAILURE;
	}
	atexit(clean_up);
	write_file("bench.info", TERMINFO);
	shell("tic -o terminfo bench.info");
	for (size_t kind = 0; kind < COUNT_OF(names); kind++) {
		if (count > 2 && !is_among(names[kind], arguments + 2))
			continue;
		printf("keys under the load %s: ", names[kind]);
		fflush(stdout);
		measure(&(struct load){ LOAD_CPUS, LOAD_THREADS, LOAD_MAPS, kind & 1, kind & 2 },
			rounds);
	}
	return EXIT_SUCCESS;
}
