#!/usr/bin/env bash
# `make demo`: profiles examples/demo.c and prints the report. All its files stay in build/.
set -euo pipefail
cd "$(dirname "$0")/.."

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

# -N keeps copies of the profiled files out of ~/.debug.
if ! show build/tacho record -g -N -o build/demo.data -- build/demo; then
	paranoid=$(cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null || echo 0)
	if ((EUID && paranoid > 2)); then
		echo "To let ordinary users profile their own programs until the next boot, and try again:"
		echo "    sudo sysctl kernel.perf_event_paranoid=2 && make demo"
	fi >&2
	exit 1
fi
show build/tacho report -i build/demo.data --stdio --no-children --percent-limit 1
