#include "runtime/interpreter/bpf_program.h"

#include "base/i18n.h"
#include "base/log.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>

extern const char bpf_object_start[], bpf_object_end[];
/* The symbols are global, as link-time optimisation may move their users to other objects. */
__asm__(".pushsection .rodata\n"
	".balign 8\n"
	".globl bpf_object_start, bpf_object_end\n"
	"bpf_object_start: .incbin \"" BPF_OBJECT_PATH "\"\n"
	"bpf_object_end:\n"
	".popsection");

struct bpf_walker {
	struct bpf_object *object;
	struct ring_buffer *descriptions;
	description_visitor *visit;
	void *context;
};

/* The end of a verifier's log has the cause. */
__attribute__((format(printf, 2, 0))) static int log_message(enum libbpf_print_level level,
							     const char *format, va_list arguments)
{
	enum {
		LOGGED_BYTES = 700
	};
	auto_free char *text = NULL;
	int length = level == LIBBPF_WARN ? vasprintf(&text, format, arguments) : -1;

	if (length >= 0)
		log_debug("%s", text + (length > LOGGED_BYTES ? length - LOGGED_BYTES : 0));
	return 0;
}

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

static bool load(struct bpf_walker *walker)
{
	libbpf_set_print(log_message);
	walker->object = bpf_object__open_mem(bpf_object_start,
					      (size_t)(bpf_object_end - bpf_object_start), NULL);
	if (!walker->object ||
	    bpf_map__set_max_entries(bpf_object__find_map_by_name(walker->object, "walks"),
				     (uint32_t)libbpf_num_possible_cpus()) ||
	    bpf_object__load(walker->object))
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
	bpf_object__close(walker->object);
	free(walker);
}

struct relay bpf_walker_relay(const struct bpf_walker *walker)
{
	return (struct relay){ bpf_program__fd(bpf_object__next_program(walker->object, NULL)),
			       map_fd(walker, "outputs") };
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
