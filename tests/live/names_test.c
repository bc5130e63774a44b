/* The right names for real programs, however their files have been hidden, moved or stripped. */
#include "tests/support/reports.h"

#include <signal.h>

#define NO_BUILD_ID "-Wl,--build-id=none "
#define IN_CONTAINER "unshare -mpf --kill-child --mount-proc sh -c "

/* For heattop's command. Its other threads go on until one of them has taken the signal. */
#define STOP_HEATTOP \
	"kill -STOP $PPID; while grep -L stopped /proc/$PPID/task/*/status | grep -q .; do sleep 0.01; done; "

/* It has compiled all that it will by the time it is ready. */
#define STEADY_JAVA \
	"java -Xbatch -XX:-TieredCompilation -XX:-UseOnStackReplacement -XX:-Inline -XX:-UsePerfData "

/* A file and its impostor differ only in their names, and so may have the same build id. */
static const char *const identities[] = { "", NO_BUILD_ID };

static void build_with_impostor(const char *flags)
{
	build("shares", "shares", flags);
	build("shares", "impostor", format("-DIMPOSTOR %s", flags));
}

static void split_debug_file(const char *flags)
{
	build("shares", "shares", format("-g %s", flags));
	shell("objcopy --only-keep-debug --compress-debug-sections shares shares.dbg && objcopy -S --add-gnu-debuglink=shares.dbg shares");
}

static const char *build_id_of(const char *file)
{
	return shell("readelf -n %s | awk '/Build ID/ { printf $3 }'", file);
}

static void file_by_build_id(const char *directory)
{
	const char *id = build_id_of("shares");

	shell("mkdir -p %s/.build-id/%.2s && mv shares.dbg %s/.build-id/%.2s/%s.debug", directory,
	      id, directory, id, id + 2);
}

static void test_replaced_or_deleted_before_attach(void **state)
{
	need_sampling();
	for (size_t i = 0; i < COUNT_OF(identities); i++) {
		build_with_impostor(identities[i]);
		pid_t pid = start("./shares");

		shell("%s", i ? "mv impostor shares" : "rm shares");
		assert_shares(report("-p %d", pid));
		kill(pid, SIGKILL);
	}
}

static void test_replaced_as_an_ordinary_user(void **state)
{
	need_nobody();
	build_with_impostor("");
	pid_t pid = start(AS_NOBODY "./shares");

	shell("mv impostor shares");
	assert_shares(
		parse_report(shell(AS_NOBODY "./heattop --duration 1 --format json -p %d", pid)));
}

static void test_each_run_gets_the_names_of_its_own_file(void **state)
{
	need_sampling();
	static const char *const replacements[] = { "mv impostor shares", "cat impostor >shares" };

	for (size_t i = 0; i < 2 * COUNT_OF(identities); i++) {
		build_with_impostor(identities[i % 2]);
		json_t *json = report(
			"--duration 60 --dsos shares -- sh -c './shares 4000; %s; ./shares 4000'",
			replacements[i / 2]);

		assert_between(share(json, "symbol=(half|third|sixth);"), 25, 75);
		assert_between(share(json, "symbol=impostor_.;"), 25, 75);
	}
}

static void test_files_that_follow_each_other_at_one_path_never_share_names(void **state)
{
	need_sampling();
	build_with_impostor("");
	shell("mv shares original");
	/* As a configure script makes, runs and removes one test after another. */
	json_t *json = report(
		"--duration 60 --dsos trial -- sh -c 'for i in $(seq 15); do for name in original impostor; do "
		"cp $name trial; ln -s trial run-$name; ./run-$name $((i * 60)); rm trial run-$name; done; done'");

	assert_between(
		share(json,
		      "comm=run-original;.*symbol=impostor|comm=run-impostor;.*symbol=(half|third|sixth)"),
		0, 0);
	assert_between(share(json, "symbol=(impostor_.|half|third|sixth);"), 1, 100);
}

static void test_a_file_that_was_replaced_before_it_could_be_read_gives_no_names(void **state)
{
	need_sampling();
	for (size_t i = 0; i < COUNT_OF(identities); i++) {
		build_with_impostor(identities[i]);
		/* heattop is stopped meanwhile, so it cannot have opened the file. */
		json_t *json = report("--duration 60 --dsos shares -- sh -c '" STOP_HEATTOP
				      "./shares 2000; cat impostor >shares; kill -CONT $PPID'");

		assert_between(share(json, "symbol=.unknown.;"), 100, 100);
		assert_matches(notices_of(json), "shares was replaced or removed");
	}
}

static void test_a_container_whose_path_is_another_file_on_the_host(void **state)
{
	need_containers();
	for (size_t i = 0; i < COUNT_OF(identities); i++) {
		build_with_impostor(identities[i]);
		shell("mkdir -p bin && cp impostor bin/app");
		pid_t pid = start(IN_CONTAINER
				  "'mount -t tmpfs none bin && cp shares bin/app && exec bin/app'");

		assert_shares(report("-p %d", child_of(pid)));
		kill(pid, SIGKILL);
		assert_shares(report(
			"--duration 60 --dsos app -- " IN_CONTAINER
			"'mount -t tmpfs none bin && cp shares bin/app && for i in $(seq 100); do bin/app 60; done'"));
	}
}

static void test_brief_commands_that_enter_a_container_from_outside(void **state)
{
	need_containers();
	build("shares", "shares", "");
	pid_t pid = start(
		"unshare -m sh -c 'mkdir bin && mount -t tmpfs none bin && cp shares bin/app && echo ready && exec sleep 300'");

	/* heattop is stopped meanwhile, so they have all gone before it looks. */
	assert_shares(report(
		"--duration 60 --dsos app -- sh -c '" STOP_HEATTOP
		"for i in 1 2 3 4 5; do nsenter -t %d -m $PWD/bin/app 1000; done; kill -CONT $PPID'",
		pid));
}

static void test_a_chroot_with_its_own_debug_file(void **state)
{
	need_root();
	split_debug_file("-static");
	file_by_build_id("root/usr/lib/debug");
	shell("cp shares root/app");
	assert_shares(report("-p %d", start("chroot root /app")));
}

static void expect_names_on(const char *mount)
{
	build("shares", "shares", NO_BUILD_ID);
	const char *command = format("%s && cp shares mounted/app && exec mounted/app", mount);

	assert_shares(report("-p %d", start("unshare -m sh -c '%s'", command)));
}

static void test_overlayfs(void **state)
{
	need_containers();
	const char *mount =
		"mount -t tmpfs none layers && mkdir layers/upper layers/work && "
		"mount -t overlay -o lowerdir=lower,upperdir=layers/upper,workdir=layers/work none mounted";

	skip_unless(attempt("mkdir lower layers mounted && unshare -m sh -c '%s'", mount).status ==
			    0,
		    "there is no overlayfs");
	expect_names_on(mount);
	/* From the lower layer, by processes that are gone before their samples are read. */
	shell("cp shares lower/brief");
	assert_shares(report(
		"--duration 60 --dsos brief -- unshare -m sh -c '%s && for i in $(seq 100); do mounted/brief 60; done'",
		mount));
}

static void test_btrfs(void **state)
{
	need_containers();
	skip_without("mkfs.btrfs");
	skip_unless(
		attempt("mkdir mounted && truncate -s 128M image && mkfs.btrfs -q image && unshare -m mount -o loop image mounted")
				.status == 0,
		"btrfs cannot be mounted");
	expect_names_on("mount -o loop image mounted");
}

static void test_no_mount_is_kept_busy(void **state)
{
	need_containers();
	build("shares", "shares", "-g");
	const char *text =
		shell("mkdir mounted && unshare -m $HEATTOP -g --format folded -- sh -c "
		      "'mount -t tmpfs none mounted && cp shares mounted && mounted/shares 3000 && "
		      "for i in $(seq 100); do umount mounted && exit; sleep 0.1; done; false'");

	assert_matches(text, "main;half ");
}

static void test_any_path(void **state)
{
	need_sampling();
	build("shares", "shares", NO_BUILD_ID);
	shell("mkdir $'a b\\n\\xff' && mv shares $'a b\\n\\xff/x; y (deleted)z'");
	assert_shares(report("-p %d", start("a*/x*")));
}

static void test_the_vdso(void **state)
{
	need_x86_64();
	build("stacks", "stacks", "");
	assert_between(share(report("--dsos '[vdso]' -p %d", start("./stacks vdso")),
			     "symbol=(__vdso_)?clock_gettime;|symbol=.vdso.\\+0x"),
		       100, 100);
}

static void test_a_file_that_is_truncated_while_in_use(void **state)
{
	need_x86_64();
	split_debug_file("");
	const char *stacks =
		folded("--duration 60 -p %d -- sh -c 'sleep 1; truncate -s 100 shares.dbg'",
		       start("./shares"));

	assert_between(stack_share(stacks, "main;(half|third|sixth);"), 90, 100);
}

static void test_a_memfd(void **state)
{
	need_x86_64();
	build("shares", "shares", NO_BUILD_ID);
	build("loaders", "loaders", "");
	assert_shares(report("-- ./loaders from_memfd 2>/dev/null"));
}

static void test_text_that_was_moved_to_anonymous_memory(void **state)
{
	need_x86_64();
	skip_without("ld.lld");
	static const char *const linkers[] = { "-fno-plt", "-fno-plt -fuse-ld=lld",
					       "-fno-plt -no-pie -Wl,-z,max-page-size=0x200000" };

	for (size_t i = 0; i < COUNT_OF(linkers); i++) {
		build("loaders", "loaders", linkers[i]);
		pid_t pid = start("./loaders moved_text");

		assert_between(share(report("--duration 0.5 -p %d", pid),
				     "dso=loaders;symbol=moved_work;"),
			       90, 100);
		kill(pid, SIGKILL);
		assert_between(share(report("--duration 0.5 -- ./loaders moved_text 2>/dev/null"),
				     "dso=loaders;symbol=moved_work;"),
			       90, 100);
	}
	assert_between(share(report("-- ./loaders overwritten_text 2>/dev/null"),
			     "dso=.jit.;symbol=.unknown.;"),
		       90, 100);
}

static void test_debug_files_by_link_by_id_and_by_option(void **state)
{
	need_sampling();
	split_debug_file(NO_BUILD_ID);
	shell("mkdir .debug && mv shares.dbg .debug");
	assert_shares(report("-- ./shares 5000"));
	split_debug_file("");
	shell("rm -r .debug && mkdir -p sysroot$PWD && cp shares.dbg sysroot$PWD");
	file_by_build_id("debug");
	assert_shares(report("--debug-dir debug -- ./shares 5000"));
	assert_shares(report("--symfs sysroot -- ./shares 5000"));
}

static void test_a_debug_file_of_another_build_is_refused(void **state)
{
	need_sampling();
	for (size_t i = 0; i < COUNT_OF(identities); i++) {
		build_with_impostor(format("-g %s", identities[i]));
		split_debug_file(identities[i]);
		shell("objcopy --only-keep-debug impostor shares.dbg");
		json_t *json = report("-- ./shares 3000");

		assert_between(share(json, "symbol=shares\\+0x[0-9a-f]+;"), 90, 100);
		assert_matches(notices_of(json), "shares.dbg is not used");
	}
}

static void test_a_fifo_in_place_of_a_debug_file_blocks_nothing(void **state)
{
	need_sampling();
	split_debug_file("");
	shell("rm shares.dbg && mkfifo shares.dbg");
	assert_between(share(report("-- ./shares 3000"), "symbol=shares\\+0x"), 90, 100);
}

static void test_stripped_functions_are_a_row_each_and_raise_a_notice(void **state)
{
	need_sampling();
	build("shares", "shares", "");
	const char *start_of_half =
		shell("nm shares | sed -n 's/^0*\\(.*\\) t half/\\1/p' | tr -d '\\n'");

	shell("strip shares");
	json_t *json = report("-p %d", start("./shares"));

	assert_between(share(json, format("symbol=shares\\+0x%s;", start_of_half)), 38, 62);
	assert_matches(notices_of(json),
		       format("shares is stripped.*%s.*--debug-dir", build_id_of("shares")));
}

static void test_mini_debug_info(void **state)
{
	need_sampling();
	skip_without("xz");
	build("shares", "shares", "");
	shell("objcopy --only-keep-debug shares mini && xz mini && strip shares && objcopy --add-section .gnu_debugdata=mini.xz shares");
	assert_shares(report("-- ./shares 5000"));
}

static void test_dwarf_that_is_shared_through_dwz(void **state)
{
	need_x86_64();
	skip_without("dwz");
	build("stacks", "stacks", "-g");
	shell("cp stacks twin && dwz -m shared.dwz -M shared.dwz stacks twin");
	assert_between(stack_share(folded("--duration 0.5 -- ./stacks inlined 2>/dev/null"),
				   "inlined;inlined_call_.i.;leaf;"),
		       90, 100);
	shell("rm shared.dwz && mkfifo shared.dwz");
	assert_between(stack_share(folded("--duration 0.5 -- ./stacks inlined 2>/dev/null"),
				   "inlined;leaf;"),
		       90, 100);
}

/* The server listens on every address, so it gets a network that has only loopback. */
static void test_debuginfod(void **state)
{
	need_containers();
	skip_without("debuginfod");
	skip_without("ip");
	split_debug_file("");
	shell("mkdir served && mv shares.dbg served");
	const char *client = format("%s --format json", debuginfod_client("served"));

	await("%s -- ./shares 1000 | grep -q half", client);
	assert_shares(parse_report(shell("%s -- ./shares 6000", client)));
}

static void test_stripped_go(void **state)
{
	need_x86_64();
	skip_without("go");
	static const char *const modes[] = { "-ldflags='-s -w'",
					     "-buildmode=pie -ldflags='-s -w'" };

	for (size_t i = 0; i < COUNT_OF(modes); i++) {
		shell("HOME=${HOME:-$PWD} go build %s -o spin $PROGRAMS/spin.go", modes[i]);
		assert_between(
			stack_share(
				folded("-- ./spin 2>/dev/null"),
				"^spin;runtime.goexit;runtime.main;main.main;main.middle;main.leaf;"),
			85, 100);
	}
}

static void test_rust(void **state)
{
	need_sampling();
	skip_without("rustc");
	write_file(
		"spin.rs",
		"mod inner { #[inline(never)] pub fn turn<T>(v: T) -> T { loop { std::hint::spin_loop(); let _ = &v; } } }\n"
		"fn main() { inner::turn(1u8); }\n");
	shell("rustc -O spin.rs");
	assert_between(share(report("-- ./spin"), "symbol=spin::inner::turn(::<u8>)?;"), 90, 100);
}

static void test_a_perf_map_that_grows_and_reuses_an_address(void **state)
{
	need_x86_64();
	build("loaders", "loaders", "");
	pid_t pid = start("./loaders perf_map");
	const char *stacks =
		folded("--duration 60 -p %d -- sh -c 'sleep 0.8; touch next; sleep 0.8'", pid);

	assert_between(stack_share(stacks, "main;perf_map;(call_generated;)?generation 0_.j.;"), 20,
		       75);
	assert_between(stack_share(stacks, "main;perf_map;(call_generated;)?generation 1_.j.;"), 20,
		       75);
}

static void test_a_perf_map_in_a_container(void **state)
{
	need_containers();
	need_x86_64();
	build("loaders", "loaders", "");
	pid_t pid = start(
		IN_CONTAINER
		"'exec 3<loaders; mount -t tmpfs none /tmp && cd / && exec /proc/self/fd/3 perf_map'");

	assert_between(share(report("-p %d", child_of(pid)), "dso=.jit.;symbol=generation 0;"), 90,
		       100);
}

static void test_a_perf_map_of_another_user_is_refused(void **state)
{
	need_root();
	need_x86_64();
	build("loaders", "loaders", "");
	pid_t pid = start("./loaders perf_map");

	await("test -s /tmp/perf-%d.map && chown 65534 /tmp/perf-%d.map", pid, pid);
	json_t *json = report("-p %d", pid);

	assert_between(share(json, "symbol=.unknown.;"), 90, 100);
	assert_matches(notices_of(json), "does not belong to the user");
}

static void test_generated_code_that_nobody_announced(void **state)
{
	need_x86_64();
	build("loaders", "loaders", "");
	pid_t pid = start("./loaders unannounced");

	assert_between(
		stack_share(folded("-p %d", pid), "main;unannounced;call_generated;.unknown._.j.;"),
		90, 100);
	assert_matches(notices_of(report("--duration 0.3 -p %d", pid)),
		       "Generated code in loaders.*perf-PID.map");
}

static void test_jitdump(void **state)
{
	need_x86_64();
	build("loaders", "loaders", "");
	assert_between(stack_share(folded("-- ./loaders jitdump 2>/dev/null"),
				   "main;jitdump;call_generated;dumped_.j.;"),
		       90, 100);
}

static void test_node(void **state)
{
	need_x86_64();
	skip_without("node");
	static const char *const tiers[] = {
		"--no-turbo-inlining --interpreted-frames-native-stack",
		"--no-opt --always-sparkplug"
	};
	/* Debian strips its libnode. A stack is cut in a builtin without name or frame. */
	bool has_nameless_builtins = strstr(attempt("ldd $(command -v node)").out, "libnode");
	pid_t plain = start("node $PROGRAMS/spin.js");

	assert_matches(notices_of(report("--no-runtimes -p %d", plain)), "--perf-basic-prof");
	kill(plain, SIGKILL);
	for (size_t i = 0; i < COUNT_OF(tiers); i++) {
		pid_t pid = start("node --perf-basic-prof %s $PROGRAMS/spin.js", tiers[i]);
		const char *stacks = folded("--duration 3 --from 2 -p %d", pid);

		assert_between(
			stack_share(
				stacks,
				"node::Start.*middle[^;]*_.j.;(Builtins_[^;]*;)*[^;]*leaf[^;]*_.j.;"),
			has_nameless_builtins ? 3 : 70, 100);
		assert_between(stack_share(stacks, "middle[^;]*_.j.;.unknown.;$"), 0, 5);
		kill(pid, SIGKILL);
	}
}

static void test_a_program_is_not_taken_for_node_by_its_name(void **state)
{
	need_x86_64();
	build("loaders", "node_exporter", "");
	const char *notices = notices_of(report("-p %d", start("./node_exporter unannounced")));

	assert_matches(notices, "Generated code in node_exporter .* has no names");
	assert_lacks(notices, "--perf-basic-prof");
}

static void test_node_is_known_under_another_name(void **state)
{
	need_x86_64();
	skip_without("node");
	shell("cp \"$(node -p process.execPath)\" server");
	assert_matches(
		notices_of(report("--no-runtimes -p %d", start("./server $PROGRAMS/spin.js"))),
		"--perf-basic-prof");
}

static void test_java_is_asked_only_when_that_is_allowed(void **state)
{
	need_x86_64();
	skip_without("javac");
	shell("javac -d . $PROGRAMS/Spin.java");
	pid_t pid = start(STEADY_JAVA "-XX:+PreserveFramePointer Spin");

	assert_matches(notices_of(report("--no-runtimes -p %d", pid)), "--jvm-attach");
	assert_int_not_equal(access(format("/tmp/.java_pid%d", pid), F_OK), 0);
	assert_between(
		stack_share(folded("--duration 3 --from 2 --no-runtimes --jvm-attach -p %d", pid),
			    "JavaMain;.*Spin.middle[^;]*;[^;]*Spin.leaf"),
		70, 100);
	kill(pid, SIGKILL);
	/* Without frame pointers, the one that is left over would lead past its callers. */
	pid = start(STEADY_JAVA "Spin");
	const char *stacks = folded("--no-runtimes --jvm-attach -p %d", pid);

	assert_between(stack_share(stacks, "^java;.truncated.;[^;]*Spin.leaf"), 50, 100);
	assert_lacks(stacks, "JavaMain;.*Spin.leaf");
}

static void test_python_with_its_trampolines(void **state)
{
	need_x86_64();
	const char *python = getenv("PYTHON_WITH_PERF") ? getenv("PYTHON_WITH_PERF") : "python3";

	skip_unless(attempt("%s -c 'import sys; sys.activate_stack_trampoline'", python).status ==
			    0,
		    "it needs Python 3.12 or later, as python3 or $PYTHON_WITH_PERF");
	write_file(
		"spin.py",
		"def leaf():\n  for _ in range(100000): pass\ndef middle():\n  while True: leaf()\nprint('ready', flush=True)\nmiddle()\n");
	pid_t pid = start("%s -X perf spin.py", python);

	assert_between(stack_share(folded("-p %d", pid), "^[^;]*;_start;.*py::middle:.*py::leaf:"),
		       90, 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_replaced_or_deleted_before_attach),
		TEST(test_replaced_as_an_ordinary_user),
		TEST(test_each_run_gets_the_names_of_its_own_file),
		TEST(test_files_that_follow_each_other_at_one_path_never_share_names),
		TEST(test_a_file_that_was_replaced_before_it_could_be_read_gives_no_names),
		TEST(test_a_container_whose_path_is_another_file_on_the_host),
		TEST(test_brief_commands_that_enter_a_container_from_outside),
		TEST(test_a_chroot_with_its_own_debug_file),
		TEST(test_overlayfs),
		TEST(test_btrfs),
		TEST(test_no_mount_is_kept_busy),
		TEST(test_any_path),
		TEST(test_the_vdso),
		TEST(test_a_file_that_is_truncated_while_in_use),
		TEST(test_a_memfd),
		TEST(test_text_that_was_moved_to_anonymous_memory),
		TEST(test_debug_files_by_link_by_id_and_by_option),
		TEST(test_a_debug_file_of_another_build_is_refused),
		TEST(test_a_fifo_in_place_of_a_debug_file_blocks_nothing),
		TEST(test_stripped_functions_are_a_row_each_and_raise_a_notice),
		TEST(test_mini_debug_info),
		TEST(test_dwarf_that_is_shared_through_dwz),
		TEST(test_debuginfod),
		TEST(test_stripped_go),
		TEST(test_rust),
		TEST(test_a_perf_map_that_grows_and_reuses_an_address),
		TEST(test_a_perf_map_in_a_container),
		TEST(test_a_perf_map_of_another_user_is_refused),
		TEST(test_generated_code_that_nobody_announced),
		TEST(test_jitdump),
		TEST(test_node),
		TEST(test_a_program_is_not_taken_for_node_by_its_name),
		TEST(test_node_is_known_under_another_name),
		TEST(test_java_is_asked_only_when_that_is_allowed),
		TEST(test_python_with_its_trampolines),
	};

	return RUN_TESTS(tests);
}
