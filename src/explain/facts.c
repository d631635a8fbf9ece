#include "explain/facts.h"

#include "base/text.h"
#include "os/capabilities.h"

enum { SECCOMP_FILTER_MODE = 2 };

#define KVM_CURE                                                                    \
	"Have its host pass them on (QEMU: -cpu host; libvirt: <pmu state='on'/>; " \
	"module option kvm.enable_pmu=1)."

/* A mark is a CPUID signature, or the start of the firmware's vendor. Clouds come first. */
static const struct {
	const char *marks[2];
	struct hypervisor hypervisor;
} known[] = {
	{ { "Amazon EC2" },
	  { "Amazon EC2", "Use an instance type that has them; a metal size has them all." } },
	{ { "Google" },
	  { "Google Compute Engine",
	    "Create the instance with --performance-monitoring-unit=standard." } },
	{ { "KVMKVMKVM", "Linux KVM Hv" }, { "KVM", KVM_CURE } },
	{ { "TCGTCGTCGTCG" },
	  { "QEMU", "QEMU emulates no x86 counters: start it with -accel kvm -cpu host." } },
	{ { "VMwareVMware", "VMware" },
	  { "VMware",
	    "Turn on \"Virtualize CPU performance counters\" (vpmc.enable = \"TRUE\")." } },
	{ { "Microsoft Hv" },
	  { "Hyper-V", "On the host, with the VM off: Set-VMProcessor NAME -Perfmon @(\"pmu\")" } },
	{ { "XenVMMXenVMM", "Xen" }, { "Xen", "Boot the host's Xen with vpmu=on." } },
	{ { "VBoxVBoxVBox", "innotek" },
	  { "VirtualBox", "VirtualBox cannot pass them on: use KVM, VMware or bare metal." } },
	{ { "QEMU", "linux,dummy-virt" },
	  { "QEMU", "Start it with -cpu host,pmu=on (libvirt: <pmu state='on'/>)." } },
};

static const struct hypervisor unknown_hypervisor = { "virtual",
						      "Ask its host to turn on the virtual PMU." };

static const struct hypervisor wsl = {
	"WSL 2",
	"Run wsl --update, set hardwarePerformanceCounters=true under [wsl2] in "
	"%UserProfile%\\.wslconfig, and run wsl --shutdown. Not every processor's can be passed on."
};

static bool bears(const char *text, const char *mark)
{
	return mark && text_starts(text, mark);
}

/* Only x86 has a signature. Elsewhere the firmware's name for the product has to tell. */
static bool product_is_virtual(const struct system *system, const char *vendor)
{
	char product[128];

	if (!system_line(system, product, sizeof(product), "/sys/class/dmi/id/product_name"))
		return false;
	if (bears(vendor, "Amazon EC2"))
		return !strstr(product, ".metal");
	/* Google's bare metal has the same name, so this must not be x86. */
	if (bears(product, "Google Compute Engine"))
		return system_has(system, "/sys/devices/system/cpu/cpu0/regs/identification");
	return strstr(product, "Virtual");
}

static const struct hypervisor *find_hypervisor(const struct system *system)
{
	char signature[13], vendor[128], release[128];

	system_line(system, release, sizeof(release), "/proc/sys/kernel/osrelease");
	if (strstr(release, "-microsoft-standard") || strstr(release, "WSL2"))
		return &wsl;
	system->hypervisor_signature(system, signature);
	if (!system_line(system, vendor, sizeof(vendor), "/sys/class/dmi/id/sys_vendor"))
		system_line(system, vendor, sizeof(vendor),
			    "/sys/firmware/devicetree/base/compatible");

	bool is_guest = signature[0] || product_is_virtual(system, vendor);
	/* A cloud's bare metal and its laptops carry the vendor's name too. */
	if (!is_guest && (bears(vendor, "Google") || bears(vendor, "Amazon EC2")))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(known); i++)
		for (size_t j = 0; j < COUNT_OF(known[i].marks); j++)
			if (bears(signature, known[i].marks[j]) || bears(vendor, known[i].marks[j]))
				return &known[i].hypervisor;
	return is_guest ? &unknown_hypervisor : NULL;
}

static uint64_t status_field(const char *status, const char *label, int base)
{
	const char *line = strstr(status, label);

	return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

static bool in_user_namespace(const struct system *system)
{
	char map[1024];

	return system_line(system, map, sizeof(map), "/proc/self/uid_map") &&
	       !text_ends(map, " 4294967295");
}

int64_t kernel_setting(const struct system *system, const char *name, int64_t fallback)
{
	return system_number(system, fallback, "/proc/sys/kernel/%s", name);
}

struct machine_facts facts_gather(const struct system *system)
{
	SCOPED(buffer) file = { 0 };

	system_read(system, &file, "/proc/self/status");

	const char *status = buffer_as_text(&file);
	int paranoid = (int)kernel_setting(system, "perf_event_paranoid", PARANOID_UNKNOWN);
	bool confined = in_user_namespace(system);
	uint64_t capabilities = confined ? 0 : status_field(status, "\nCapEff:", 16);
	/* Debian's levels above 2 yield only to CAP_SYS_ADMIN. */
	uint64_t enough = BIT(CAPABILITY_SYS_ADMIN) | (paranoid > 2 ? 0 : BIT(CAPABILITY_PERFMON));

	return (struct machine_facts){
		.has_perf_events =
			paranoid != PARANOID_UNKNOWN || !system_has(system, "/proc/sys/kernel"),
		.paranoid = paranoid,
		.privileged = capabilities & enough,
		.seccomp = status_field(status, "\nSeccomp:", 10) == SECCOMP_FILTER_MODE,
		.in_container = confined || system_has(system, "/.dockerenv") ||
				system_has(system, "/run/.containerenv"),
		.nmi_watchdog = kernel_setting(system, "nmi_watchdog", 0) > 0,
		.hypervisor = find_hypervisor(system),
	};
}
