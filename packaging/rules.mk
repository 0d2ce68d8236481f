# make install, uninstall, dist, deb and static.

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
SAMPLES := $(filter-out traces/simulated,$(wildcard traces/* traces/simulated/*))
DOCUMENTS := README.md CHANGELOG.md LICENSE $(wildcard docs/*)

# source:destination
INSTALLED := man/gpugantt.1:$(MANDIR)/man1/gpugantt.1 \
	man/gpugantt-events.7:$(MANDIR)/man7/gpugantt-events.7 \
	packaging/completions/gpugantt.bash:$(DATADIR)/bash-completion/completions/gpugantt \
	packaging/completions/_gpugantt:$(DATADIR)/zsh/$(or $(ZSH_FUNCTIONS),site-functions)/_gpugantt \
	packaging/completions/gpugantt.fish:$(DATADIR)/fish/vendor_completions.d/gpugantt.fish \
	$(foreach file,$(SAMPLES),$(file):$(DATADIR)/gpugantt/$(file)) \
	$(foreach file,$(DOCUMENTS),$(file):$(DATADIR)/doc/gpugantt/$(file))

.PHONY: install uninstall dist deb static

install: $(BUILD)/gpugantt
	install -D -m 755 $< "$(DESTDIR)$(BINDIR)/gpugantt"
	@for pair in $(INSTALLED); do install -D -m 644 "$${pair%%:*}" "$(DESTDIR)$${pair#*:}" || exit 1; done

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/gpugantt"
	@for pair in $(INSTALLED); do rm -f "$(DESTDIR)$${pair#*:}"; done
	@for directory in gpugantt/traces/simulated gpugantt/traces gpugantt doc/gpugantt/docs doc/gpugantt; do \
		rmdir "$(DESTDIR)$(DATADIR)/$$directory" 2>/dev/null || true; done

dist:
	tar -czf gpugantt-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --exclude=__pycache__ \
		--transform='s,^,gpugantt-$(VERSION)/,' Makefile README.md CHANGELOG.md LICENSE .ci .clang-format \
		.clang-tidy .flake8 docs include man packaging scripts src tests traces ui

deb: $(BUILD)/gpugantt
	@scripts/packages install deb
	rm -rf $(BUILD)/deb
	$(MAKE) --no-print-directory install PREFIX=/usr DESTDIR=$(BUILD)/deb/root ZSH_FUNCTIONS=vendor-completions
	CC='$(CC)' packaging/make-deb $(BUILD)/deb $(VERSION)

static:
	$(MAKE) --no-print-directory BUILD=$(BUILD)/static PKG_CONFIG_FLAGS=--static LDFLAGS='$(LDFLAGS) -static -s'
	@echo "Copy $(BUILD)/static/gpugantt to the board."
