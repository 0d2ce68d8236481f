# make test, test-kernel, fuzz, mutate, bench and lint.

SANITIZE := -O1 -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all
JOBS := -j$(shell nproc)
# $(call variant,NAME,FLAGS): builds in a directory of its own.
variant = $(MAKE) --no-print-directory $(JOBS) BUILD=$(BUILD)/$(1) LTO= CFLAGS='$(2)'

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
FUZZ_TARGETS ?= container perf perfetto json scanner nsight text print filter recording
FUZZ_SECONDS ?= 600
REPLAYS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/replay-%)

.PHONY: test test-kernel test-programs fuzz mutate bench lint samples
.SECONDARY:

test-programs: $(BUILD)/gpugantt $(UNIT_TESTS) $(REPLAYS)

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(BUILD)/tests/unit/support.o $(UI) $(CORE)
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS) $$($(PKG_CONFIG) --libs cmocka)

$(BUILD)/tests/fuzz/replay-%: $(BUILD)/tests/fuzz/%.o $(BUILD)/tests/fuzz/replay.o $(BUILD)/tests/fuzz/exercise.o $(CORE)
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/%.o $(BUILD)/tests/fuzz/exercise.o $(CORE)
	@$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/tests/fuzz/replay-scanner $(BUILD)/fuzz-scanner: LIBRARY_LIBS += $$($(PKG_CONFIG) --libs yajl)

$(BUILD)/bench-screen: $(BUILD)/tests/bench/screen.o $(UI) $(CORE)
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

# The sanitized build also takes the portable path of the text scanner. As a PIE, it would spend a third of each run
# on relocating the sanitizers' tables.
test:
	@scripts/packages install build test
	@$(MAKE) --no-print-directory $(JOBS) all
	@$(call variant,asan,$(SANITIZE) -fsanitize=address -fsanitize=undefined -DGPUGANTT_PORTABLE) LDFLAGS=-no-pie test-programs
	@$(call variant,tsan,$(SANITIZE) -fsanitize=thread) all
	python3 -B tests/run.py $(BUILD)

test-kernel:
	@scripts/packages install build test kernel
	@$(MAKE) --no-print-directory $(JOBS) all
	python3 -B tests/kernel/run.py $(BUILD) $(KERNEL_TESTS)

fuzz:
	@scripts/packages install build test fuzz
	@$(call variant,fuzz,$(SANITIZE) -fsanitize=fuzzer-no-link -fsanitize=address -fsanitize=undefined) CC=clang \
		$(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzz-%)
	python3 -B tests/fuzz/seeds.py $(BUILD)/fuzz/corpus
	for target in $(FUZZ_TARGETS); do \
		$(BUILD)/fuzz/fuzz-$$target -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=20 -malloc_limit_mb=512 \
			-artifact_prefix=$(BUILD)/fuzz/$$target- $(BUILD)/fuzz/corpus/$$target || exit 1; \
	done

mutate:
	@scripts/packages install build test
	scripts/mutate-thresholds

bench:
	@scripts/packages install build test bench
	@$(MAKE) --no-print-directory $(JOBS) all $(BUILD)/bench-screen
	python3 -B tests/bench/bench.py $(BUILD) $(BENCH_FLAGS)

C_FILES = $(shell find include src ui -name '*.[ch]') $(wildcard tests/*/*.[ch])

lint:
	@scripts/packages install build test lint
	@clang-format --dry-run --Werror $(C_FILES)
	mandoc -Tlint man/*
	flake8 tests scripts/check-layers scripts/mutate-thresholds
	@scripts/check-layers
	@echo clang-tidy
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P"$$(nproc)" -I{} clang-tidy --quiet {} -- $(SOURCE_FLAGS) 2>/dev/null

samples:
	python3 -B tests/e2e/samples.py
