/*
 * Turns this process into the interpreter of a snapshot.  It runs as the guest, under every guard,
 * so it need not trust the snapshot.  Our own program stays mapped, and its stack keeps the
 * command's arguments and variables for /proc.  sbx_warm/snapshot.py writes the format.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdnoreturn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "local/forkserver/forkserver.h"
#include "local/guest.h"

bool
resume_is_wanted(void)
{
	int seals = fcntl(RESUME_SNAPSHOT, F_GET_SEALS);

	return getpid() != 1 && seals > 0 && (seals & F_SEAL_WRITE);
}

#ifdef __x86_64__
#include <asm/prctl.h>

#define SNAPSHOT_VERSION 1
#define MAX_STEPS 65536
#define MAX_TRIES 12

struct header {
	uint64_t version, step_count;
	uint64_t thread, stack, vdso;
	uint64_t call, print_error, next; /* two functions of Python's C API, and an object */
	uint64_t start_code, end_code, start_data, end_data, start_brk, brk, start_stack;
};

enum action { MAP, ALLOCATE, ALLOCATE_STACK, COPY, WIPE_ON_FORK, KEEP_FREE, MOVE_VDSO };
struct step {
	uint64_t action, start, size, protection, offset;
};

static long
map(const struct step *step, int flags, int fd)
{
	return syscall(SYS_mmap, step->start, step->size, step->protection,
	    flags | MAP_PRIVATE | MAP_FIXED_NOREPLACE | MAP_NORESERVE, fd, step->offset);
}

/* These are bare system calls, because a sanitizer knows nothing of this memory. */
static bool
take_step(const struct header *header, const struct step *step)
{
	switch (step->action) {
	case MAP:
		return map(step, 0, RESUME_SNAPSHOT) != -1;
	case ALLOCATE:
		return map(step, MAP_ANONYMOUS, -1) != -1;
	case ALLOCATE_STACK:
		return map(step, MAP_ANONYMOUS | MAP_GROWSDOWN, -1) != -1;
	case COPY:
		/* One call for all the pages is quicker than a fault for each. */
		syscall(SYS_madvise, step->start, step->size, MADV_POPULATE_WRITE);
		return syscall(SYS_pread64, RESUME_SNAPSHOT, step->start, step->size,
		           step->offset) == (long)step->size;
	case WIPE_ON_FORK:
		return syscall(SYS_madvise, step->start, step->size, MADV_WIPEONFORK) == 0;
	case KEEP_FREE:
		return map(step, MAP_ANONYMOUS, -1) != -1 &&
		    syscall(SYS_munmap, step->start, step->size) == 0;
	case MOVE_VDSO:
		/* The snapshot's C library remembers where the kernel's code and data were. */
		return map(step, MAP_ANONYMOUS, -1) != -1 &&
		    syscall(SYS_mremap, step->start - header->vdso + getauxval(AT_SYSINFO_EHDR),
		        step->size, step->size, MREMAP_MAYMOVE | MREMAP_FIXED, step->start) != -1;
	default:
		return false;
	}
}

static uint64_t
end_of(char **strings, uint64_t start)
{
	for (; *strings; strings++)
		start += strlen(*strings) + 1;
	return start;
}

/* Tells the kernel where the heap ends, so that it can grow. */
static int
describe_memory(const struct header *header, char **argv)
{
	uint64_t arguments = (uintptr_t)argv[0], variables = end_of(argv, arguments);
	const struct prctl_mm_map layout = { header->start_code, header->end_code,
		header->start_data, header->end_data, header->start_brk, header->brk,
		header->start_stack, arguments, variables, variables, end_of(environ, variables),
		.exe_fd = -1 };

	return prctl(PR_SET_MM, PR_SET_MM_MAP, &layout, sizeof layout, 0);
}

/*
 * On the snapshot's own thread and stack, this does what C cannot be trusted to do there:
 *
 *     for (;;) if (!call(call(next, NULL), NULL)) print_error();
 *
 * So the program runs with no Python frame of ours beneath it.
 */
static noreturn void
enter(const struct header *header)
{
	__asm__ volatile(
	    "mov %c[call](%%rbx), %%r12; mov %c[print](%%rbx), %%r13; mov %c[next](%%rbx), %%r14\n"
	    "mov %c[stack](%%rbx), %%rsp; xor %%ebp, %%ebp; syscall\n"
	    "1: mov %%r14, %%rdi; xor %%esi, %%esi; call *%%r12\n"
	    "mov %%rax, %%rdi; xor %%esi, %%esi; call *%%r12\n"
	    "test %%rax, %%rax; jnz 1b; call *%%r13; jmp 1b"
	    :
	    : "a"(SYS_arch_prctl), "D"(ARCH_SET_FS), "S"(header->thread), "b"(header),
	    [call] "i"(offsetof(struct header, call)), [next] "i"(offsetof(struct header, next)),
	    [print] "i"(offsetof(struct header, print_error)),
	    [stack] "i"(offsetof(struct header, stack))
	    : "memory");
	__builtin_unreachable();
}

/* Our own addresses are random, so they clash with the snapshot's now and then. */
static void
try_again(char **argv)
{
	if (write(RESUME_REPORT, "-", 1) == 1 && lseek(RESUME_REPORT, 0, SEEK_CUR) < MAX_TRIES)
		execv(INIT_PATH, argv);
}

void
resume(char **argv)
{
	const struct header *header = mmap(NULL, sizeof *header + MAX_STEPS * sizeof(struct step),
	    PROT_READ, MAP_PRIVATE, RESUME_SNAPSHOT, 0);

	if (header == MAP_FAILED || header->version != SNAPSHOT_VERSION ||
	    header->step_count > MAX_STEPS)
		return;

	const struct step *steps = (const struct step *)(header + 1);

	for (uint64_t i = 0; i < header->step_count; i++) {
		if (take_step(header, &steps[i]))
			continue;
		if (errno == EEXIST)
			try_again(argv);
		return;
	}
#ifdef __SANITIZE_ADDRESS__
	signal(SIGSEGV, SIG_DFL), signal(SIGBUS, SIG_DFL), signal(SIGFPE, SIG_DFL);
#endif
	if (prctl(PR_SET_NAME, basename(argv[0])) == 0 && close(RESUME_SNAPSHOT) == 0 &&
	    describe_memory(header, argv) == 0)
		enter(header);
}
#else
void
resume(char **argv)
{
	(void)argv;
}
#endif
