/*
 * kallsyms lists these too, but without sizes, and seccomp and socket filters lie between them
 * unlisted. So the kernel is asked, and the names are made as it makes them.
 */
#include "sampling/bpf/programs.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/mem.h"

#include <linux/bpf.h>
#include <linux/btf.h>
#include <sys/syscall.h>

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

static int open_by_id(enum bpf_cmd command, uint32_t id)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof attr);
	attr.start_id = id;
	return (int)syscall(SYS_bpf, command, &attr, sizeof attr);
}

static uint32_t program_after(uint32_t id)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof attr);
	attr.start_id = id;
	return syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &attr, sizeof attr) == 0 ? attr.next_id : 0;
}

static bool get_info(int fd, void *info, uint32_t size)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof attr);
	attr.info.bpf_fd = (uint32_t)fd;
	attr.info.info_len = size;
	attr.info.info = (uintptr_t)info;
	return syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &attr, sizeof attr) == 0;
}

static bool read_program(uint32_t id, struct program *program)
{
	auto_close int fd = open_by_id(BPF_PROG_GET_FD_BY_ID, id);
	struct bpf_prog_info counts = { 0 }, *info = &program->info;

	if (!get_info(fd, &counts, sizeof counts) || counts.nr_jited_ksyms > MAX_FUNCTIONS ||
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
	return get_info(fd, info, sizeof *info);
}

/* Free its bytes. */
static struct cursor read_btf(uint32_t id)
{
	auto_close int fd = id ? open_by_id(BPF_BTF_GET_FD_BY_ID, id) : -1;
	struct bpf_btf_info info = { 0 };

	if (fd < 0 || !get_info(fd, &info, sizeof info))
		return cursor_over(NULL, 0);
	struct cursor btf = cursor_over(xcalloc(info.btf_size, 1), info.btf_size);

	info = (struct bpf_btf_info){ .btf = (uintptr_t)btf.at, .btf_size = info.btf_size };
	get_info(fd, &info, sizeof info);
	return btf;
}

/* The name of a type, or "". */
static const char *btf_name(struct cursor btf, uint32_t id)
{
	/* The words that follow a type, by its kind: once, and for each member. */
	static const uint8_t words[32][2] = {
		[1] = { 1 },     /* int */
		[3] = { 3 },     /* array */
		[4] = { 0, 3 },  /* struct */
		[5] = { 0, 3 },  /* union */
		[6] = { 0, 2 },  /* enum */
		[13] = { 0, 2 }, /* prototype */
		[14] = { 1 },    /* variable */
		[15] = { 0, 3 }, /* data section */
		[17] = { 1 },    /* declaration tag */
		[19] = { 0, 3 }, /* 64-bit enum */
	};
	struct cursor start = btf;
	struct btf_header header;
	struct btf_type type = { 0 };

	cursor_copy(&start, &header, sizeof header);
	struct cursor body = cursor_from(btf, header.hdr_len),
		      types = cursor_from(body, header.type_off);

	for (; id && !types.failed; id--) {
		cursor_copy(&types, &type, sizeof type);
		const uint8_t *following = words[BTF_INFO_KIND(type.info)];

		cursor_take(&types, 4 * (following[0] + following[1] * BTF_INFO_VLEN(type.info)));
	}
	struct cursor name = cursor_from(cursor_from(body, header.str_off), type.name_off);

	return BTF_INFO_KIND(type.info) == BTF_KIND_FUNC ? cursor_string(&name) : "";
}

static void announce_program(const struct program *program, struct record_sink sink)
{
	struct cursor btf = read_btf(program->info.btf_id);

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
	free((void *)btf.at);
}

void synthesize_bpf_programs(struct record_sink sink)
{
	struct program program;

	for (uint32_t id = 0; (id = program_after(id));)
		if (read_program(id, &program))
			announce_program(&program, sink);
}
