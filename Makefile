# A thin front to meson. docs/testing.md describes the targets.

MESON_OPTIONS ?=
PYTEST_OPTIONS ?=
FUZZ ?=
FUZZ_SECONDS ?= 600
JOBS ?=
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DESTDIR ?=
BENCH_CACHE ?= $(HOME)/.cache/tacho-bench
export TACHO_PEERS ?= $(BENCH_CACHE)/peers
export TACHO_READERS ?= $(HOME)/.cache/tacho-dev/readers

# Debian's packages install pytest for this Python, not for another that comes first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
PYTEST = $(PYTHON) -m pytest -n auto $(PYTEST_OPTIONS)
LAB = $(wildcard ../shared/lab)

# $(call configure,FOLDER,OPTIONS)
configure = { \
	if [ ! -f $1/build.ninja ]; then meson setup $1 $2 $(MESON_OPTIONS); \
	elif [ -n "$2$(MESON_OPTIONS)" ]; then meson configure $1 $2 $(MESON_OPTIONS); fi && \
	ninja -C $1 build.ninja; } >/dev/null || \
	{ grep -s ERROR $1/meson-logs/meson-log.txt; tools/packages missing build; exit 1; }

SANITIZED = -Dtests=true -Doptimization=1 -Ddebug=false -Dc_args=-g1 -Db_ndebug=false -Dstatic_libraries=false -Db_lundef=false
# The sanitizers of gcc 12 and clang 14 crash at start under wide address randomisation.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

.PHONY: all library install uninstall deb static demo test test-asan test-tsan lint sanitized thread-sanitized fuzz arm64 bench clean
.NOTPARALLEL:
.SILENT:
MAKEFLAGS += --no-print-directory

all:
	$(call configure,build)
	ninja -C build tacho

library: all
	ninja -C build libtacho

install uninstall: export PREFIX := $(PREFIX)
install uninstall: export LIBDIR := $(LIBDIR)
install uninstall: export DESTDIR := $(DESTDIR)

install: library
	tools/install build

uninstall:
	tools/install --remove

deb:
	tools/packages install build deb
	$(MAKE) library
	tools/make-deb build

static:
	$(call configure,build)
	ninja -C build tacho-static
	mkdir -p build/static
	strip -o build/static/tacho build/tacho-static
	echo "Made build/static/tacho. $$(build/static/tacho version | tail -n 1)"

demo:
	tools/packages install build
	$(MAKE) all
	ninja -C build demo
	examples/demo.sh

test:
	tools/packages install build test $(if $(LAB),lab)
	bench/get-peers "$(TACHO_PEERS)" || echo "A peer is missing: its tests will be skipped."
	tools/get-readers "$(TACHO_READERS)"
	$(if $(LAB),if tools/arm64-cc --version >/dev/null; then $(MAKE) arm64; fi)
	$(call configure,build,-Dtests=true)
	ninja -C build
	$(PYTEST)

# One build with the address and undefined-behaviour sanitizers serves the tests and the fuzzers.
sanitized:
	tools/packages install build test fuzz
	export CC=clang; $(call configure,build-asan,$(SANITIZED) -Dlibfuzzer=true)
	ninja -C build-asan

test-asan: sanitized
	TACHO_BUILD=build-asan $(FIXED_ADDRESSES) $(PYTEST) -m 'not once'

thread-sanitized:
	tools/packages install build test fuzz
	export CC=clang; $(call configure,build-tsan,$(SANITIZED) -Db_sanitize=thread)
	ninja -C build-tsan

test-tsan: thread-sanitized
	TACHO_BUILD=build-tsan $(FIXED_ADDRESSES) $(PYTEST) -m 'threads and not once'

lint:
	tools/packages install build test lint
	$(MAKE) all
	tools/check-layers build
	tools/lint

fuzz: sanitized
	$(call configure,build,-Dtests=true)
	ninja -C build
	$(FIXED_ADDRESSES) tools/fuzz $(FUZZ_SECONDS) $(FUZZ)

arm64:
	tools/packages install build arm64
	tools/arm64-cc --version >/dev/null
	[ -f build-arm64/build.ninja ] || PATH="$$PWD/tools:$$PATH" \
		meson setup build-arm64 --cross-file tools/arm64.ini -Ddebug=false $(MESON_OPTIONS) >/dev/null
	PATH="$$PWD/tools:$$PATH" ninja -C build-arm64 tacho src/lib/libtacho.a

bench:
	tools/packages install build bench
	$(MAKE) all
	ninja -C build floor counter_read
	bench/get-peers "$(TACHO_PEERS)" || echo "No newest perf: comparing with the installed one."
	bench/make-recordings "$(BENCH_CACHE)/recordings"
	bench/compare build/tacho "$(BENCH_CACHE)/recordings" "$(TACHO_PEERS)" $(JOBS)
	$(if $(JOBS),,bench/scaling build/tacho "$(BENCH_CACHE)/recordings")
	$(if $(JOBS),,bench/flame-page build/tacho "$(BENCH_CACHE)/recordings")
	$(if $(JOBS),,bench/unwind-targets build/tacho)
	$(if $(JOBS),,bench/whole-stacks build/tacho)
	$(if $(JOBS),,build/counter_read)

clean:
	rm -rf build build-asan build-tsan build-arm64
