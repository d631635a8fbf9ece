#include "syscalls/constants.h"

#define X86 (BIT(ABI_X86_64) | BIT(ABI_I386))
#define ARM BIT(ABI_ARM64)

/* clang-format off */
static const struct constant access_names[] = {
	{ "F_OK", 0 }, { "R_OK", 4 }, { "W_OK", 2 }, { "X_OK", 1 },
};
static const struct constant access_at_names[] = {
	{ "AT_SYMLINK_NOFOLLOW", 0x100 }, { "AT_EACCESS", 0x200 }, { "AT_EMPTY_PATH", 0x1000 },
};
static const struct constant arch_prctl_names[] = {
	{ "ARCH_SET_GS", 0x1001 }, { "ARCH_SET_FS", 0x1002 }, { "ARCH_GET_FS", 0x1003 },
	{ "ARCH_GET_GS", 0x1004 }, { "ARCH_GET_CPUID", 0x1011 }, { "ARCH_SET_CPUID", 0x1012 },
	{ "ARCH_GET_XCOMP_SUPP", 0x1021 }, { "ARCH_GET_XCOMP_PERM", 0x1022 },
	{ "ARCH_REQ_XCOMP_PERM", 0x1023 },
};
static const struct constant at_names[] = {
	{ "AT_SYMLINK_NOFOLLOW", 0x100 }, { "AT_REMOVEDIR", 0x200 },
	{ "AT_SYMLINK_FOLLOW", 0x400 }, { "AT_NO_AUTOMOUNT", 0x800 }, { "AT_EMPTY_PATH", 0x1000 },
	{ "AT_STATX_FORCE_SYNC", 0x2000 }, { "AT_STATX_DONT_SYNC", 0x4000 },
	{ "AT_RECURSIVE", 0x8000 },
};
static const struct constant bpf_names[] = {
	{ "BPF_MAP_CREATE", 0 }, { "BPF_MAP_LOOKUP_ELEM", 1 }, { "BPF_MAP_UPDATE_ELEM", 2 },
	{ "BPF_MAP_DELETE_ELEM", 3 }, { "BPF_MAP_GET_NEXT_KEY", 4 }, { "BPF_PROG_LOAD", 5 },
	{ "BPF_OBJ_PIN", 6 }, { "BPF_OBJ_GET", 7 }, { "BPF_PROG_ATTACH", 8 },
	{ "BPF_PROG_DETACH", 9 }, { "BPF_PROG_TEST_RUN", 10 }, { "BPF_OBJ_GET_INFO_BY_FD", 15 },
	{ "BPF_RAW_TRACEPOINT_OPEN", 17 }, { "BPF_BTF_LOAD", 18 }, { "BPF_MAP_FREEZE", 22 },
	{ "BPF_LINK_CREATE", 28 },
};
static const struct constant clock_names[] = {
	{ "CLOCK_REALTIME", 0 }, { "CLOCK_MONOTONIC", 1 }, { "CLOCK_PROCESS_CPUTIME_ID", 2 },
	{ "CLOCK_THREAD_CPUTIME_ID", 3 }, { "CLOCK_MONOTONIC_RAW", 4 },
	{ "CLOCK_REALTIME_COARSE", 5 }, { "CLOCK_MONOTONIC_COARSE", 6 }, { "CLOCK_BOOTTIME", 7 },
	{ "CLOCK_REALTIME_ALARM", 8 }, { "CLOCK_BOOTTIME_ALARM", 9 }, { "CLOCK_TAI", 11 },
};
static const struct constant clone_names[] = {
	{ "SIGCHLD", 0x11 }, { "CLONE_VM", 0x100 }, { "CLONE_FS", 0x200 },
	{ "CLONE_FILES", 0x400 }, { "CLONE_SIGHAND", 0x800 }, { "CLONE_PIDFD", 0x1000 },
	{ "CLONE_PTRACE", 0x2000 }, { "CLONE_VFORK", 0x4000 }, { "CLONE_PARENT", 0x8000 },
	{ "CLONE_THREAD", 0x10000 }, { "CLONE_NEWNS", 0x20000 }, { "CLONE_SYSVSEM", 0x40000 },
	{ "CLONE_SETTLS", 0x80000 }, { "CLONE_PARENT_SETTID", 0x100000 },
	{ "CLONE_CHILD_CLEARTID", 0x200000 }, { "CLONE_UNTRACED", 0x800000 },
	{ "CLONE_CHILD_SETTID", 0x1000000 }, { "CLONE_NEWCGROUP", 0x2000000 },
	{ "CLONE_NEWUTS", 0x4000000 }, { "CLONE_NEWIPC", 0x8000000 },
	{ "CLONE_NEWUSER", 0x10000000 }, { "CLONE_NEWPID", 0x20000000 },
	{ "CLONE_NEWNET", 0x40000000 }, { "CLONE_IO", 0x80000000 },
};
static const struct constant epoll_create_names[] = {
	{ "EPOLL_CLOEXEC", 0x80000 },
};
static const struct constant epoll_op_names[] = {
	{ "EPOLL_CTL_ADD", 1 }, { "EPOLL_CTL_DEL", 2 }, { "EPOLL_CTL_MOD", 3 },
};
static const struct constant error_names[] = {
	{ "EPERM", 1 }, { "ENOENT", 2 }, { "ESRCH", 3 }, { "EINTR", 4 }, { "EIO", 5 },
	{ "ENXIO", 6 }, { "E2BIG", 7 }, { "ENOEXEC", 8 }, { "EBADF", 9 }, { "ECHILD", 10 },
	{ "EAGAIN", 11 }, { "ENOMEM", 12 }, { "EACCES", 13 }, { "EFAULT", 14 }, { "ENOTBLK", 15 },
	{ "EBUSY", 16 }, { "EEXIST", 17 }, { "EXDEV", 18 }, { "ENODEV", 19 }, { "ENOTDIR", 20 },
	{ "EISDIR", 21 }, { "EINVAL", 22 }, { "ENFILE", 23 }, { "EMFILE", 24 }, { "ENOTTY", 25 },
	{ "ETXTBSY", 26 }, { "EFBIG", 27 }, { "ENOSPC", 28 }, { "ESPIPE", 29 }, { "EROFS", 30 },
	{ "EMLINK", 31 }, { "EPIPE", 32 }, { "EDOM", 33 }, { "ERANGE", 34 }, { "EDEADLK", 35 },
	{ "ENAMETOOLONG", 36 }, { "ENOLCK", 37 }, { "ENOSYS", 38 }, { "ENOTEMPTY", 39 },
	{ "ELOOP", 40 }, { "ENOMSG", 42 }, { "EIDRM", 43 }, { "ECHRNG", 44 }, { "EL2NSYNC", 45 },
	{ "EL3HLT", 46 }, { "EL3RST", 47 }, { "ELNRNG", 48 }, { "EUNATCH", 49 }, { "ENOCSI", 50 },
	{ "EL2HLT", 51 }, { "EBADE", 52 }, { "EBADR", 53 }, { "EXFULL", 54 }, { "ENOANO", 55 },
	{ "EBADRQC", 56 }, { "EBADSLT", 57 }, { "EBFONT", 59 }, { "ENOSTR", 60 },
	{ "ENODATA", 61 }, { "ETIME", 62 }, { "ENOSR", 63 }, { "ENONET", 64 }, { "ENOPKG", 65 },
	{ "EREMOTE", 66 }, { "ENOLINK", 67 }, { "EADV", 68 }, { "ESRMNT", 69 }, { "ECOMM", 70 },
	{ "EPROTO", 71 }, { "EMULTIHOP", 72 }, { "EDOTDOT", 73 }, { "EBADMSG", 74 },
	{ "EOVERFLOW", 75 }, { "ENOTUNIQ", 76 }, { "EBADFD", 77 }, { "EREMCHG", 78 },
	{ "ELIBACC", 79 }, { "ELIBBAD", 80 }, { "ELIBSCN", 81 }, { "ELIBMAX", 82 },
	{ "ELIBEXEC", 83 }, { "EILSEQ", 84 }, { "ERESTART", 85 }, { "ESTRPIPE", 86 },
	{ "EUSERS", 87 }, { "ENOTSOCK", 88 }, { "EDESTADDRREQ", 89 }, { "EMSGSIZE", 90 },
	{ "EPROTOTYPE", 91 }, { "ENOPROTOOPT", 92 }, { "EPROTONOSUPPORT", 93 },
	{ "ESOCKTNOSUPPORT", 94 }, { "EOPNOTSUPP", 95 }, { "EPFNOSUPPORT", 96 },
	{ "EAFNOSUPPORT", 97 }, { "EADDRINUSE", 98 }, { "EADDRNOTAVAIL", 99 }, { "ENETDOWN", 100 },
	{ "ENETUNREACH", 101 }, { "ENETRESET", 102 }, { "ECONNABORTED", 103 },
	{ "ECONNRESET", 104 }, { "ENOBUFS", 105 }, { "EISCONN", 106 }, { "ENOTCONN", 107 },
	{ "ESHUTDOWN", 108 }, { "ETOOMANYREFS", 109 }, { "ETIMEDOUT", 110 },
	{ "ECONNREFUSED", 111 }, { "EHOSTDOWN", 112 }, { "EHOSTUNREACH", 113 },
	{ "EALREADY", 114 }, { "EINPROGRESS", 115 }, { "ESTALE", 116 }, { "EUCLEAN", 117 },
	{ "ENOTNAM", 118 }, { "ENAVAIL", 119 }, { "EISNAM", 120 }, { "EREMOTEIO", 121 },
	{ "EDQUOT", 122 }, { "ENOMEDIUM", 123 }, { "EMEDIUMTYPE", 124 }, { "ECANCELED", 125 },
	{ "ENOKEY", 126 }, { "EKEYEXPIRED", 127 }, { "EKEYREVOKED", 128 }, { "EKEYREJECTED", 129 },
	{ "EOWNERDEAD", 130 }, { "ENOTRECOVERABLE", 131 }, { "ERFKILL", 132 },
	{ "EHWPOISON", 133 }, { "ERESTARTSYS", 512 }, { "ERESTARTNOINTR", 513 },
	{ "ERESTARTNOHAND", 514 }, { "ENOIOCTLCMD", 515 }, { "ERESTART_RESTARTBLOCK", 516 },
	{ "ENOTSUPP", 524 },
};
static const struct constant eventfd_names[] = {
	{ "EFD_SEMAPHORE", 1 }, { "EFD_CLOEXEC", 0x80000 }, { "EFD_NONBLOCK", 0x800 },
};
static const struct constant fadvise_names[] = {
	{ "POSIX_FADV_NORMAL", 0 }, { "POSIX_FADV_RANDOM", 1 }, { "POSIX_FADV_SEQUENTIAL", 2 },
	{ "POSIX_FADV_WILLNEED", 3 }, { "POSIX_FADV_DONTNEED", 4 }, { "POSIX_FADV_NOREUSE", 5 },
};
static const struct constant fallocate_names[] = {
	{ "FALLOC_FL_KEEP_SIZE", 1 }, { "FALLOC_FL_PUNCH_HOLE", 2 },
	{ "FALLOC_FL_COLLAPSE_RANGE", 8 }, { "FALLOC_FL_ZERO_RANGE", 0x10 },
	{ "FALLOC_FL_INSERT_RANGE", 0x20 }, { "FALLOC_FL_UNSHARE_RANGE", 0x40 },
};
static const struct constant family_names[] = {
	{ "AF_UNSPEC", 0 }, { "AF_UNIX", 1 }, { "AF_INET", 2 }, { "AF_INET6", 10 },
	{ "AF_KEY", 15 }, { "AF_NETLINK", 16 }, { "AF_PACKET", 17 }, { "AF_RDS", 21 },
	{ "AF_CAN", 29 }, { "AF_TIPC", 30 }, { "AF_BLUETOOTH", 31 }, { "AF_ALG", 38 },
	{ "AF_VSOCK", 40 }, { "AF_SMC", 43 }, { "AF_XDP", 44 },
};
static const struct constant fcntl_names[] = {
	{ "F_DUPFD", 0 }, { "F_GETFD", 1 }, { "F_SETFD", 2 }, { "F_GETFL", 3 }, { "F_SETFL", 4 },
	{ "F_GETLK", 5 }, { "F_SETLK", 6 }, { "F_SETLKW", 7 }, { "F_SETOWN", 8 },
	{ "F_GETOWN", 9 }, { "F_SETSIG", 10 }, { "F_GETSIG", 11 }, { "F_GETLK64", 12 },
	{ "F_SETLK64", 13 }, { "F_SETLKW64", 14 }, { "F_SETOWN_EX", 15 }, { "F_GETOWN_EX", 16 },
	{ "F_OFD_GETLK", 36 }, { "F_OFD_SETLK", 37 }, { "F_OFD_SETLKW", 38 },
	{ "F_SETLEASE", 1024 }, { "F_GETLEASE", 1025 }, { "F_NOTIFY", 1026 },
	{ "F_DUPFD_CLOEXEC", 1030 }, { "F_SETPIPE_SZ", 1031 }, { "F_GETPIPE_SZ", 1032 },
	{ "F_ADD_SEALS", 1033 }, { "F_GET_SEALS", 1034 },
};
static const struct constant flock_names[] = {
	{ "LOCK_SH", 1 }, { "LOCK_EX", 2 }, { "LOCK_NB", 4 }, { "LOCK_UN", 8 },
};
static const struct constant futex_names[] = {
	{ "FUTEX_WAIT", 0 }, { "FUTEX_WAKE", 1 }, { "FUTEX_REQUEUE", 3 },
	{ "FUTEX_CMP_REQUEUE", 4 }, { "FUTEX_WAKE_OP", 5 }, { "FUTEX_LOCK_PI", 6 },
	{ "FUTEX_UNLOCK_PI", 7 }, { "FUTEX_TRYLOCK_PI", 8 }, { "FUTEX_WAIT_BITSET", 9 },
	{ "FUTEX_WAKE_BITSET", 0xa }, { "FUTEX_WAIT_REQUEUE_PI", 0xb },
	{ "FUTEX_CMP_REQUEUE_PI", 0xc }, { "FUTEX_LOCK_PI2", 0xd }, { "FUTEX_PRIVATE_FLAG", 0x80 },
	{ "FUTEX_CLOCK_REALTIME", 0x100 },
};
static const struct constant inotify_names[] = {
	{ "IN_ACCESS", 1 }, { "IN_MODIFY", 2 }, { "IN_ATTRIB", 4 }, { "IN_CLOSE_WRITE", 8 },
	{ "IN_CLOSE_NOWRITE", 0x10 }, { "IN_OPEN", 0x20 }, { "IN_MOVED_FROM", 0x40 },
	{ "IN_MOVED_TO", 0x80 }, { "IN_CREATE", 0x100 }, { "IN_DELETE", 0x200 },
	{ "IN_DELETE_SELF", 0x400 }, { "IN_MOVE_SELF", 0x800 }, { "IN_ONLYDIR", 0x1000000 },
	{ "IN_DONT_FOLLOW", 0x2000000 }, { "IN_EXCL_UNLINK", 0x4000000 },
	{ "IN_MASK_CREATE", 0x10000000 }, { "IN_MASK_ADD", 0x20000000 },
	{ "IN_ONESHOT", 0x80000000 },
};
static const struct constant ioctl_names[] = {
	{ "TCGETS", 0x5401 }, { "TCSETS", 0x5402 }, { "TCSETSW", 0x5403 }, { "TCSETSF", 0x5404 },
	{ "TCFLSH", 0x540b }, { "TIOCSCTTY", 0x540e }, { "TIOCGPGRP", 0x540f },
	{ "TIOCSPGRP", 0x5410 }, { "TIOCOUTQ", 0x5411 }, { "TIOCGWINSZ", 0x5413 },
	{ "TIOCSWINSZ", 0x5414 }, { "FIONREAD", 0x541b }, { "FIONBIO", 0x5421 },
	{ "TIOCNOTTY", 0x5422 }, { "FIONCLEX", 0x5450 }, { "FIOCLEX", 0x5451 },
	{ "FIOASYNC", 0x5452 }, { "TIOCGPTN", 0x80045430 }, { "TIOCSPTLCK", 0x40045431 },
	{ "TIOCGPTPEER", 0x5441 }, { "SIOCGIFNAME", 0x8910 }, { "SIOCGIFCONF", 0x8912 },
	{ "SIOCGIFFLAGS", 0x8913 }, { "SIOCGIFADDR", 0x8915 }, { "SIOCGIFMTU", 0x8921 },
	{ "SIOCGIFHWADDR", 0x8927 }, { "SIOCGIFINDEX", 0x8933 }, { "SIOCETHTOOL", 0x8946 },
	{ "BLKSSZGET", 0x1268 }, { "FICLONE", 0x40049409 }, { "FS_IOC_FIEMAP", 0xc020660b },
	{ "KVM_RUN", 0xae80 },
};
static const struct constant ip_option_names[] = {
	{ "IP_TOS", 1 }, { "IP_TTL", 2 }, { "IP_HDRINCL", 3 }, { "IP_OPTIONS", 4 },
	{ "IP_PKTINFO", 8 }, { "IP_MTU_DISCOVER", 10 }, { "IP_RECVERR", 11 }, { "IP_MTU", 14 },
	{ "IP_FREEBIND", 15 }, { "IP_TRANSPARENT", 19 }, { "IP_BIND_ADDRESS_NO_PORT", 24 },
	{ "IP_MULTICAST_IF", 32 }, { "IP_MULTICAST_TTL", 33 }, { "IP_MULTICAST_LOOP", 34 },
	{ "IP_ADD_MEMBERSHIP", 35 }, { "IP_DROP_MEMBERSHIP", 36 },
};
static const struct constant ip_protocol_names[] = {
	{ "IPPROTO_IP", 0 }, { "IPPROTO_ICMP", 1 }, { "IPPROTO_TCP", 6 }, { "IPPROTO_UDP", 17 },
	{ "IPPROTO_ICMPV6", 58 }, { "IPPROTO_SCTP", 132 }, { "IPPROTO_RAW", 255 },
	{ "IPPROTO_MPTCP", 262 },
};
static const struct constant ipv6_option_names[] = {
	{ "IPV6_UNICAST_HOPS", 16 }, { "IPV6_MULTICAST_HOPS", 18 }, { "IPV6_ADD_MEMBERSHIP", 20 },
	{ "IPV6_MTU_DISCOVER", 23 }, { "IPV6_RECVERR", 25 }, { "IPV6_V6ONLY", 26 },
	{ "IPV6_RECVPKTINFO", 49 }, { "IPV6_TCLASS", 67 },
};
static const struct constant itimer_names[] = {
	{ "ITIMER_REAL", 0 }, { "ITIMER_VIRTUAL", 1 }, { "ITIMER_PROF", 2 },
};
static const struct constant level_names[] = {
	{ "SOL_IP", 0 }, { "SOL_SOCKET", 1 }, { "SOL_TCP", 6 }, { "SOL_UDP", 17 },
	{ "SOL_IPV6", 41 }, { "SOL_RAW", 255 }, { "SOL_PACKET", 263 }, { "SOL_NETLINK", 270 },
	{ "SOL_TLS", 282 },
};
static const struct constant madvise_names[] = {
	{ "MADV_NORMAL", 0 }, { "MADV_RANDOM", 1 }, { "MADV_SEQUENTIAL", 2 },
	{ "MADV_WILLNEED", 3 }, { "MADV_DONTNEED", 4 }, { "MADV_FREE", 8 }, { "MADV_REMOVE", 9 },
	{ "MADV_DONTFORK", 10 }, { "MADV_DOFORK", 11 }, { "MADV_MERGEABLE", 12 },
	{ "MADV_UNMERGEABLE", 13 }, { "MADV_HUGEPAGE", 14 }, { "MADV_NOHUGEPAGE", 15 },
	{ "MADV_DONTDUMP", 16 }, { "MADV_DODUMP", 17 }, { "MADV_WIPEONFORK", 18 },
	{ "MADV_KEEPONFORK", 19 }, { "MADV_COLD", 20 }, { "MADV_PAGEOUT", 21 },
	{ "MADV_POPULATE_READ", 22 }, { "MADV_POPULATE_WRITE", 23 }, { "MADV_COLLAPSE", 25 },
	{ "MADV_GUARD_INSTALL", 102 }, { "MADV_GUARD_REMOVE", 103 },
};
static const struct constant memfd_names[] = {
	{ "MFD_CLOEXEC", 1 }, { "MFD_ALLOW_SEALING", 2 }, { "MFD_HUGETLB", 4 },
	{ "MFD_NOEXEC_SEAL", 8 }, { "MFD_EXEC", 0x10 },
};
static const struct constant message_names[] = {
	{ "MSG_OOB", 1 }, { "MSG_PEEK", 2 }, { "MSG_DONTROUTE", 4 }, { "MSG_CTRUNC", 8 },
	{ "MSG_TRUNC", 0x20 }, { "MSG_DONTWAIT", 0x40 }, { "MSG_EOR", 0x80 },
	{ "MSG_WAITALL", 0x100 }, { "MSG_CONFIRM", 0x800 }, { "MSG_ERRQUEUE", 0x2000 },
	{ "MSG_NOSIGNAL", 0x4000 }, { "MSG_MORE", 0x8000 }, { "MSG_WAITFORONE", 0x10000 },
	{ "MSG_ZEROCOPY", 0x4000000 }, { "MSG_FASTOPEN", 0x20000000 },
	{ "MSG_CMSG_CLOEXEC", 0x40000000 },
};
static const struct constant mmap_names[] = {
	{ "MAP_SHARED", 1 }, { "MAP_PRIVATE", 2 }, { "MAP_SHARED_VALIDATE", 3 },
	{ "MAP_DROPPABLE", 8 }, { "MAP_FIXED", 0x10 }, { "MAP_ANONYMOUS", 0x20 },
	{ "MAP_32BIT", 0x40, X86 }, { "MAP_GROWSDOWN", 0x100 }, { "MAP_DENYWRITE", 0x800 },
	{ "MAP_EXECUTABLE", 0x1000 }, { "MAP_LOCKED", 0x2000 }, { "MAP_NORESERVE", 0x4000 },
	{ "MAP_POPULATE", 0x8000 }, { "MAP_NONBLOCK", 0x10000 }, { "MAP_STACK", 0x20000 },
	{ "MAP_HUGETLB", 0x40000 }, { "MAP_SYNC", 0x80000 }, { "MAP_FIXED_NOREPLACE", 0x100000 },
};
static const struct constant mount_names[] = {
	{ "MS_RDONLY", 1 }, { "MS_NOSUID", 2 }, { "MS_NODEV", 4 }, { "MS_NOEXEC", 8 },
	{ "MS_SYNCHRONOUS", 0x10 }, { "MS_REMOUNT", 0x20 }, { "MS_DIRSYNC", 0x80 },
	{ "MS_NOSYMFOLLOW", 0x100 }, { "MS_NOATIME", 0x400 }, { "MS_NODIRATIME", 0x800 },
	{ "MS_BIND", 0x1000 }, { "MS_MOVE", 0x2000 }, { "MS_REC", 0x4000 },
	{ "MS_SILENT", 0x8000 }, { "MS_UNBINDABLE", 0x20000 }, { "MS_PRIVATE", 0x40000 },
	{ "MS_SLAVE", 0x80000 }, { "MS_SHARED", 0x100000 }, { "MS_RELATIME", 0x200000 },
	{ "MS_STRICTATIME", 0x1000000 }, { "MS_LAZYTIME", 0x2000000 },
};
static const struct constant mremap_names[] = {
	{ "MREMAP_MAYMOVE", 1 }, { "MREMAP_FIXED", 2 }, { "MREMAP_DONTUNMAP", 4 },
};
static const struct constant msync_names[] = {
	{ "MS_ASYNC", 1 }, { "MS_INVALIDATE", 2 }, { "MS_SYNC", 4 },
};
static const struct constant open_names[] = {
	{ "O_RDONLY", 0 }, { "O_WRONLY", 1 }, { "O_RDWR", 2 }, { "O_CREAT", 0x40 },
	{ "O_EXCL", 0x80 }, { "O_NOCTTY", 0x100 }, { "O_TRUNC", 0x200 }, { "O_APPEND", 0x400 },
	{ "O_NONBLOCK", 0x800 }, { "O_SYNC", 0x101000 }, { "O_DSYNC", 0x1000 },
	{ "O_ASYNC", 0x2000 }, { "O_DIRECT", 0x4000, X86 }, { "O_DIRECT", 0x10000, ARM },
	{ "O_LARGEFILE", 0x8000, X86 }, { "O_LARGEFILE", 0x20000, ARM },
	{ "O_TMPFILE", 0x410000, X86 }, { "O_TMPFILE", 0x404000, ARM },
	{ "O_DIRECTORY", 0x10000, X86 }, { "O_DIRECTORY", 0x4000, ARM },
	{ "O_NOFOLLOW", 0x20000, X86 }, { "O_NOFOLLOW", 0x8000, ARM }, { "O_NOATIME", 0x40000 },
	{ "O_CLOEXEC", 0x80000 }, { "O_PATH", 0x200000 },
};
static const struct constant open_bits_names[] = {
	{ "O_NONBLOCK", 0x800 }, { "O_DIRECT", 0x4000, X86 }, { "O_DIRECT", 0x10000, ARM },
	{ "O_CLOEXEC", 0x80000 },
};
static const struct constant policy_names[] = {
	{ "SCHED_OTHER", 0 }, { "SCHED_FIFO", 1 }, { "SCHED_RR", 2 }, { "SCHED_BATCH", 3 },
	{ "SCHED_IDLE", 5 }, { "SCHED_DEADLINE", 6 }, { "SCHED_EXT", 7 },
	{ "SCHED_RESET_ON_FORK", 0x40000000 },
};
static const struct constant prctl_names[] = {
	{ "PR_SET_PDEATHSIG", 1 }, { "PR_GET_PDEATHSIG", 2 }, { "PR_GET_DUMPABLE", 3 },
	{ "PR_SET_DUMPABLE", 4 }, { "PR_GET_KEEPCAPS", 7 }, { "PR_SET_KEEPCAPS", 8 },
	{ "PR_SET_NAME", 15 }, { "PR_GET_NAME", 16 }, { "PR_GET_SECCOMP", 21 },
	{ "PR_SET_SECCOMP", 22 }, { "PR_CAPBSET_READ", 23 }, { "PR_CAPBSET_DROP", 24 },
	{ "PR_GET_SECUREBITS", 27 }, { "PR_SET_SECUREBITS", 28 }, { "PR_SET_TIMERSLACK", 29 },
	{ "PR_GET_TIMERSLACK", 30 }, { "PR_SET_MM", 35 }, { "PR_SET_CHILD_SUBREAPER", 36 },
	{ "PR_GET_CHILD_SUBREAPER", 37 }, { "PR_SET_NO_NEW_PRIVS", 38 },
	{ "PR_GET_NO_NEW_PRIVS", 39 }, { "PR_SET_THP_DISABLE", 41 }, { "PR_GET_THP_DISABLE", 42 },
	{ "PR_CAP_AMBIENT", 47 }, { "PR_SET_PTRACER", 0x59616d61 }, { "PR_SET_VMA", 0x53564d41 },
};
static const struct constant priority_names[] = {
	{ "PRIO_PROCESS", 0 }, { "PRIO_PGRP", 1 }, { "PRIO_USER", 2 },
};
static const struct constant prot_names[] = {
	{ "PROT_NONE", 0 }, { "PROT_READ", 1 }, { "PROT_WRITE", 2 }, { "PROT_EXEC", 4 },
	{ "PROT_BTI", 0x10, ARM }, { "PROT_MTE", 0x20, ARM }, { "PROT_GROWSDOWN", 0x1000000 },
	{ "PROT_GROWSUP", 0x2000000 },
};
static const struct constant random_names[] = {
	{ "GRND_NONBLOCK", 1 }, { "GRND_RANDOM", 2 }, { "GRND_INSECURE", 4 },
};
static const struct constant rename_names[] = {
	{ "RENAME_NOREPLACE", 1 }, { "RENAME_EXCHANGE", 2 }, { "RENAME_WHITEOUT", 4 },
};
static const struct constant resource_names[] = {
	{ "RLIMIT_CPU", 0 }, { "RLIMIT_FSIZE", 1 }, { "RLIMIT_DATA", 2 }, { "RLIMIT_STACK", 3 },
	{ "RLIMIT_CORE", 4 }, { "RLIMIT_RSS", 5 }, { "RLIMIT_NPROC", 6 }, { "RLIMIT_NOFILE", 7 },
	{ "RLIMIT_MEMLOCK", 8 }, { "RLIMIT_AS", 9 }, { "RLIMIT_LOCKS", 10 },
	{ "RLIMIT_SIGPENDING", 11 }, { "RLIMIT_MSGQUEUE", 12 }, { "RLIMIT_NICE", 13 },
	{ "RLIMIT_RTPRIO", 14 }, { "RLIMIT_RTTIME", 15 },
};
static const struct constant rusage_names[] = {
	{ "RUSAGE_SELF", 0 }, { "RUSAGE_THREAD", 1 }, { "RUSAGE_CHILDREN", 0xffffffff },
};
static const struct constant shutdown_names[] = {
	{ "SHUT_RD", 0 }, { "SHUT_WR", 1 }, { "SHUT_RDWR", 2 },
};
static const struct constant sigmask_names[] = {
	{ "SIG_BLOCK", 0 }, { "SIG_UNBLOCK", 1 }, { "SIG_SETMASK", 2 },
};
static const struct constant signal_names[] = {
	{ "SIGHUP", 1 }, { "SIGINT", 2 }, { "SIGQUIT", 3 }, { "SIGILL", 4 }, { "SIGTRAP", 5 },
	{ "SIGABRT", 6 }, { "SIGBUS", 7 }, { "SIGFPE", 8 }, { "SIGKILL", 9 }, { "SIGUSR1", 10 },
	{ "SIGSEGV", 11 }, { "SIGUSR2", 12 }, { "SIGPIPE", 13 }, { "SIGALRM", 14 },
	{ "SIGTERM", 15 }, { "SIGSTKFLT", 16 }, { "SIGCHLD", 17 }, { "SIGCONT", 18 },
	{ "SIGSTOP", 19 }, { "SIGTSTP", 20 }, { "SIGTTIN", 21 }, { "SIGTTOU", 22 },
	{ "SIGURG", 23 }, { "SIGXCPU", 24 }, { "SIGXFSZ", 25 }, { "SIGVTALRM", 26 },
	{ "SIGPROF", 27 }, { "SIGWINCH", 28 }, { "SIGIO", 29 }, { "SIGPWR", 30 }, { "SIGSYS", 31 },
	{ "SIGRTMIN", 32 },
};
static const struct constant socket_bits_names[] = {
	{ "SOCK_CLOEXEC", 0x80000 }, { "SOCK_NONBLOCK", 0x800 },
};
static const struct constant socket_call_names[] = {
	{ "SYS_SOCKET", 1 }, { "SYS_BIND", 2 }, { "SYS_CONNECT", 3 }, { "SYS_LISTEN", 4 },
	{ "SYS_ACCEPT", 5 }, { "SYS_GETSOCKNAME", 6 }, { "SYS_GETPEERNAME", 7 },
	{ "SYS_SOCKETPAIR", 8 }, { "SYS_SEND", 9 }, { "SYS_RECV", 10 }, { "SYS_SENDTO", 11 },
	{ "SYS_RECVFROM", 12 }, { "SYS_SHUTDOWN", 13 }, { "SYS_SETSOCKOPT", 14 },
	{ "SYS_GETSOCKOPT", 15 }, { "SYS_SENDMSG", 16 }, { "SYS_RECVMSG", 17 },
	{ "SYS_ACCEPT4", 18 }, { "SYS_RECVMMSG", 19 }, { "SYS_SENDMMSG", 20 },
};
static const struct constant socket_level_option_names[] = {
	{ "SO_DEBUG", 1 }, { "SO_REUSEADDR", 2 }, { "SO_TYPE", 3 }, { "SO_ERROR", 4 },
	{ "SO_DONTROUTE", 5 }, { "SO_BROADCAST", 6 }, { "SO_SNDBUF", 7 }, { "SO_RCVBUF", 8 },
	{ "SO_KEEPALIVE", 9 }, { "SO_OOBINLINE", 10 }, { "SO_PRIORITY", 12 }, { "SO_LINGER", 13 },
	{ "SO_REUSEPORT", 15 }, { "SO_PASSCRED", 16 }, { "SO_PEERCRED", 17 },
	{ "SO_RCVLOWAT", 18 }, { "SO_SNDLOWAT", 19 }, { "SO_RCVTIMEO", 20 }, { "SO_SNDTIMEO", 21 },
	{ "SO_BINDTODEVICE", 25 }, { "SO_ATTACH_FILTER", 26 }, { "SO_TIMESTAMP", 29 },
	{ "SO_ACCEPTCONN", 30 }, { "SO_PEERSEC", 31 }, { "SO_SNDBUFFORCE", 32 },
	{ "SO_RCVBUFFORCE", 33 }, { "SO_MARK", 36 }, { "SO_PROTOCOL", 38 }, { "SO_DOMAIN", 39 },
	{ "SO_BUSY_POLL", 46 }, { "SO_ZEROCOPY", 60 },
};
static const struct constant socket_type_names[] = {
	{ "SOCK_STREAM", 1 }, { "SOCK_DGRAM", 2 }, { "SOCK_RAW", 3 }, { "SOCK_RDM", 4 },
	{ "SOCK_SEQPACKET", 5 }, { "SOCK_PACKET", 0xa }, { "SOCK_CLOEXEC", 0x80000 },
	{ "SOCK_NONBLOCK", 0x800 },
};
static const struct constant splice_names[] = {
	{ "SPLICE_F_MOVE", 1 }, { "SPLICE_F_NONBLOCK", 2 }, { "SPLICE_F_MORE", 4 },
	{ "SPLICE_F_GIFT", 8 },
};
static const struct constant statx_names[] = {
	{ "STATX_ALL", 0xfff }, { "STATX_BASIC_STATS", 0x7ff }, { "STATX_TYPE", 1 },
	{ "STATX_MODE", 2 }, { "STATX_NLINK", 4 }, { "STATX_UID", 8 }, { "STATX_GID", 0x10 },
	{ "STATX_ATIME", 0x20 }, { "STATX_MTIME", 0x40 }, { "STATX_CTIME", 0x80 },
	{ "STATX_INO", 0x100 }, { "STATX_SIZE", 0x200 }, { "STATX_BLOCKS", 0x400 },
	{ "STATX_BTIME", 0x800 }, { "STATX_MNT_ID", 0x1000 }, { "STATX_DIOALIGN", 0x2000 },
};
static const struct constant tcp_option_names[] = {
	{ "TCP_NODELAY", 1 }, { "TCP_MAXSEG", 2 }, { "TCP_CORK", 3 }, { "TCP_KEEPIDLE", 4 },
	{ "TCP_KEEPINTVL", 5 }, { "TCP_KEEPCNT", 6 }, { "TCP_SYNCNT", 7 },
	{ "TCP_DEFER_ACCEPT", 9 }, { "TCP_INFO", 11 }, { "TCP_QUICKACK", 12 },
	{ "TCP_CONGESTION", 13 }, { "TCP_USER_TIMEOUT", 18 }, { "TCP_FASTOPEN", 23 },
	{ "TCP_NOTSENT_LOWAT", 25 }, { "TCP_ULP", 31 },
};
static const struct constant timer_names[] = {
	{ "TIMER_ABSTIME", 1 },
};
static const struct constant umount_names[] = {
	{ "MNT_FORCE", 1 }, { "MNT_DETACH", 2 }, { "MNT_EXPIRE", 4 }, { "UMOUNT_NOFOLLOW", 8 },
};
static const struct constant unshare_names[] = {
	{ "CLONE_NEWTIME", 0x80 }, { "CLONE_VM", 0x100 }, { "CLONE_FS", 0x200 },
	{ "CLONE_FILES", 0x400 }, { "CLONE_SIGHAND", 0x800 }, { "CLONE_THREAD", 0x10000 },
	{ "CLONE_NEWNS", 0x20000 }, { "CLONE_SYSVSEM", 0x40000 }, { "CLONE_NEWCGROUP", 0x2000000 },
	{ "CLONE_NEWUTS", 0x4000000 }, { "CLONE_NEWIPC", 0x8000000 },
	{ "CLONE_NEWUSER", 0x10000000 }, { "CLONE_NEWPID", 0x20000000 },
	{ "CLONE_NEWNET", 0x40000000 },
};
static const struct constant uring_enter_names[] = {
	{ "IORING_ENTER_GETEVENTS", 1 }, { "IORING_ENTER_SQ_WAKEUP", 2 },
	{ "IORING_ENTER_SQ_WAIT", 4 }, { "IORING_ENTER_EXT_ARG", 8 },
	{ "IORING_ENTER_REGISTERED_RING", 0x10 },
};
static const struct constant wait_names[] = {
	{ "WNOHANG", 1 }, { "WSTOPPED", 2 }, { "WEXITED", 4 }, { "WCONTINUED", 8 },
	{ "WNOWAIT", 0x1000000 }, { "__WNOTHREAD", 0x20000000 }, { "__WALL", 0x40000000 },
	{ "__WCLONE", 0x80000000 },
};
static const struct constant wait_id_names[] = {
	{ "P_ALL", 0 }, { "P_PID", 1 }, { "P_PGID", 2 }, { "P_PIDFD", 3 },
};
static const struct constant whence_names[] = {
	{ "SEEK_SET", 0 }, { "SEEK_CUR", 1 }, { "SEEK_END", 2 }, { "SEEK_DATA", 3 },
	{ "SEEK_HOLE", 4 },
};

#define LIST(type, names, prefix, field) [type] = { names, COUNT_OF(names), field, prefix }

const struct constant_list constant_lists[ARGUMENT_TYPES] = {
	LIST(ARG_ACCESS, access_names, "", 0),
	LIST(ARG_ACCESS_AT, access_at_names, "AT_", 0),
	LIST(ARG_ARCH_PRCTL, arch_prctl_names, "ARCH_", WHOLE_VALUE),
	LIST(ARG_AT, at_names, "AT_", 0),
	LIST(ARG_BPF, bpf_names, "BPF_", WHOLE_VALUE),
	LIST(ARG_CLOCK, clock_names, "CLOCK_", WHOLE_VALUE),
	LIST(ARG_CLONE, clone_names, "CLONE_", 0xff),
	LIST(ARG_EPOLL_CREATE, epoll_create_names, "EPOLL_", 0),
	LIST(ARG_EPOLL_OP, epoll_op_names, "EPOLL_CTL_", WHOLE_VALUE),
	LIST(ARG_ERROR, error_names, "", WHOLE_VALUE),
	LIST(ARG_EVENTFD, eventfd_names, "EFD_", 0),
	LIST(ARG_FADVISE, fadvise_names, "POSIX_FADV_", WHOLE_VALUE),
	LIST(ARG_FALLOCATE, fallocate_names, "FALLOC_FL_", 0),
	LIST(ARG_FAMILY, family_names, "AF_", WHOLE_VALUE),
	LIST(ARG_FCNTL, fcntl_names, "F_", WHOLE_VALUE),
	LIST(ARG_FLOCK, flock_names, "LOCK_", 0),
	LIST(ARG_FUTEX, futex_names, "FUTEX_", 0x7f),
	LIST(ARG_INOTIFY, inotify_names, "IN_", 0),
	LIST(ARG_IOCTL, ioctl_names, "", WHOLE_VALUE),
	LIST(ARG_IP_OPTION, ip_option_names, "IP_", WHOLE_VALUE),
	LIST(ARG_IP_PROTOCOL, ip_protocol_names, "IPPROTO_", WHOLE_VALUE),
	LIST(ARG_IPV6_OPTION, ipv6_option_names, "IPV6_", WHOLE_VALUE),
	LIST(ARG_ITIMER, itimer_names, "ITIMER_", WHOLE_VALUE),
	LIST(ARG_LEVEL, level_names, "SOL_", WHOLE_VALUE),
	LIST(ARG_MADVISE, madvise_names, "MADV_", WHOLE_VALUE),
	LIST(ARG_MEMFD, memfd_names, "MFD_", 0),
	LIST(ARG_MESSAGE, message_names, "MSG_", 0),
	LIST(ARG_MMAP, mmap_names, "MAP_", 0xf),
	LIST(ARG_MOUNT, mount_names, "MS_", 0),
	LIST(ARG_MREMAP, mremap_names, "MREMAP_", 0),
	LIST(ARG_MSYNC, msync_names, "MS_", 0),
	LIST(ARG_OPEN, open_names, "O_", 3),
	LIST(ARG_OPEN_BITS, open_bits_names, "O_", 0),
	LIST(ARG_POLICY, policy_names, "SCHED_", 0xff),
	LIST(ARG_PRCTL, prctl_names, "PR_", WHOLE_VALUE),
	LIST(ARG_PRIORITY, priority_names, "PRIO_", WHOLE_VALUE),
	LIST(ARG_PROT, prot_names, "PROT_", 0),
	LIST(ARG_RANDOM, random_names, "GRND_", 0),
	LIST(ARG_RENAME, rename_names, "RENAME_", 0),
	LIST(ARG_RESOURCE, resource_names, "RLIMIT_", WHOLE_VALUE),
	LIST(ARG_RUSAGE, rusage_names, "RUSAGE_", WHOLE_VALUE),
	LIST(ARG_SHUTDOWN, shutdown_names, "SHUT_", WHOLE_VALUE),
	LIST(ARG_SIGMASK, sigmask_names, "SIG_", WHOLE_VALUE),
	LIST(ARG_SIGNAL, signal_names, "SIG", WHOLE_VALUE),
	LIST(ARG_SOCKET_BITS, socket_bits_names, "SOCK_", 0),
	LIST(ARG_SOCKET_CALL, socket_call_names, "SYS_", WHOLE_VALUE),
	LIST(ARG_SOCKET_LEVEL_OPTION, socket_level_option_names, "SO_", WHOLE_VALUE),
	LIST(ARG_SOCKET_TYPE, socket_type_names, "SOCK_", 0xf),
	LIST(ARG_SPLICE, splice_names, "SPLICE_F_", 0),
	LIST(ARG_STATX, statx_names, "STATX_", 0),
	LIST(ARG_TCP_OPTION, tcp_option_names, "TCP_", WHOLE_VALUE),
	LIST(ARG_TIMER, timer_names, "TIMER_", 0),
	LIST(ARG_UMOUNT, umount_names, "MNT_", 0),
	LIST(ARG_UNSHARE, unshare_names, "CLONE_", 0),
	LIST(ARG_URING_ENTER, uring_enter_names, "IORING_ENTER_", 0),
	LIST(ARG_WAIT, wait_names, "W", 0),
	LIST(ARG_WAIT_ID, wait_id_names, "P_", WHOLE_VALUE),
	LIST(ARG_WHENCE, whence_names, "SEEK_", WHOLE_VALUE),
};
/* clang-format on */
