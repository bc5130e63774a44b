/*
 * Runs the commands of the README and the guide.
 *
 * Each fenced sh block is a test, named after its file and line. Its commands run in a pid
 * namespace, against stand-ins for the programs that they name. One that begins with sudo runs as
 * root, and any other as nobody.
 */
#include "tests/support/screen.h"
#include "tests/support/scripts.h"
#include "tests/support/stores.h"

#include "os/file.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#define PATIENCE (30 * SECOND)

enum {
	MOST_BLOCKS = 100
};

struct block {
	char *name;
	string_vec commands;
};

/* What the blocks share: a directory of programs, and a unit's cgroup with a container's in it. */
static char tools[] = "/tmp/heattop-tools-XXXXXX";
static char unit_cgroup[PATH_MAX], container_cgroup[2 * PATH_MAX];

/* It shortens the waits, and puts the test's own store and unit in place of the machine's. */
static const char heattop_wrapper[] = "#!/bin/bash\n"
				      "words=(--delay 0.1)\n"
				      "for word; do\n"
				      "	[ \"$previous\" != --duration ] || word=0.2\n"
				      "	case $word in\n"
				      "	--past) words+=(--store store) ;;\n"
				      "	--daemon) words=(--store new-store) ;;\n"
				      "	web.service) word=$UNIT ;;\n"
				      "	esac\n"
				      "	words+=(\"$word\") previous=$word\n"
				      "done\n"
				      "exec \"$0.real\" \"${words[@]}\"\n";

/* Tests have no Docker engine, so a container is only its capabilities: the usual and the added. */
static const char docker_stand_in[] =
	"#!/bin/bash\n"
	"[ \"$*\" != 'inspect --format {{.Id}} web' ] || exec echo \"$CONTAINER\"\n"
	"set=-all,+audit_write,+chown,+dac_override,+fowner,+fsetid,+kill,+mknod\n"
	"set+=,+net_bind_service,+net_raw,+setfcap,+setgid,+setpcap,+setuid,+sys_chroot\n"
	"[ \"$1\" = run ] && while shift; do\n"
	"	case $1 in\n"
	"	--rm | -it) ;;\n"
	"	--pid) shift ;;\n"
	"	--cap-add) shift; set+=,+${1,,} ;;\n"
	"	tools) exec setpriv --bounding-set \"$set\" \"${@:2}\" ;;\n"
	"	*) break ;;\n"
	"	esac\n"
	"done\n"
	"echo \"the test does not know this use of docker: $*\"; exit 1\n";

static void install_script(const char *name, const char *text)
{
	const char *path = format("%s/%s", tools, name);

	write_file(path, text);
	assert_int_equal(chmod(path, 0755), 0);
}

/* Builds a test program once, and returns the path of a copy that has that name. */
static const char *program_as(const char *source, const char *name)
{
	const char *built = format("%s/%s.built", tools, source);

	if (access(built, F_OK) != 0)
		build(source, built, "");
	shell("cp --remove-destination %s %s", built, name);
	return format("./%s", name);
}

/*
 * Each of these prepares a stand-in, with a prefix that chooses its namespace and its user.
 * It returns the pid, or 0 if it only makes files.
 */

static pid_t start_nginx(const char *prefix)
{
	return start("%s %s", prefix, program_as("shares", "nginx"));
}

static pid_t start_master(const char *prefix)
{
	return start("%s %s prefork", prefix, program_as("servers", "nginx"));
}

static pid_t start_in_container(const char *prefix)
{
	return start("sh -c 'echo $$ >%s/cgroup.procs && exec \"$@\"' - %s %s", container_cgroup,
		     prefix, program_as("shares", "nginx"));
}

static pid_t start_postgres(const char *prefix)
{
	return start("%s %s held_lock", prefix, program_as("waits", "postgres"));
}

/* Debian has no .NET, and dotnet_test has the real one. This shows only that the options work. */
static pid_t start_dotnet(const char *prefix)
{
	return start("%s %s", prefix, program_as("shares", "dotnet"));
}

/* Building a Go program takes too long, and no option of the command is about Go. */
static pid_t start_gateway(const char *prefix)
{
	return start("%s %s", prefix, program_as("shares", "gateway"));
}

static pid_t start_java(const char *prefix)
{
	return start("%s java -XX:-UsePerfData -XX:TieredStopAtLevel=1 $PROGRAMS/Orders.java 1",
		     prefix);
}

static pid_t start_node(const char *prefix)
{
	return start("%s node $PROGRAMS/spin.js", prefix);
}

static pid_t start_python(const char *prefix)
{
	return start("%s python3 $PROGRAMS/orders.py threads", prefix);
}

static pid_t start_ruby(const char *prefix)
{
	return start("%s ruby $PROGRAMS/orders.rb serve", prefix);
}

static pid_t start_php(const char *prefix)
{
	return start("%s php $PROGRAMS/orders.php serve", prefix);
}

static pid_t install_make(const char *prefix)
{
	install_script("make", format("#!/bin/sh\n%s 1000\n", program_as("shares", "cc")));
	return 0;
}

/* A calm night, with a spike from 03:10 to 03:15. */
static pid_t make_night(const char *prefix)
{
	uint64_t dusk = MADE_EPOCH + 2 * HOUR, spike = MADE_EPOCH + 3 * HOUR + 10 * MINUTE;
	struct made_store store;

	begin_recorder(&store, dusk, 0, 0);
	record_load(&store, dusk, spike - dusk, 5 * MINUTE, STEADY);
	record_load(&store, spike, 5 * MINUTE, MINUTE, SPIKING);
	end_recorder(&store);
	return 0;
}

enum need {
	NEEDS_CGROUP = 1,
	NEEDS_STORES = 2,
	NEEDS_BPF = 4,
	NEEDS_X86_64 = 8,
};

/* The first that matches a heattop command gives its stand-in, and what its result must show. */
static const struct target {
	const char *pattern;
	pid_t (*prepare)(const char *prefix);
	const char *result;
	unsigned needs;
	const char *program, *keys;
} targets[] = {
	{ "--check$", NULL, "^Your own processes +yes" },
	{ "--past .*--baseline-from", make_night, "\\+3\\.00 .*spike", NEEDS_STORES },
	{ "--past --from 02:10", make_night, "steady", NEEDS_STORES },
	{ "--past --from 03:10.*heat$", make_night, ";spike", NEEDS_STORES },
	{ "--past --from 03:10", make_night, "3\\.00 .*spike", NEEDS_STORES },
	{ "-i incident.heat --baseline", NULL, "\\+3\\.00 .*spike", NEEDS_STORES },
	{ "-i incident.data$", NULL, "half" },
	{ "-- make$", install_make, "half" },
	{ "-G ", start_in_container, "half", NEEDS_CGROUP },
	{ "--sort cgroup", start_in_container, "%.* nginx", NEEDS_CGROUP },
	{ "nginx.* --tree", start_master, "%.* serve$" },
	{ "-p nginx|heattop -a |heattop$", start_nginx, "half" },
	{ "-p postgres.* --stalls", start_postgres, "waited for .*lock.* read_order" },
	{ "-p postgres.* --off-cpu", start_postgres, "lock in read_order" },
	{ "-p postgres$", start_postgres, "lock .*read_order", .keys = "w" },
	{ "-p dotnet", start_dotnet, "half" },
	{ "-p gateway", start_gateway, "half" },
	{ "-p java", start_java, "\\[j\\] Orders\\.", NEEDS_X86_64, "javac" },
	{ "-p node", start_node, "\\[j\\] leaf", NEEDS_X86_64, "node" },
	{ "-p python3.*heat$", start_python, "Shop\\.", NEEDS_BPF | NEEDS_STORES, "python3" },
	{ "-p python3", start_python, "\\[j\\] Shop\\.", NEEDS_BPF, "python3" },
	{ "-p ruby", start_ruby, "\\[j\\] ", NEEDS_BPF, "ruby" },
	{ "-p php", start_php, "\\[j\\] ", NEEDS_BPF, "php" },
};

/* Skips the test if none can be made. */
static void make_cgroups(void)
{
	const char *mount = shell("findmnt -nft cgroup2 -o TARGET | tr -d '\\n'");

	snprintf(unit_cgroup, sizeof unit_cgroup, "%s/%s", mount, getenv("UNIT"));
	snprintf(container_cgroup, sizeof container_cgroup, "%s/docker-%s.scope", unit_cgroup,
		 getenv("CONTAINER"));
	skip_unless(*mount && attempt("mkdir -p %s", container_cgroup).status == 0,
		    "no cgroup can be made");
}

static void need_target(const struct target *target)
{
	if (target->needs & NEEDS_CGROUP)
		make_cgroups();
	if (target->needs & NEEDS_STORES)
		need_stores();
	if (target->needs & NEEDS_BPF)
		need_bpf();
	if (target->needs & NEEDS_X86_64)
		need_x86_64();
	skip_unless(!target->program || has_program(target->program),
		    format("%s is not installed", target->program));
}

static const char *without_sudo(const char *command)
{
	const char *rest = text_after(command, "sudo ");

	return rest ? rest : command;
}

static const char *prefix_for(const char *command)
{
	return text_after(command, "sudo ") ? "$INSIDE" : "$INSIDE " AS_NOBODY;
}

/* Returns a shell command that runs one of the manual's. */
static const char *as_typed(const char *command)
{
	write_file("typed", format("exec %s\n", without_sudo(command)));
	return format("%s env PATH=%s:\"$PATH\" USER=nobody TZ=UTC bash typed", prefix_for(command),
		      tools);
}

/* It must succeed, and in time. */
static const char *output_of(const char *command)
{
	assert_int_equal(await_exit_within(launch("%s >output", as_typed(command)), PATIENCE), 0);
	return shell("cat output");
}

static const char *word_after(const char *command, const char *option)
{
	const char *word = strstr(command, option);

	if (!word)
		return NULL;
	word += strlen(option);
	return format("%.*s", (int)strcspn(word, " "), word);
}

static void check_screen(const char *command, const struct target *target)
{
	screen_open(80, 24, "%s", as_typed(command));
	assert_lacks(shows("1 Functions|status=[0-9]", NULL), "status=[0-9]");
	if (target->keys)
		press(target->keys);
	shows(target->result, NULL);
	press("q");
	assert_matches(shows("status=[0-9]", NULL), "status=0");
	/* The next server takes the same socket. */
	pid_t server = (pid_t)strtol(shell(TMUX "display -p '#{pid}'"), NULL, 10);

	shell(TMUX "kill-server");
	await_exit_within(server, PATIENCE);
	unlink("tmux");
}

static void check_report(const char *command, const struct target *target)
{
	const char *text = output_of(command), *file = word_after(command, " -o ");

	if (file && text_ends_with(file, ".heat"))
		text = shell("$HEATTOP -i %s --format folded", file);
	else if (file)
		text = shell("cat %s", file);
	assert_matches(text, target->result);
	if (file && text_ends_with(file, ".svg"))
		assert_matches(text, "^</svg>");
	if (file && text_ends_with(file, ".html"))
		assert_matches(text, "<script");
	if (strstr(command, "--format summary"))
		assert_matches(text, "^heattop summary of ");
}

/* The stand-in of the block's latest command. The next one uses it too, or ends it. */
static pid_t (*prepared)(const char *prefix);
static pid_t stand_in;

static void prepare(const char *command, const struct target *target)
{
	need_target(target);
	if (!target->prepare || target->prepare == prepared)
		return;
	if (stand_in) {
		kill(-stand_in, SIGKILL);
		make_pid_namespace(); /* which has no zombie of that name */
	}
	prepared = target->prepare;
	stand_in = prepared(prefix_for(command));
}

static void check_heattop(const char *command)
{
	for (const struct target *target = targets; target < targets + COUNT_OF(targets);
	     target++) {
		if (!matches(command, target->pattern))
			continue;
		prepare(command, target);
		if (matches(command, " (-o|--format [a-z]+$|--check)"))
			check_report(command, target);
		else
			check_screen(command, target);
		return;
	}
	give_up("the test has no stand-in for: %s", command);
}

static void check_recorder(const char *command)
{
	need_stores();
	shell("rm -rf new-store recorder.log");
	pid_t outside = launch("%s 2>recorder.log", as_typed(command));

	await("grep -qs . recorder.log");
	assert_matches(shell("cat recorder.log"), "recording into new-store");
	kill(child_of(outside), SIGTERM);
	assert_int_equal(await_exit_within(outside, PATIENCE), 0);
	shell("ls new-store/*.heat");
}

/* systemctl would change the machine's services, so the unit's own command is run instead. */
static void check_service(const char *command)
{
	const char *unit = source_path("src/cli/heattop.service.in");

	shell("grep -q ^WantedBy= %s", unit);
	check_recorder(shell("sed -n 's|^ExecStart=@bindir@/|sudo |p' %s", unit));
}

/* bootstrap would install packages and run this test again, so its usage must list the task. */
static void check_bootstrap(const char *command)
{
	assert_matches(attempt("%s", source_path("bootstrap")).err,
		       format("\\b%s\\b", word_after(command, "bootstrap ")));
}

/* sysctl would change the machine's settings, so they must only exist. */
static void check_sysctl(const char *command)
{
	shell("for setting in %s; do name=${setting%%=*}; test -f /proc/sys/${name//.//} || exit; done",
	      text_after(command, "sudo sysctl "));
}

static void check_status(const char *command)
{
	output_of(command);
}

static void check_command(const char *command)
{
	static const struct {
		const char *pattern;
		void (*check)(const char *command);
	} kinds[] = {
		{ "^sudo heattop --daemon", check_recorder },
		{ "^(sudo )?heattop( |$)", check_heattop },
		{ "^sudo docker run .* heattop ", check_heattop },
		{ "^sudo chown \"\\$USER\"( [a-z]+\\.heat)+$", check_status },
		{ "^sudo systemctl enable --now heattop$", check_service },
		{ "^(sudo )?\\./bootstrap [a-z-]+$", check_bootstrap },
		{ "^sudo sysctl( [a-z_.]+=[0-9]+)+$", check_sysctl },
	};

	print_message("%s\n", command);
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (matches(command, kinds[i].pattern)) {
			kinds[i].check(command);
			return;
		}
	}
	give_up("the test does not know this kind of command: %s", command);
}

static void install_tools(void)
{
	if (access(format("%s/docker", tools), F_OK) == 0)
		return;
	shell("chmod 755 %s && cp \"$HEATTOP\" %s/heattop.real", tools, tools);
	install_script("heattop", heattop_wrapper);
	install_script("docker", docker_stand_in);
	setenv("UNIT", format("heattop-manual-%d.service", getpid()), 1);
	setenv("CONTAINER", format("%012x%052d", (unsigned)getpid(), 0), 1);
}

/* The README repeats commands of the guide, and the suite has no time to run them twice. */
static string_vec passed;

static bool has_passed(const char *command)
{
	vec_foreach(earlier, &passed)
		if (text_equal(*earlier, command))
			return true;
	return false;
}

static void test_a_block_of_commands(void **state)
{
	const struct block *block = *state;

	need_containers();
	need_screen();
	install_tools();
	prepared = NULL;
	stand_in = 0;
	shell("chown nobody .");
	make_pid_namespace();
	vec_foreach(command, &block->commands) {
		skip_unless(text_after(*command, "sudo ") || nobody_may_sample(SAMPLING_OWN_CODE),
			    "ordinary users may not sample");
		if (has_passed(*command))
			continue;
		check_command(*command);
		vec_push(&passed, *command);
	}
}

/* Adds a line of a block without its comment. One that ends in \ is joined with the next. */
static void add_line(struct block *block, struct buffer *command, const char *line)
{
	const char *comment = strstr(line, " #");
	size_t length = *line == '#' ? 0 : comment ? (size_t)(comment - line) : strlen(line);
	size_t indent = strspn(line, " ");

	while (length > indent && line[length - 1] == ' ')
		length--;
	if (length <= indent)
		return;
	bool goes_on = line[length - 1] == '\\';

	buffer_printf(command, "%.*s", (int)(length - indent - goes_on), line + indent);
	if (!goes_on)
		vec_push(&block->commands, buffer_take(command));
}

/* Returns the new number of blocks. */
static size_t read_blocks(const char *path, struct block *blocks, size_t count)
{
	auto_free char *text = file_text("%s", path);
	struct block *block = NULL;
	struct buffer command = { 0 };
	char *rest = text;

	for (int number = 1; rest; number++) {
		const char *line = strsep(&rest, "\n");

		if (matches(line, "^ *```(sh|bash|shell|console)$")) {
			if (count == MOST_BLOCKS)
				abort();
			block = &blocks[count++];
			block->name = xasprintf("%s:%d", text_base_name(path), number);
		} else if (matches(line, "^ *```")) {
			block = NULL;
		} else if (block) {
			add_line(block, &command, line);
		}
	}
	return count;
}

static int leave_block(void **state)
{
	uint64_t deadline = clock_now() + PATIENCE;
	int status = scratch_leave(state);

	while (rmdir(container_cgroup) != 0 && errno == EBUSY && clock_now() < deadline)
		poll(NULL, 0, 10);
	rmdir(unit_cgroup);
	return status;
}

static int remove_tools(void **state)
{
	return scratch_enter(state) || attempt("rm -r %s", tools).status || scratch_leave(state);
}

int main(void)
{
	static struct block blocks[MOST_BLOCKS];
	static struct CMUnitTest tests[MOST_BLOCKS];
	CLEANUP(globfree) glob_t pages = { 0 };
	size_t count = 0;

	if (glob(source_path("README.md"), 0, NULL, &pages) != 0 ||
	    glob(source_path("docs/guide/*.md"), GLOB_APPEND, NULL, &pages) != 0)
		give_up("the README or the guide is missing");
	for (size_t i = 0; i < pages.gl_pathc; i++) {
		size_t before = count;

		count = read_blocks(pages.gl_pathv[i], blocks, count);
		if (count == before)
			give_up("%s has no commands", pages.gl_pathv[i]);
	}
	for (size_t i = 0; i < count; i++)
		tests[i] = (struct CMUnitTest){ blocks[i].name, test_a_block_of_commands,
						scratch_enter, leave_block, &blocks[i] };
	if (!mkdtemp(tools))
		give_up("%s cannot be made", tools);
	cmocka_set_test_filter(getenv("ONLY"));
	return _cmocka_run_group_tests("tests", tests, count, NULL, remove_tools);
}
