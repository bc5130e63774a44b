/* Keeps unusual parts of a kernel busy: a module, a BPF program, a KVM guest, and page faults. */
#include "work.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/if_alg.h>
#include <linux/kvm.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum {
	PAGES = 16,
	PAGE = 4096,
	UNSUPPORTED = 77, /* the exit status */
};

static long must(long result)
{
	if (result < 0) {
		perror("kernel");
		exit(UNSUPPORTED);
	}
	return result;
}

/* Waits for the module wp512. */
static void hash(void)
{
	static char block[64 * 1024];
	struct sockaddr_alg name = { AF_ALG, "hash", .salg_name = "wp512" };
	int algorithm = (int)must(socket(AF_ALG, SOCK_SEQPACKET, 0));

	while (bind(algorithm, (struct sockaddr *)&name, sizeof name) != 0)
		usleep(20000);
	for (int fd = (int)must(accept(algorithm, NULL, NULL));;)
		must(write(fd, block, sizeof block));
}

static long bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return must(syscall(SYS_bpf, command, attr, sizeof *attr));
}

static int load_bpf(const char *name)
{
	static const struct bpf_insn count_down[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, .imm = 5000 },
		{ BPF_ALU64 | BPF_SUB | BPF_K, .imm = 1 },
		{ BPF_JMP | BPF_JNE | BPF_K, .off = -2 },
		{ BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof attr);
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insns = (uintptr_t)count_down;
	attr.insn_cnt = sizeof count_down / sizeof *count_down;
	attr.license = (uintptr_t) "";
	snprintf(attr.prog_name, sizeof attr.prog_name, "%s", name);
	return (int)bpf(BPF_PROG_LOAD, &attr);
}

static void run_bpf(int program)
{
	static char packet[64];
	union bpf_attr attr;

	memset(&attr, 0, sizeof attr);
	attr.test.prog_fd = (uint32_t)program;
	attr.test.data_in = (uintptr_t)packet;
	attr.test.data_size_in = sizeof packet;
	attr.test.repeat = 5000;
	bpf(BPF_PROG_TEST_RUN, &attr);
}

static void bpf_once(void)
{
	exit(load_bpf("probe") < 0);
}

static void bpf_steady(void)
{
	int program = load_bpf("steady");

	puts("loaded");
	fflush(stdout);
	for (;;)
		run_bpf(program);
}

/* Two programs in turn, which come to use each other's addresses. The thread has their name. */
static void bpf_changing(void)
{
	static const char *const names[] = { "tick", "tock" };

	for (int turn = 0; turn < 2; turn++) {
		int program = load_bpf(names[turn]), comm = open("/proc/self/comm", O_WRONLY);

		must(write(comm, names[turn], strlen(names[turn])));
		close(comm);
		run_bpf(program);
		close(program);
		usleep(10000);
	}
}

/* A guest that loops at 0x1000. */
static void guest(void)
{
#ifdef __x86_64__
	int kvm = (int)must(open("/dev/kvm", O_RDWR)), vm = (int)must(ioctl(kvm, KVM_CREATE_VM, 0));
	char *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = { .guest_phys_addr = PAGE,
						      .memory_size = PAGE,
						      .userspace_addr = (uintptr_t)memory };
	static const unsigned char loop[] = { 0x40, 0xeb, 0xfd };
	struct kvm_sregs segments;

	memcpy(memory, loop, sizeof loop);
	must(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region));
	int cpu = (int)must(ioctl(vm, KVM_CREATE_VCPU, 0));

	must(ioctl(cpu, KVM_GET_SREGS, &segments));
	segments.cs.base = segments.cs.selector = 0;
	must(ioctl(cpu, KVM_SET_SREGS, &segments));
	must(ioctl(cpu, KVM_SET_REGS, &(struct kvm_regs){ .rip = PAGE, .rflags = 2 }));
	for (;;)
		ioctl(cpu, KVM_RUN, 0);
#endif
}

char filled_table[PAGES * PAGE] __attribute__((aligned(PAGE))) = { 1 };
static char zeroed_table[PAGES * PAGE] __attribute__((aligned(PAGE)));

static REAL void touch(volatile char *pages)
{
	for (int i = 0; i < PAGES; i++)
		pages[i * PAGE] = 1;
	madvise((void *)pages, PAGES * PAGE, MADV_DONTNEED);
}

static char *map_pages(int flags, int fd)
{
	return mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, flags, fd, 0);
}

static char *aligned(char *address)
{
	return address + (-(uintptr_t)address & (PAGE - 1));
}

/* The same number of faults in each of seven kinds of memory. */
static void faults(void)
{
	char stack[(PAGES + 1) * PAGE];
	int file = open("pages.dat", O_RDWR | O_CREAT, 0600);

	must(ftruncate(file, PAGES * PAGE));
	char *places[] = { filled_table,
			   zeroed_table,
			   aligned(stack),
			   aligned(malloc(sizeof stack)),
			   map_pages(MAP_PRIVATE | MAP_ANONYMOUS, -1),
			   map_pages(MAP_SHARED | MAP_ANONYMOUS, -1),
			   map_pages(MAP_PRIVATE, file) };

	for (;; usleep(5000))
		for (size_t i = 0; i < sizeof places / sizeof *places; i++)
			touch(places[i]);
}

int main(int count, char **arguments)
{
	static const struct mode modes[] = {
		{ "hash", hash },
		{ "bpf_once", bpf_once },
		{ "bpf_steady", bpf_steady },
		{ "bpf_changing", bpf_changing },
		{ "guest", guest },
		{ "faults", faults },
		{ 0 },
	};

	return repeat(modes, arguments);
}
