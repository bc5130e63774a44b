#include "tests/support/scripts.h"

#include <linux/bpf.h>
#include <sys/syscall.h>

static bool opens(enum bpf_cmd command, const union bpf_attr *attr)
{
	auto_close int fd = (int)syscall(SYS_bpf, command, attr, sizeof *attr);

	return fd >= 0;
}

bool may_load_bpf(void)
{
	const struct bpf_insn program[] = { { BPF_ALU64 | BPF_MOV }, { BPF_JMP | BPF_EXIT } };
	union bpf_attr attr;

	memset(&attr, 0, sizeof attr);
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insn_cnt = COUNT_OF(program);
	attr.insns = (uintptr_t)program;
	attr.license = (uintptr_t) "";
	return opens(BPF_PROG_LOAD, &attr) && access("/sys/kernel/btf/vmlinux", R_OK) == 0;
}

bool bpf_program_exists(uint32_t id)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof attr);
	attr.prog_id = id;
	return opens(BPF_PROG_GET_FD_BY_ID, &attr);
}
