/* What every test has: a scratch directory that is its working one, and programs to run in it. */
#pragma once

#include "base/buffer.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "base/vec.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#undef fail /* for give_up(); base/error.h has one of its own */

#include "base/error.h"

int scratch_enter(void **state);
int scratch_leave(void **state);
#define TEST(function) cmocka_unit_test_setup_teardown(function, scratch_enter, scratch_leave)

/* ONLY=pattern in the environment picks some of them. */
#define RUN_TESTS(tests) \
	(cmocka_set_test_filter(getenv("ONLY")), cmocka_run_group_tests(tests, NULL, NULL))

#define skip_unless(condition, reason)                                        \
	do {                                                                  \
		if (!(condition)) {                                           \
			print_message("skipped: %s: %s\n", __func__, reason); \
			skip();                                               \
			return;                                               \
		}                                                             \
	} while (0)

#define skip_without(program) skip_unless(has_program(program), program " is not installed")

/* cmocka's own does not tell an analyser that it never returns. */
__attribute__((noreturn)) PRINTF_LIKE(1) void give_up(const char *pattern, ...);

#define assert_between(value, low, high) check_between(#value, (double)(value), low, high, __LINE__)
void check_between(const char *what, double value, double low, double high, int line);

/* With an extended regular expression. */
bool matches(const char *text, const char *pattern);
#define assert_matches(text, pattern) check_match(text, pattern, true, __LINE__)
#define assert_lacks(text, pattern) check_match(text, pattern, false, __LINE__)
void check_match(const char *text, const char *pattern, bool wanted, int line);

/* These strings last until the test ends. */
PRINTF_LIKE(1) const char *format(const char *pattern, ...);
const char *keep(char *text);
const char *scratch_path(void);
const char *source_path(const char *name); /* of a file of the project */

struct outcome {
	int status;
	const char *out, *err;
};

/* Shell commands. $PROGRAMS is tests/programs and $HEATTOP the built program. */
PRINTF_LIKE(1) struct outcome attempt(const char *pattern, ...);
/* It must succeed. Returns its output. */
PRINTF_LIKE(1) const char *shell(const char *pattern, ...);
bool has_program(const char *name);
/* The real path of one that gcc links with. */
const char *system_library(const char *name);

/* Compiles tests/programs/SOURCE.c into ./NAME. */
void build(const char *source, const char *name, const char *flags);

/* Execs a command and waits for its "ready" line. Its process group ends with the test. */
PRINTF_LIKE(1) pid_t start(const char *pattern, ...);
/* The same without waiting. */
PRINTF_LIKE(1) pid_t launch(const char *pattern, ...);
int await_exit(pid_t pid);
/* The same, but the test fails once that many nanoseconds have passed. */
int await_exit_within(pid_t pid, uint64_t limit);
pid_t child_of(pid_t pid);

/*
 * Makes a pid namespace that ends with the test, so that sampling all CPUs or a whole user looks
 * into no process but the test's own. A command that begins with $INSIDE runs there, as a child of
 * the process that is started. So do report() and folded() from then on.
 */
void make_pid_namespace(void);

/* Repeats a shell command until it succeeds, for half a minute at most. */
PRINTF_LIKE(1) void await(const char *pattern, ...);

/* Makes the directories on the way too. */
void write_file(const char *path, const char *text);
void append_file(const char *path, const void *bytes, size_t size);

/* A number below `limit`, from a sequence that is the same in every run of a test. */
uint64_t draw(uint64_t limit);
