/* For syscalls.bpf.c: finds the file behind a descriptor, and spells its path. */
#pragma once

#include "abi/syscall_messages.h"
#include "capture/bpf/kernel.bpf.h"

enum { LONGEST_TEXT = 4096, LONGEST_PART = 256, MOST_PARTS = 256 };

struct super_block {
	unsigned long s_magic;
} RELOCATED;

struct inode {
	unsigned long i_ino;
} RELOCATED;

struct qstr {
	unsigned long long hash_len;
	const unsigned char *name;
} RELOCATED;

struct hlist_bl_node {
	struct hlist_bl_node **pprev;
} RELOCATED;

struct dentry {
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct qstr d_name;
	struct super_block *d_sb;
} RELOCATED;

struct vfsmount {
	struct dentry *mnt_root;
} RELOCATED;

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
} RELOCATED;

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
} RELOCATED;

struct file {
	struct path f_path;
	struct inode *f_inode;
} RELOCATED;

struct fdtable {
	unsigned max_fds;
	struct file **fd;
} RELOCATED;

struct files_struct {
	struct fdtable *fdt;
} RELOCATED;

struct task_struct___files {
	struct files_struct *files;
} RELOCATED;

struct outgoing {
	struct syscall_message head;
	/* The verifier must see that the largest read fits at the last offset. */
	char bytes[2 * LONGEST_TEXT];
};

struct path_walk {
	struct outgoing *out;
	struct dentry *dentry;
	struct mount *mount;
};

/* NULL if the descriptor is not open. */
static __always_inline struct file *file_of(uint32_t fd)
{
	struct task_struct___files *task = (void *)bpf_get_current_task_btf();
	struct fdtable *table = task->files->fdt;
	struct file *file = 0;

	if (fd < table->max_fds)
		bpf_probe_read_kernel(&file, sizeof(void *), table->fd + fd);
	return file;
}

static __always_inline bool is_deleted(struct dentry *dentry)
{
	return !BPF_CORE_READ(dentry, d_hash.pprev) && BPF_CORE_READ(dentry, d_parent) != dentry;
}

/* A number that changes when the descriptor comes to mean another file, or that gets a new name. */
static __always_inline uint64_t file_identity(uint32_t fd, struct file *file)
{
	uint64_t hash = mix(1, fd);

	if (!file)
		return hash;

	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	hash = mix(mix(hash, (uint64_t)dentry), (uint64_t)BPF_CORE_READ(file, f_path.mnt));
	hash = mix(hash, BPF_CORE_READ(file, f_inode, i_ino));
	hash = mix(hash, BPF_CORE_READ(dentry, d_name.hash_len));
	return mix(hash, is_deleted(dentry));
}

static long add_path_part(uint32_t index, struct path_walk *walk)
{
	struct outgoing *out = walk->out;
	struct dentry *dentry = walk->dentry;
	struct mount *mount = walk->mount;
	uint32_t size = out->head.size;

	(void)index;
	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		walk->mount = BPF_CORE_READ(mount, mnt_parent);
		if (walk->mount != mount)
			return GO_ON;
	} else {
		long length =
			size >= LONGEST_TEXT
				? -1
				: bpf_probe_read_kernel_str(out->bytes + size, LONGEST_PART,
							    BPF_CORE_READ(dentry, d_name.name));
		if (length <= 0)
			return STOP;
		out->head.size = (uint16_t)(size + length);
		walk->dentry = BPF_CORE_READ(dentry, d_parent);
		if (walk->dentry != dentry)
			return GO_ON;
	}
	out->head.flags &= ~SYSCALL_MESSAGE_CUT;
	return STOP;
}

/* Sets the message's flags, size and bytes. */
static __always_inline void describe_file(struct outgoing *out, struct file *file)
{
	out->head.flags = 0;
	out->head.size = 0;
	if (!file)
		return;

	struct path_walk walk = {
		.out = out,
		.dentry = BPF_CORE_READ(file, f_path.dentry),
		.mount = (void *)((char *)BPF_CORE_READ(file, f_path.mnt) -
				  __builtin_preserve_field_info(((struct mount *)0)->mnt,
								BPF_FIELD_BYTE_OFFSET)),
	};
	struct dentry *dentry = walk.dentry;
	uint64_t inode = BPF_CORE_READ(file, f_inode, i_ino);

	*(struct described_file *)out->bytes =
		(struct described_file){ .magic = (uint32_t)BPF_CORE_READ(dentry, d_sb, s_magic),
					 .inode_low = (uint32_t)inode,
					 .inode_high = inode >> 32 };
	out->head.size = sizeof(struct described_file);
	out->head.flags = SYSCALL_MESSAGE_CUT | (is_deleted(dentry) ? SYSCALL_MESSAGE_DELETED : 0);
	bpf_loop(MOST_PARTS, add_path_part, &walk, 0);
}
