/* What is still named when records of maps are lost. The process with the maps is this one. */
#include "tests/support/world.h"

#include "machine/resolve.h"
#include "sampling/proc/scanner.h"

#include <dlfcn.h>
#include <unistd.h>

struct scene {
	struct world *world;
	struct order pending;
	struct scanner scanner;
	uint64_t plugin;
	int kernel_look_ups;
};

static bool look_up(void *scene, pid_t pid)
{
	return scanner_look_up(&((struct scene *)scene)->scanner, pid);
}

static void look_up_kernel_code(void *scene)
{
	((struct scene *)scene)->kernel_look_ups++;
}

/* The process and the file that a sample is blamed on, a little later. */
static const char *blamed(struct scene *scene, pid_t pid, uint64_t address)
{
	struct machine *machine = &scene->world->model.machine;

	world_advance(scene->world, scene->world->time + MILLISECOND);
	world_sample_at(scene->world, pid, address);
	const struct thread *thread = machine_find_thread(machine, pid);

	return format("%s %s", thread->process->name,
		      dso_name(resolve_user(machine, thread, address, scene->world->time).dso));
}

static void begin(struct scene *scene)
{
	struct world *world = world_create(usual_history());

	build("plugin", "plugin.so", "-shared -fPIC");
	void *plugin = dlopen(format("%s/plugin.so", scratch_path()), RTLD_NOW);

	assert_non_null(plugin);
	*scene = (struct scene){ world,
				 .scanner = { &world->host, world->model.pools[POOL_OPENER],
					      world_sink(world), &scene->pending },
				 (uintptr_t)dlsym(plugin, "plugin_run") };
	world->model.lookup = (struct proc_lookup){ .process = look_up,
						    .kernel_code = look_up_kernel_code,
						    .context = scene };
	shell("ln -s /proc/%d proc/", getpid());
	assert_string_equal(blamed(scene, getpid(), scene->plugin), "gaps_test plugin.so");
}

static void end(struct scene *scene)
{
	scanner_deinit(&scene->scanner);
	order_deinit(&scene->pending);
	world_destroy(scene->world);
}

static struct record gap_of_a_second(const struct scene *scene, bool kernel_code)
{
	return (struct record){ RECORD_LOST, .lost = { .side_band = true,
						       .kernel_code = kernel_code,
						       .until = scene->world->time + SECOND } };
}

static void pass_a_second(struct scene *scene)
{
	world_advance(scene->world, scene->world->time + SECOND);
}

static void test_only_what_cannot_be_unloaded_is_named_in_a_gap(void **state)
{
	struct scene scene;

	begin(&scene);
	world_take(scene.world, gap_of_a_second(&scene, false));
	assert_string_equal(blamed(&scene, getpid(), scene.plugin), "gaps_test [unknown]");
	assert_string_equal(blamed(&scene, getpid(), (uintptr_t)begin), "gaps_test gaps_test");
	assert_matches(blamed(&scene, getpid(), (uintptr_t)dlsym(RTLD_NEXT, "getppid")),
		       " libc\\.so");
	world_map(scene.world, getpid(), getpid(), scene.plugin, scene.plugin + 1, "/replaced");
	assert_string_equal(blamed(&scene, getpid(), scene.plugin), "gaps_test [unknown]");
	pass_a_second(&scene);
	assert_string_equal(blamed(&scene, getpid(), scene.plugin), "gaps_test plugin.so");
	end(&scene);
}

static void test_a_process_that_may_have_run_another_program_keeps_nothing(void **state)
{
	const pid_t gone = 1 << 30;
	struct scene scene;

	begin(&scene);
	world_fork(scene.world, getpid(), gone, gone);
	assert_string_equal(blamed(&scene, gone, (uintptr_t)begin), "gaps_test gaps_test");
	world_take(scene.world, gap_of_a_second(&scene, false));
	assert_string_equal(blamed(&scene, gone, (uintptr_t)begin), "[unknown] [unknown]");
	pid_t other = start("sh -c 'echo ready; exec sleep 100'");

	shell("ln -s /proc/%d proc/", other);
	world_fork(scene.world, getpid(), other, other);
	assert_string_equal(blamed(&scene, other, (uintptr_t)begin), "[unknown] [unknown]");
	pass_a_second(&scene);
	assert_matches(blamed(&scene, other, 1), "^(sh|sleep) ");
	end(&scene);
}

static void test_proc_does_not_speak_for_the_time_before_a_gap(void **state)
{
	struct scene scene;

	begin(&scene);
	world_take(scene.world, gap_of_a_second(&scene, false));
	pass_a_second(&scene);
	struct record next = gap_of_a_second(&scene, false);

	order_add(&scene.pending, batch_of_record(&next));
	assert_string_equal(blamed(&scene, getpid(), scene.plugin), "gaps_test [unknown]");
	end(&scene);
}

static void test_the_kernels_generated_code_is_learnt_again(void **state)
{
	const uint64_t address = UINT64_C(0xffffffffc0000000);
	const struct record loaded = { RECORD_KSYMBOL,
				       .ksymbol = { address, 64, .name = "filter" } };
	struct scene scene;

	begin(&scene);
	struct machine *machine = &scene.world->model.machine;

	world_take(scene.world, loaded);
	assert_ptr_not_equal(resolve_kernel(machine, address).dso, machine->dsos->unknown);
	world_take(scene.world, gap_of_a_second(&scene, true));
	assert_ptr_equal(resolve_kernel(machine, address).dso, machine->dsos->unknown);
	world_take(scene.world, loaded);
	assert_ptr_equal(resolve_kernel(machine, address).dso, machine->dsos->unknown);
	assert_string_equal(blamed(&scene, getpid(), scene.plugin), "gaps_test plugin.so");
	assert_int_equal(scene.kernel_look_ups, 0);
	pass_a_second(&scene);
	blamed(&scene, getpid(), scene.plugin);
	blamed(&scene, getpid(), scene.plugin);
	assert_int_equal(scene.kernel_look_ups, 1);
	end(&scene);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_only_what_cannot_be_unloaded_is_named_in_a_gap),
		TEST(test_a_process_that_may_have_run_another_program_keeps_nothing),
		TEST(test_proc_does_not_speak_for_the_time_before_a_gap),
		TEST(test_the_kernels_generated_code_is_learnt_again),
	};

	return RUN_TESTS(tests);
}
