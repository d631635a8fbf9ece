/*
 * A KVM guest whose time is known. Its vCPU makes 20 port writes, on each of which the VMM spends
 * 10 ms of CPU time, and then halts in the kernel. Only then does the thread "helper" spend 100 ms.
 * The VM also owns a vhost worker. Given a FIFO, it waits for a writer of that before it runs.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <linux/vhost.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

enum { WRITES = 20, RAM = 0x1000 };

/* mov $20, %cx; 1: out %al, $0x10; loop 1b; hlt */
static const uint8_t code[] = { 0xb9, WRITES, 0, 0xe6, 0x10, 0xe2, 0xfc, 0xf4 };
static sem_t written;

static int checked(int result)
{
	if (result < 0)
		err(1, "busy_vm");
	return result;
}

static void *run_vcpu(void *fd)
{
	for (int i = 1;; i++) {
		checked(ioctl(*(int *)fd, KVM_RUN, 0));
		REPEAT_FOR(10)
			;
		if (i == WRITES)
			sem_post(&written);
	}
}

static void *help(void *unused)
{
	pthread_setname_np(pthread_self(), "helper");
	REPEAT_FOR(100)
		;
	return unused;
}

static int create_vcpu(void)
{
	int vm = checked(ioctl(checked(open("/dev/kvm", O_RDWR)), KVM_CREATE_VM, 0));
	void *ram = mmap(NULL, RAM, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = { 0, 0, RAM, RAM, (uintptr_t)ram };
	struct kvm_regs registers = { .rip = RAM, .rflags = 2 };
	struct kvm_sregs special;

	memcpy(ram, code, sizeof(code));
	checked(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region));
	checked(ioctl(vm, KVM_CREATE_IRQCHIP, 0));

	int vcpu = checked(ioctl(vm, KVM_CREATE_VCPU, 0));
	if (mmap(NULL, RAM, PROT_READ, MAP_SHARED, vcpu, 0) == MAP_FAILED)
		err(1, "mmap");
	checked(ioctl(vcpu, KVM_GET_SREGS, &special));
	special.cs.base = special.cs.selector = 0;
	checked(ioctl(vcpu, KVM_SET_SREGS, &special));
	checked(ioctl(vcpu, KVM_SET_REGS, &registers));
	return vcpu;
}

int main(int count, char **arguments)
{
	int vcpu = create_vcpu(), vhost = checked(open("/dev/vhost-net", O_RDWR));
	pthread_t thread;

	checked(ioctl(vhost, VHOST_SET_OWNER));
	if (count > 1)
		checked(open(arguments[1], O_RDONLY));
	sem_init(&written, 0, 0);
	pthread_create(&thread, NULL, run_vcpu, &vcpu);
	sem_wait(&written);
	usleep(300000);
	pthread_create(&thread, NULL, help, NULL);
	pthread_join(thread, NULL);
	close(vhost); /* which gives its worker something to do */
	return 0;
}
