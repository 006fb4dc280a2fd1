# make                build/bin/kiloton                 make test        the tests
# make demo           compile and run the examples      make quick       a minute's worth of them
# make install        into PREFIX, under DESTDIR        make stress      with a collection at every turn
# make install-mlton  add the fetched MLton to that     make sanitize    under ASan and UBSan
# make deb            a Debian package in build/        make test-cross  for arm64, under qemu
# make cross          the runtime for arm64             make lint        format, clang-tidy and mypy
# make fast-frontend  rebuild MLton with Kiloton        make bench       compare with MLton
# make fuzz           random programs, for hours
# make fuzz-readers   libFuzzer on the readers          make bench-gc    compare the collectors
#
# ONLY='a b*' narrows the tests, benchmarks or linted paths. ARGS goes to the script that the target runs.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
FRONT_END = $(or $(wildcard $(BUILD)/lib/kiloton/fast-mlton),$(BUILD)/lib/kiloton/mlton)
INSTALL_PACKAGES = scripts/install-packages.sh
SELECTED = --build '$(BUILD)' -j $(JOBS) $(ARGS) $(foreach name,$(ONLY),'$(name)')
RUN_TESTS = python3 -m tests.run $(SELECTED)

.PHONY: compiler manual install install-mlton fast-frontend deb
.PHONY: all configure configure-tests test-programs demo test quick stress sanitize cross test-cross lint bench bench-gc clean
.PHONY: fuzz-readers
.NOTPARALLEL:

# Kiloton compiles .mir without MLton, so the build goes on if MLton cannot be fetched.
all: compiler
	-@python3 -m scripts.mlton '$(BUILD)/lib/kiloton/mlton'

compiler: configure
	@cmake --build '$(BUILD)' -j $(JOBS)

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

manual: compiler
	@$(INSTALL_PACKAGES) package
	@cmake --build '$(BUILD)' --target manual

install: manual
	@DESTDIR='$(DESTDIR)' cmake --install '$(BUILD)' --prefix '$(PREFIX)'

install-mlton:
	@test -e '$(FRONT_END)/usr' || python3 -m scripts.mlton '$(FRONT_END)'
	mkdir -p '$(DESTDIR)$(PREFIX)/lib/kiloton/mlton'
	cp -R '$(FRONT_END)/usr' '$(DESTDIR)$(PREFIX)/lib/kiloton/mlton'

fast-frontend: all
	@python3 -m scripts.fast_frontend --build '$(BUILD)' -j $(JOBS) $(ARGS)

deb: manual
	@cd '$(BUILD)' && cpack

test: test-programs manual
	@$(RUN_TESTS)

quick: test-programs
	@$(RUN_TESTS) --plan quick

stress: all
	@$(RUN_TESTS) --plan stress

fuzz: configure-tests all
	@cmake --build '$(BUILD)' -j $(JOBS) --target random_mir
	@python3 -m tests.fuzz.run $(SELECTED)

fuzz-readers:
	@$(INSTALL_PACKAGES) build test fuzz
	@cmake -G Ninja -B build-fuzz -DKILOTON_SANITIZE=ON -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
	  -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link
	@cmake --build build-fuzz -j $(JOBS) --target fuzz_readers
	@python3 -m tests.fuzz.readers $(ARGS)

sanitize:
	@$(MAKE) test-programs BUILD=build-sanitize CMAKE_FLAGS=-DKILOTON_SANITIZE=ON
	@$(RUN_TESTS) --build build-sanitize --plan sanitize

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

bench-gc: all
	@$(INSTALL_PACKAGES) bench
	@python3 -m bench.collector $(SELECTED)

clean:
	rm -rf '$(BUILD)' build-sanitize build-fuzz
