# Installing and packaging.  The Makefile includes this.
.PHONY: deb dist install test-install uninstall

PREFIX ?= /usr/local
PACKAGING = share/packaging
COMMANDS = $(sort $(TOOLS) $(SCRIPTS))

# bash-completion looks for a file that is named after the command.
BASH_COMPLETIONS = $(COMMANDS:%=$(BUILD)/share/bash-completion/completions/%)
ZSH_COMPLETION = $(BUILD)/share/zsh/site-functions/_sbx
all: $(BASH_COMPLETIONS) $(ZSH_COMPLETION)

$(BASH_COMPLETIONS): share/completions/sbx.bash
$(ZSH_COMPLETION): share/completions/sbx.zsh
$(BASH_COMPLETIONS) $(ZSH_COMPLETION): cmd
	@mkdir -p $(@D)
	@sed 's/@COMMANDS@/$(COMMANDS)/' $(filter-out cmd,$^) >$@

# $(call files_in,DIRECTORY...): a command that lists their files, without what editors and Python leave.
LITTER = .* *~ *.orig *.rej *.pyc *.egg-info __pycache__ build
files_in = find -L $(1) -mindepth 1 \( $(LITTER:%=-name '%' -o) -false \) -prune -o -type f -print

BUILT = $(COMMANDS:%=bin/%) $(HELPERS:%=libexec/sbx/%) \
	$(patsubst $(BUILD)/%,%,$(PAGES) $(BASH_COMPLETIONS) $(ZSH_COMPLETION))

# Through the environment, so that the directory's name may hold spaces and quotes.
install uninstall: export INSTALL_ROOT = $(DESTDIR)$(PREFIX)
install: all
	@{ printf '%s\n' $(BUILT) && cd $(BUILD) && $(call files_in,share/sbx); } | \
		grep -Ev '^share/sbx/(demo|packaging)/' | sh $(PACKAGING)/install.sh "$$INSTALL_ROOT" $(BUILD)

uninstall:
	@sh $(PACKAGING)/install.sh "$$INSTALL_ROOT"

# The last commit's time.  An archive has no commits, but its files bear that time.
SOURCE_DATE_EPOCH ?= $(shell { [ -e .git ] && git log -1 --format=%ct; } || stat -c %Y Makefile)

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/sbx PREFIX=/usr
	SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) bash $(PACKAGING)/deb.sh $(BUILD)/deb $(VERSION)

DIST = sbx-$(VERSION)
dist:
	@mkdir -p $(BUILD)
	@{ printf '%s\n' Makefile README.md .clang-format .clang-tidy .gitignore .shellcheckrc && \
		$(call files_in,.ci cmd lib man share tests); } | LC_ALL=C sort | \
		tar -c -f $(BUILD)/$(DIST).tar.gz -I 'gzip -9n' --format=ustar --dereference --hard-dereference \
			--transform='s|^|$(DIST)/|' --owner=0 --group=0 --numeric-owner --mode=a=rX,u+w \
			--mtime=@$(SOURCE_DATE_EPOCH) --verbatim-files-from -T -
	@echo $(BUILD)/$(DIST).tar.gz

test-install: all
	$(BATS) tests/install
