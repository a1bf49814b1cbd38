# `make test-compat` checks that what worked with the last release works with this build.
.PHONY: test-compat test-compat-stored test-compat-suite

# Change this at each release, and then empty exceptions.txt.
RELEASED_COMMIT = a45ae8fefe775ed0db85e21f0b57aef8b327fd55
# The release needs these to build, and today's code does not.
RELEASED_PACKAGES = libcmark-dev
RELEASED = $(abspath $(BUILD))/released/$(RELEASED_COMMIT)
RELEASED_SUITE = $(BUILD)/released/suite

$(RELEASED).tar:
	@git cat-file -e '$(RELEASED_COMMIT)^{commit}' || { \
		echo "test-compat needs the released commit $(RELEASED_COMMIT), which git cannot find here."; \
		echo "Run it in a git clone that has the whole history; 'git fetch --unshallow' completes a shallow one."; \
		exit 1; } >&2
	@mkdir -p $(@D)
	git archive -o $@ $(RELEASED_COMMIT)

$(RELEASED)/built: $(RELEASED).tar
	mkdir -p $(@D) && tar -xf $< -C $(@D)
	$(MAKE) -C $(@D) BUILD=build all
	touch $@

# The two parts run one after the other, because each keeps every core busy.
test-compat: $(RELEASED).tar
	@$(MAKE) test-compat-stored; stored=$$?; $(MAKE) test-compat-suite && exit $$stored

# The released tools store things, and today's tools use them.
test-compat-stored: all $(TEST_PROGRAMS) $(RELEASED)/built
	SBX_TEST_RELEASED="$(RELEASED)/build" $(BATS) tests/compat

# The release's own Makefile runs its suite on today's build.  "-o all" keeps it from building.
test-compat-suite: all $(TEST_PROGRAMS) $(RELEASED).tar
	rm -rf $(RELEASED_SUITE) && mkdir $(RELEASED_SUITE) && tar -xf $(RELEASED).tar -C $(RELEASED_SUITE)
	tests/compat/skip-exceptions.sh tests/compat/exceptions.txt $(RELEASED_SUITE)
	$(MAKE) -C $(RELEASED_SUITE) -o all BUILD="$(abspath $(BUILD))" TEST_PROGRAMS= test
