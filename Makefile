# `make` builds every tool into build/bin, usable in place.  See README.md for the other targets.
VERSION = 0.1.0
BUILD = build

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2
HOSTCC ?= $(CC)
XML_HEADERS = /usr/include/libxml2
# The keeper and the init start faster when static, and the init needs no libraries in its jail.
STATIC = -static-pie

OUR_CPPFLAGS = -D_GNU_SOURCE -DSBX_VERSION='"$(VERSION)"' -iquote lib -iquote $(BUILD)/gen \
	-isystem $(XML_HEADERS) $(CPPFLAGS)
# Tables here end in { 0 } and name only the fields that they use.
WARNINGS = -Wall -Wextra -Wno-missing-field-initializers
OUR_CFLAGS = -std=gnu11 $(WARNINGS) -fPIE \
	-fstack-protector-strong -ffunction-sections -fdata-sections $(CFLAGS)
OUR_LDFLAGS = -Wl,-z,relro,-z,now,--as-needed,--gc-sections $(LDFLAGS)
# We use a function or two of each of these, and loading one would cost every exec 0.1 ms.
SMALL_LIBS = -Wl,-Bstatic -lunistring -lresolv -lmd -Wl,-Bdynamic
LIBS = $(SMALL_LIBS) -ljq -lcurl -lcmark -lxml2 -lsqlite3 -larchive

HELPERS = sbx-keeper sbx-init sbx-proxy sbx-remote
TOOLS = $(filter-out $(HELPERS),$(basename $(notdir $(wildcard cmd/*.c))))
SCRIPTS = $(basename $(notdir $(wildcard cmd/*.sh)))
LIB_SOURCES = $(filter-out lib/local/filter-rules.c,$(wildcard lib/*.c lib/*/*.c lib/*/*/*.c))
PAGES = $(foreach page,$(notdir $(wildcard man/*)),$(BUILD)/share/man/man$(subst .,,$(suffix $(page)))/$(page))
LIB_OBJECTS = $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o)

.PHONY: all apparmor bench clean demo deps deps-dev fuzz lint test test-interop test-live test-sanitized
.DELETE_ON_ERROR:
.SECONDARY:

all: $(addprefix $(BUILD)/bin/,$(TOOLS) $(SCRIPTS)) $(HELPERS:%=$(BUILD)/libexec/sbx/%) $(BUILD)/share/sbx \
	$(PAGES)

$(BUILD)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(OUR_CPPFLAGS) $(OUR_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/libsbx.a: $(LIB_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

# --as-needed keeps libcurl, which takes 7 ms to load, out of the tools that do not call it.
$(BUILD)/bin/%: $(BUILD)/obj/cmd/%.o $(BUILD)/obj/libsbx.a
	@mkdir -p $(@D)
	$(CC) $(OUR_CFLAGS) -pie $(OUR_LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libexec/sbx/sbx-proxy $(BUILD)/libexec/sbx/sbx-remote: $(BUILD)/libexec/sbx/%: $(BUILD)/obj/cmd/%.o $(BUILD)/obj/libsbx.a
	@mkdir -p $(@D)
	$(CC) $(OUR_CFLAGS) -pie $(OUR_LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libexec/sbx/%: $(BUILD)/obj/cmd/%.o $(BUILD)/obj/libsbx.a
	@mkdir -p $(@D)
	$(CC) $(OUR_CFLAGS) $(STATIC) $(OUR_LDFLAGS) -o $@ $^
	@chmod 755 $@

$(SCRIPTS:%=$(BUILD)/bin/%): $(BUILD)/bin/%: cmd/%.sh Makefile
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@ && chmod +x $@

$(BUILD)/share/sbx:
	@mkdir -p $(@D)
	ln -sfnr share $@

$(PAGES):
	@mkdir -p $(@D)
	ln -sfnr man/$(@F) $@

FILTERS = $(BUILD)/gen/sandbox-filter.inc $(BUILD)/gen/command-filter.inc
$(BUILD)/obj/lib/local/keeper/confine.o $(BUILD)/obj/lib/local/init/tag.o: $(FILTERS)
$(BUILD)/gen/%-filter.inc: $(BUILD)/gen/filter-rules
	$< $* >$@

$(BUILD)/gen/filter-rules: lib/local/filter-rules.c
	@mkdir -p $(@D)
	$(HOSTCC) -D_GNU_SOURCE -o $@ $< -lseccomp

# `make deps test` must install before it compiles, also under -j.
$(LIB_OBJECTS) $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard cmd/*.c tests/*/*.c)) $(BUILD)/gen/filter-rules: \
	| $(filter deps deps-dev,$(MAKECMDGOALS))

PACKAGES = gcc libc6-dev libjq-dev libcurl4-openssl-dev libseccomp-dev libunistring-dev libcmark-dev libmd-dev \
	libxml2-dev libsqlite3-dev libarchive-dev \
	jq curl ca-certificates python3 python3-pip python3-venv python3-pytest bats procps mount
DEV_PACKAGES = clang clang-format clang-tidy libclang-rt-dev shellcheck mandoc hyperfine bubblewrap runc \
	git python3-matplotlib python3-doc nodejs default-jdk-headless
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

define install_missing
	@missing=$$(for package in $(1); do \
		dpkg-query -W -f '$${Status}\n' $$package 2>/dev/null | grep -q 'ok installed' || echo $$package; \
	done); \
	[ -z "$$missing" ] || { echo installing $$missing && $(SUDO) apt-get update -q && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $$missing; }
endef

deps:
	$(call install_missing,$(PACKAGES))
	@if grep -qsx 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns && [ -n "$(SUDO)" ] && \
		! grep -qsF '$(KEEPER)' /etc/apparmor.d/sbx; then $(MAKE) apparmor; fi

deps-dev: deps
	$(call install_missing,$(DEV_PACKAGES))
	[ -x $(LINTERS)/bin/mypy ] || { /usr/bin/python3 -m venv $(LINTERS) && $(LINTERS)/bin/pip -q install ruff mypy; }

KEEPER = $(abspath $(BUILD))/libexec/sbx/sbx-keeper
apparmor:
	sed 's|"/usr.*"|"$(KEEPER)"|' share/apparmor/sbx | $(SUDO) tee /etc/apparmor.d/sbx >/dev/null
	$(SUDO) apparmor_parser --replace /etc/apparmor.d/sbx

demo: export TASK ?= print the first ten Fibonacci numbers
demo: all
	@PATH="$(abspath $(BUILD))/bin:$$PATH"; \
	if [ -n "$$OPENAI_API_KEY$$OPENAI_BASE_URL$$LIGHTNING_API_KEY$$LIGHTNING_SANDBOX_API_KEY" ]; then \
		sbx-loop "$$TASK"; \
	else \
		llm-local -- sbx-loop "$$TASK"; \
	fi

TESTS = tests tests/contract
BACKENDS = daytona lightning lizard
$(BUILD)/tests/rules: $(BUILD)/obj/tests/helpers/rules.o $(BUILD)/obj/libsbx.a
	@mkdir -p $(@D)
	$(CC) $(OUR_CFLAGS) -pie $(OUR_LDFLAGS) -o $@ $^

BATS = SBX_TEST_BUILD="$(abspath $(BUILD))" bats
test: all $(BUILD)/tests/rules
	@status=0; $(BATS) $(TESTS) || status=1; \
	for backend in $(if $(filter tests/contract%,$(TESTS)),$(BACKENDS)); do \
		echo "# the contract, on the double of $$backend"; \
		SBX_TEST_BACKEND=$$backend $(BATS) $(filter tests/contract%,$(TESTS)) || status=1; \
	done; exit $$status

INTEROP = $(BUILD)/interop
$(INTEROP)/made: tests/interop/requirements.txt
	/usr/bin/python3 -m venv --clear $(@D) && $(@D)/bin/pip -q install -r $< && touch $@

test-interop: all $(INTEROP)/made
	SBX_TEST_VENV="$(abspath $(INTEROP))" $(BATS) tests/interop

LIVE = $(if $(DAYTONA_API_KEY),daytona) $(if $(LIGHTNING_SANDBOX_API_KEY)$(LIGHTNING_API_KEY),lightning) \
	$(if $(LIZARD_API_KEY),lizard)
test-live: all
	$(if $(strip $(LIVE)),,$(error set DAYTONA_API_KEY, LIGHTNING_SANDBOX_API_KEY or LIZARD_API_KEY))
	@status=0; for backend in $(LIVE); do \
		echo "# the contract, on your account at $$backend"; \
		SBX_TEST_LIVE=1 SBX_TEST_BACKEND=$$backend $(BATS) tests/contract || status=1; \
	done; exit $$status

SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all
test-sanitized:
	SBX_TEST_SANITIZED=1 ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 \
		$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g $(SANITIZE)' STATIC=-pie test

FUZZERS = $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS = 60
fuzz:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g $(SANITIZE) -fsanitize=fuzzer-no-link' \
		$(FUZZERS:%=run-fuzzer-%)

$(BUILD)/tests/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/libsbx.a | $(BUILD)/share/sbx
	@mkdir -p $(@D)
	$(CC) $(OUR_CFLAGS) -fsanitize=fuzzer $(OUR_LDFLAGS) -o $@ $^ $(LIBS)

# libjq 1.6 itself leaks a value on some syntax errors.
run-fuzzer-reply: export ASAN_OPTIONS = detect_leaks=0
run-fuzzer-%: $(BUILD)/tests/fuzz-%
	python3 -B tests/fuzz/seeds.py $(BUILD)/corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=5 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/ $(BUILD)/corpus/$*

bench: all
	PATH="$(abspath $(BUILD))/bin:$$PATH" python3 -B tests/bench/bench.py $(BENCH)

LINTERS = $(BUILD)/linters
C_FILES = $(shell find cmd lib tests -name '*.[ch]')
SHELL_FILES = .ci/run $(shell find cmd share tests -name '*.sh' -o -name '*.bash')
PYTHON_SOURCE = $(shell find cmd lib share -name '*.py')
lint: $(FILTERS)
	$(MAKE) -s BUILD=$(BUILD)/strict CFLAGS='$(CFLAGS) -Werror' all
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(nproc)" -I{} \
		clang-tidy --quiet {} -- $(OUR_CPPFLAGS) -std=gnu11 $(WARNINGS)
	shellcheck $(SHELL_FILES)
	shellcheck --shell=bats --exclude=SC2016,SC2030,SC2031,SC2154 tests/*.bats tests/*/*.bats
	mandoc -T lint -W warning man/*
	$(LINTERS)/bin/ruff check --no-cache --line-length 110 . tests/doubles/llama-server
	$(if $(PYTHON_SOURCE),$(LINTERS)/bin/mypy --strict --cache-dir $(BUILD)/mypy $(PYTHON_SOURCE))

clean:
	rm -rf $(BUILD)

-include $(wildcard $(LIB_OBJECTS:.o=.d) $(BUILD)/obj/cmd/*.d $(BUILD)/obj/tests/*/*.d)
