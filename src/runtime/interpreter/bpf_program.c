#include "runtime/interpreter/bpf_program.h"

#include "base/i18n.h"
#include "base/text.h"
#include "sampling/bpf/object.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>

EMBED_BPF_OBJECT(walker_object, BPF_OBJECT_PATH);

struct bpf_walker {
	struct bpf_object *object;
	struct bpf_object *for_waits; /* a second copy, with the programs for the tracer; or NULL */
	struct ring_buffer *descriptions;
	description_visitor *visit;
	void *context;
};

static int map_fd(const struct bpf_walker *walker, const char *name)
{
	return bpf_object__find_map_fd_by_name(walker->object, name);
}

static int take_description(void *context, void *description, size_t size)
{
	const struct bpf_walker *walker = context;

	walker->visit(walker->context, description, size);
	return 0;
}

/* Leaves only these two programs to be loaded, and gives each CPU that many walks. */
static struct bpf_object *open_with(const char *first, const char *second, int walks)
{
	struct bpf_object *object = open_bpf_object(walker_object_start, walker_object_end);
	struct bpf_program *program;

	if (!object)
		return NULL;
	bpf_object__for_each_program(program, object)
		bpf_program__set_autoload(program,
					  text_equal(bpf_program__name(program), first) ||
						  text_equal(bpf_program__name(program), second));
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "walks"),
				 (uint32_t)(walks * libbpf_num_possible_cpus()));
	return object;
}

static int program_fd(const struct bpf_object *object, const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(object, name));
}

static bool load(struct bpf_walker *walker)
{
	walker->object = open_with("heattop_scripts", "", 1);
	if (!walker->object || bpf_object__load(walker->object))
		return false;
	walker->descriptions =
		ring_buffer__new(map_fd(walker, "descriptions"), take_description, walker, NULL);
	return walker->descriptions;
}

struct bpf_walker *bpf_walker_load(description_visitor *visit, void *context, struct error *error)
{
	struct bpf_walker *walker =
		xcopy(&(struct bpf_walker){ .visit = visit, .context = context }, sizeof *walker);

	if (load(walker))
		return walker;
	if (errno == EPERM)
		error_set(error, false, "%s",
			  _("they are read by a BPF program, which needs root outside of any user "
			    "namespace, and a kernel that is not locked down"));
	else
		error_set(
			error, false,
			_("they are read by a BPF program, which needs Linux 5.15 or later with "
			  "CONFIG_BPF_EVENTS and CONFIG_DEBUG_INFO_BTF; loading it failed with \"%s\""),
			strerror(errno));
	bpf_walker_unload(walker);
	return NULL;
}

void bpf_walker_unload(struct bpf_walker *walker)
{
	if (!walker)
		return;
	ring_buffer__free(walker->descriptions);
	bpf_object__close(walker->for_waits);
	bpf_object__close(walker->object);
	free(walker);
}

struct relay bpf_walker_relay(const struct bpf_walker *walker)
{
	return (struct relay){ program_fd(walker->object, "heattop_scripts"),
			       map_fd(walker, "outputs") };
}

static bool share_map(struct bpf_object *object, const char *name, int fd)
{
	return bpf_map__reuse_fd(bpf_object__find_map_by_name(object, name), fd) == 0;
}

static bool hook(int map, const struct bpf_object *object, const char *program)
{
	return bpf_map_update_elem(map, &(uint32_t){ 0 }, &(int){ program_fd(object, program) },
				   BPF_ANY) == 0;
}

bool bpf_walker_join_tracer(struct bpf_walker *walker, const struct wait_hooks *hooks)
{
	static const char *const shared[] = { "interpreters", "described", "descriptions" };
	const char *waiter = hooks->returns_by_kprobe ? "heattop_probed" : "heattop_waiter";

	bpf_walker_leave_tracer(walker);
	struct bpf_object *object = walker->for_waits =
		open_with("heattop_waker", waiter, REQUEST_SLOTS);

	for (size_t i = 0; i < COUNT_OF(shared); i++)
		if (!object || !share_map(object, shared[i], map_fd(walker, shared[i])))
			return false;
	return share_map(object, "wait_requests", hooks->requests) &&
	       share_map(object, "wait_stacks", hooks->stacks) &&
	       share_map(object, "wait_reports", hooks->reports) && !bpf_object__load(object) &&
	       hook(hooks->return_walker, object, waiter) &&
	       hook(hooks->waker_walker, object, "heattop_waker");
}

void bpf_walker_leave_tracer(struct bpf_walker *walker)
{
	bpf_object__close(walker->for_waits);
	walker->for_waits = NULL;
}

bool bpf_walker_add(struct bpf_walker *walker, const struct program_key *key,
		    const struct walk_settings *settings)
{
	return bpf_map_update_elem(map_fd(walker, "interpreters"), key, settings, BPF_ANY) == 0;
}

void bpf_walker_remove(struct bpf_walker *walker, const struct program_key *key)
{
	bpf_map_delete_elem(map_fd(walker, "interpreters"), key);
}

void bpf_walker_receive(struct bpf_walker *walker)
{
	ring_buffer__consume(walker->descriptions);
}

void bpf_walker_forget(struct bpf_walker *walker)
{
	auto_free struct described_table *empty = xcalloc(1, sizeof *empty);

	bpf_map_update_elem(map_fd(walker, "described"), &(uint32_t){ 0 }, empty, BPF_ANY);
}
