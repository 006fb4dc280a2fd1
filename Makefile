# make          build/bin/kiloton          make test     every test             make lint    format, clang-tidy, mypy
# make demo     compile and run examples   make quick    a few minutes' worth   make bench   compare with MLton
# make stress   the tests under GC stress  make sanitize the tests under ASan and UBSan
# make cross    the runtime for arm64      make test-cross  tests for arm64, under qemu
#
# ONLY='a b*' narrows the tests, benchmarks or linted paths. ARGS goes to the script that the target runs.

BUILD ?= build
JOBS ?= $(shell nproc)
INSTALL_PACKAGES = scripts/install-packages.sh
SELECTED = --build '$(BUILD)' -j $(JOBS) $(ARGS) $(foreach name,$(ONLY),'$(name)')
RUN_TESTS = python3 -m tests.run $(SELECTED)

.PHONY: all configure configure-tests test-programs demo test quick stress sanitize cross test-cross lint bench clean
.NOTPARALLEL:

# Kiloton compiles .mir without MLton, so the build goes on if MLton cannot be fetched.
all: configure
	@cmake --build '$(BUILD)' -j $(JOBS)
	-@python3 -m scripts.mlton '$(BUILD)/lib/kiloton/mlton'

configure:
	@$(INSTALL_PACKAGES) build
	@test -f '$(BUILD)/build.ninja' || cmake -G Ninja -B '$(BUILD)' -DKILOTON_TESTS=OFF $(CMAKE_FLAGS)

configure-tests: configure
	@$(INSTALL_PACKAGES) test
	@cmake -B '$(BUILD)' -DKILOTON_TESTS=ON --log-level=WARNING > /dev/null

test-programs: configure-tests all
	@cmake --build '$(BUILD)' -j $(JOBS) --target unit_tests

demo: all
	@examples/demo.sh '$(BUILD)'

test: test-programs
	@$(RUN_TESTS)

quick: test-programs
	@$(RUN_TESTS) --plan quick

stress: all
	@$(RUN_TESTS) --plan stress

sanitize:
	@$(MAKE) test BUILD=build-sanitize CMAKE_FLAGS=-DKILOTON_SANITIZE=ON ARGS='--plan sanitize $(ARGS)'

cross: all
	@$(INSTALL_PACKAGES) cross
	@python3 -m scripts.cross --build '$(BUILD)' -j $(JOBS)

test-cross: cross
	@$(RUN_TESTS) --plan cross

lint: configure-tests
	@$(INSTALL_PACKAGES) lint
	@python3 -m scripts.lint $(SELECTED)

bench: all
	@$(INSTALL_PACKAGES) bench
	@python3 -m bench.run $(SELECTED)

clean:
	rm -rf '$(BUILD)' build-sanitize
