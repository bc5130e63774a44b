/* A file that is written keeps its links, owner and access, and root trusts no user's link. */
#include "tests/support/files.h"

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#define need_two_users() \
	skip_unless(geteuid() == 0 && may_sample(SAMPLING_OWN_CODE), "it needs root")

static const char *const writers[] = { "-o", "--every 1 -o", "--record", "--log" };

static void test_a_link_stays_and_its_file_is_written(void **state)
{
	need_sampling();
	for (size_t i = 0; i < COUNT_OF(writers); i++) {
		shell("rm -rf * && mkdir sub && ln -s sub/next link && ln -s file sub/next");
		for (int run = 0; run < 2; run++)
			shell("$HEATTOP %s link -- true && test -s sub/file", writers[i]);
		assert_string_equal(shell("ls -A; readlink link sub/next"),
				    "link\nsub\nsub/next\nfile\n");
	}
}

/* The link is what /dev/stdout is. */
static void test_a_recording_goes_through_a_link_to_stdout(void **state)
{
	need_sampling();
	shell("ln -s /proc/self/fd/1 stdout");
	shell("$HEATTOP --record stdout -o /dev/null --duration 0.1 -p $$ >file");
	shell("test -L stdout && $HEATTOP -i file");
	assert_string_equal(shell("stat -c %%a file"), "600\n");
	assert_refused("$HEATTOP --record stdout -o /dev/null --duration 0.1 -p $$ >>file", 1,
		       "cannot write stdout");
	assert_refused("$HEATTOP --record stdout --duration 0.1 -p $$", 2, "another file");
	assert_refused("set -o pipefail; $HEATTOP --record stdout -- true | cat", 1, "a pipe");
}

static void test_a_report_through_stdout_follows_what_is_there(void **state)
{
	need_sampling();
	shell("ln -s /proc/self/fd/1 stdout && echo first >file");
	shell("$HEATTOP --format json -o stdout -- echo second >>file");
	assert_matches(shell("cat file"), "^first\nsecond\n\\{\"schema");
}

static void test_a_loop_of_links_is_an_error(void **state)
{
	need_sampling();
	shell("ln -s loop loop");
	for (size_t i = 0; i < COUNT_OF(writers); i++)
		assert_refused(format("$HEATTOP %s loop -- true", writers[i]), 1, "symbolic links");
}

/* The directory "theirs" and its links are nobody's, and lead to root's "ours". */
static void make_links_of_nobody(void)
{
	write_file("ours/file", "precious");
	shell("mkdir theirs && cd theirs && ln -s ../ours/file file && ln -s ../ours/new dangling"
	      " && ln -s ../ours directory && ln -s own own_link && chown -hR 65534:65534 .");
	shell("ln -s theirs/file indirect");
}

static void test_root_writes_through_no_link_of_another_user(void **state)
{
	static const char *const paths[] = { "theirs/file", "theirs/dangling",
					     "theirs/directory/file", "indirect" };

	need_two_users();
	make_links_of_nobody();
	for (size_t i = 0; i < COUNT_OF(writers); i++)
		for (size_t path = 0; path < COUNT_OF(paths); path++)
			assert_refused(format("$HEATTOP %s %s -- true", writers[i], paths[path]), 1,
				       "another user's link");
}

static void test_a_link_that_appears_during_the_run_is_not_followed(void **state)
{
	need_two_users();
	make_links_of_nobody();
	assert_matches(attempt("$HEATTOP -o theirs/late -- mv theirs/file theirs/late").err,
		       "another user's link");
	assert_string_equal(shell("cat ours/file"), "precious");
}

static void test_under_sudo_a_link_leads_only_where_its_user_may_write(void **state)
{
	need_two_users();
	make_links_of_nobody();
	assert_refused("SUDO_UID=65534 $HEATTOP -o theirs/file -- true", 1, "user's link");
	assert_refused("SUDO_UID=65534 $HEATTOP -o theirs/dangling -- true", 1, "user's link");
	assert_refused("SUDO_UID=1234 $HEATTOP -o theirs/own_link -- true", 1, "user's link");
	shell("SUDO_UID=65534 $HEATTOP -o theirs/own_link -- true && test -s theirs/own");
}

static void test_root_writes_through_no_hard_link_in_a_users_directory(void **state)
{
	need_two_users();
	make_links_of_nobody();
	shell("ln ours/file theirs/hard");
	assert_refused("$HEATTOP --every 1 -o theirs/hard -- true", 1, "hard link");
	assert_refused("$HEATTOP --log theirs/hard -- true", 1, "hard link");
	shell("$HEATTOP -o theirs/hard -- true");
	assert_string_equal(shell("cat ours/file"), "precious");
}

static void test_a_replaced_file_keeps_its_owner_and_mode(void **state)
{
	static const char *const runs[] = { "-o file", "--record file",
					    "--format html --every 1 -o %%" };

	need_two_users();
	for (size_t i = 0; i < COUNT_OF(runs); i++) {
		shell("rm -f *; echo old | tee file %% && chown 65534:1234 * && chmod 660 *");
		shell("umask 077; $HEATTOP %s -- true && ! cmp file %%", runs[i]);
		assert_string_equal(shell("stat -c '%%u:%%g %%a' * | uniq"), "65534:1234 660\n");
	}
}

static void test_a_recording_is_private_unless_its_readers_were_chosen(void **state)
{
	need_sampling();
	shell("touch a.data");
	make_recording("a.data");
	assert_string_equal(shell("stat -c %%a a.data && chmod 644 a.data"), "600\n");
	make_recording("a.data");
	assert_string_equal(shell("stat -c %%a a.data"), "644\n");
}

static void test_a_replaced_file_keeps_its_acl_and_attributes(void **state)
{
	static const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = { { POSIX_ACL_XATTR_VERSION },
		  { { ACL_USER_OBJ, ACL_READ | ACL_WRITE, ACL_UNDEFINED_ID },
		    { ACL_USER, ACL_READ, 65534 },
		    { ACL_GROUP_OBJ, 0, ACL_UNDEFINED_ID },
		    { ACL_MASK, ACL_READ, ACL_UNDEFINED_ID },
		    { ACL_OTHER, 0, ACL_UNDEFINED_ID } } };
	const char *access = "system.posix_acl_access";
	char value[sizeof acl];

	need_sampling();
	shell("touch with without");
	skip_unless(setxattr("with", access, &acl, sizeof acl, 0) == 0 &&
			    setxattr("with", "user.note", "kept", 5, 0) == 0,
		    "the file system has no extended attributes");
	shell("$HEATTOP -o with -- true");
	assert_int_equal(getxattr("with", access, value, sizeof value), sizeof acl);
	assert_memory_equal(value, &acl, sizeof acl);
	assert_int_equal(getxattr("with", "user.note", value, sizeof value), 5);

	assert_int_equal(setxattr(".", "system.posix_acl_default", &acl, sizeof acl, 0), 0);
	shell("$HEATTOP -o without -- true");
	assert_int_equal(getxattr("without", access, value, sizeof value), -1);
}

static void test_a_replaced_report_keeps_its_hard_links(void **state)
{
	need_sampling();
	shell("seq 10000 >a.json && ln a.json b.json && $HEATTOP -o a.json -- true");
	assert_string_equal(interval_starts(shell("cat b.json")), "0");
}

static void test_a_user_who_shares_a_file_does_not_take_it_over(void **state)
{
	need_nobody();
	shell("mkdir -m 777 open && mkdir closed && seq 10000 | tee {open,closed}/a.json");
	shell("chmod 666 */a.json");
	const char *before = shell("stat -c '%%u:%%g %%a' */a.json; ls -A open");

	shell("for file in */a.json; do " AS_NOBODY "./heattop -o $file -- true || exit; done");
	assert_string_equal(shell("stat -c '%%u:%%g %%a' */a.json; ls -A open"), before);
	assert_string_equal(interval_starts(shell("cat */a.json")), "0 0");
}

static void test_a_report_can_be_a_mount_point(void **state)
{
	need_containers();
	shell("touch a.json mounted.json");
	shell("unshare -m sh -c 'mount --bind a.json mounted.json && $HEATTOP -o mounted.json -- true'");
	assert_string_equal(interval_starts(shell("cat a.json")), "0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_link_stays_and_its_file_is_written),
		TEST(test_a_recording_goes_through_a_link_to_stdout),
		TEST(test_a_report_through_stdout_follows_what_is_there),
		TEST(test_a_loop_of_links_is_an_error),
		TEST(test_root_writes_through_no_link_of_another_user),
		TEST(test_a_link_that_appears_during_the_run_is_not_followed),
		TEST(test_under_sudo_a_link_leads_only_where_its_user_may_write),
		TEST(test_root_writes_through_no_hard_link_in_a_users_directory),
		TEST(test_a_replaced_file_keeps_its_owner_and_mode),
		TEST(test_a_recording_is_private_unless_its_readers_were_chosen),
		TEST(test_a_replaced_file_keeps_its_acl_and_attributes),
		TEST(test_a_replaced_report_keeps_its_hard_links),
		TEST(test_a_user_who_shares_a_file_does_not_take_it_over),
		TEST(test_a_report_can_be_a_mount_point),
	};

	return RUN_TESTS(tests);
}
