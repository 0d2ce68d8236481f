VERSION := 0.3.0

PREFIX ?= /usr/local
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O3 -g
# Link-time optimisation inlines the maps and vectors into the decoders. LTO= turns it off.
LTO ?= $(shell echo 'int main(void){return 0;}' | $(CC) -flto -x c -o /dev/null - 2>/dev/null && echo -flto=auto)
LTO := $(LTO)

LIBRARIES := ncursesw libtracefs libtraceevent libpcre2-8 libzstd zlib minizip sqlite3 libdw
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wcast-qual -Wwrite-strings -Wundef -Wvla -Wformat -Wformat-security
LIBRARY_CFLAGS = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))))
LIBRARY_LIBS = $(shell $(PKG_CONFIG) --libs $(PKG_CONFIG_FLAGS) $(LIBRARIES)) -liberty -lm
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DGPUGANTT_VERSION='"$(VERSION)"' -Iinclude \
	-iquote src -iquote . $(LIBRARY_CFLAGS) $(WARNINGS) $(CPPFLAGS)
ALL_CFLAGS = -pthread $(LTO) $(CFLAGS)

CORE := $(patsubst %.c,$(BUILD)/%.o,$(filter-out src/cli/%,$(wildcard src/*/*.c src/*/*/*.c src/*/*/*/*.c)))
UI := $(patsubst %.c,$(BUILD)/%.o,$(wildcard ui/*.c ui/*/*.c))
CLI := $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/cli/*.c))

.PHONY: all demo clean libraries
all: $(BUILD)/gpugantt

$(BUILD)/gpugantt: $(CORE) $(UI) $(CLI)
	@echo LD $@
	@$(CC) $(ALL_CFLAGS) $(WARNINGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/%.o: %.c Makefile | libraries
	@mkdir -p $(@D)
	@echo CC $<
	@$(CC) $(SOURCE_FLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

libraries:
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' scripts/packages check build

demo:
	@scripts/packages install build
	@$(MAKE) --no-print-directory -j"$$(nproc)" all
	$(BUILD)/gpugantt traces/stutter.dat

clean:
	rm -rf $(BUILD)

-include packaging/rules.mk tests/rules.mk
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d $(BUILD)/*/*/*/*/*.d)
