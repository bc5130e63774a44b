/*
 * kallsyms lists these too, but without sizes, and seccomp and socket filters lie between them
 * unlisted. So the kernel is asked, and the names are made as it makes them.
 */
#include "sampling/bpf/programs.h"

#ifdef HAVE_BPF
#include "base/buffer.h"
#include "base/mem.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <string.h>

enum {
	MAX_FUNCTIONS = 256 /* the kernel's limit for a program */
};

struct program {
	struct bpf_prog_info info;
	uint64_t starts[MAX_FUNCTIONS];
	uint32_t sizes[MAX_FUNCTIONS];
	uint8_t tags[MAX_FUNCTIONS][BPF_TAG_SIZE];
	struct bpf_func_info types[MAX_FUNCTIONS];
};

static bool get_info(int fd, struct bpf_prog_info *info)
{
	return bpf_obj_get_info_by_fd(fd, info, &(uint32_t){ sizeof *info }) == 0;
}

static bool read_program(uint32_t id, struct program *program)
{
	auto_close int fd = bpf_prog_get_fd_by_id(id);
	struct bpf_prog_info counts = { 0 }, *info = &program->info;

	if (!get_info(fd, &counts) || counts.nr_jited_ksyms > MAX_FUNCTIONS ||
	    counts.nr_jited_func_lens != counts.nr_jited_ksyms ||
	    counts.nr_prog_tags != counts.nr_jited_ksyms || counts.nr_func_info > MAX_FUNCTIONS)
		return false;
	memset(program, 0, sizeof *program);
	info->nr_jited_ksyms = info->nr_jited_func_lens = info->nr_prog_tags =
		counts.nr_jited_ksyms;
	info->nr_func_info = counts.nr_func_info;
	info->func_info_rec_size = sizeof *program->types;
	info->jited_ksyms = (uintptr_t)program->starts;
	info->jited_func_lens = (uintptr_t)program->sizes;
	info->prog_tags = (uintptr_t)program->tags;
	info->func_info = (uintptr_t)program->types;
	return get_info(fd, info);
}

/* The name of a function's type, or "". */
static const char *btf_name(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf ? btf__type_by_id(btf, id) : NULL;

	return type && btf_is_func(type) ? btf__name_by_offset(btf, type->name_off) : "";
}

static void announce_program(const struct program *program, struct record_sink sink)
{
	struct btf *btf =
		program->info.btf_id ? btf__load_from_kernel_by_id(program->info.btf_id) : NULL;

	for (uint32_t i = 0; i < program->info.nr_jited_ksyms; i++) {
		auto_buffer struct buffer name = { 0 };
		const char *own = btf_name(btf, program->types[i].type_id);

		if (!*own)
			own = program->info.nr_jited_ksyms > 1 ? "F" : program->info.name;
		buffer_add(&name, "bpf_prog_");
		for (size_t byte = 0; byte < BPF_TAG_SIZE; byte++)
			buffer_printf(&name, "%02x", program->tags[i][byte]);
		buffer_printf(&name, "%s%s", *own ? "_" : "", own);
		if (program->starts[i] && program->sizes[i])
			sink_take(sink, &(struct record){
						RECORD_KSYMBOL, MODE_KERNEL, .synthetic = true,
						.ksymbol = { program->starts[i], program->sizes[i],
							     true, .name = name.bytes } });
	}
	btf__free(btf);
}

void synthesize_bpf_programs(struct record_sink sink)
{
	struct program program;

	for (uint32_t id = 0; bpf_prog_get_next_id(id, &id) == 0;)
		if (read_program(id, &program))
			announce_program(&program, sink);
}
#else
void synthesize_bpf_programs(struct record_sink sink)
{
}
#endif
