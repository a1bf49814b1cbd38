# `make` builds every tool into build/bin, usable in place.  See README.md for the other targets.
VERSION = 0.1.0
BUILD = build

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2
HOSTCC ?= $(CC)
# The keeper and the init start faster when static, and the init needs no libraries in its jail.
STATIC = -static-pie

OUR_CPPFLAGS = -D_GNU_SOURCE -DSBX_VERSION='"$(VERSION)"' -iquote lib -iquote $(BUILD)/gen $(CPPFLAGS)
OUR_CFLAGS = -std=gnu11 -Wall -Wextra -Wno-missing-field-initializers -fPIE \
	-fstack-protector-strong -ffunction-sections -fdata-sections $(CFLAGS)
OUR_LDFLAGS = -Wl,-z,relro,-z,now,--as-needed,--gc-sections $(LDFLAGS)
LIBS = -ljq -lunistring -lresolv -lcurl -lcmark

HELPERS = sbx-keeper sbx-init
TOOLS = $(filter-out $(HELPERS),$(basename $(notdir $(wildcard cmd/*.c))))
SCRIPTS = $(basename $(notdir $(wildcard cmd/*.sh)))
LIB_SOURCES = $(filter-out lib/local/filter-rules.c,$(wildcard lib/*.c lib/*/*.c lib/*/*/*.c))
LIB_OBJECTS = $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o)

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(addprefix $(BUILD)/bin/,$(TOOLS) $(SCRIPTS)) $(HELPERS:%=$(BUILD)/libexec/sbx/%) $(BUILD)/share/sbx

$(BUILD)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(OUR_CPPFLAGS) $(OUR_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/libsbx.a: $(LIB_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

# --as-needed keeps libcurl, which takes 7 ms to load, out of the tools that do not call it.
$(BUILD)/bin/%: $(BUILD)/obj/cmd/%.o $(BUILD)/obj/libsbx.a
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

$(BUILD)/obj/lib/local/keeper/confine.o: $(BUILD)/gen/filter.inc
$(BUILD)/gen/filter.inc: lib/local/filter-rules.c
	@mkdir -p $(@D)
	$(HOSTCC) -D_GNU_SOURCE -o $(@D)/filter-rules $< -lseccomp
	$(@D)/filter-rules >$@

clean:
	rm -rf $(BUILD)

-include $(wildcard $(LIB_OBJECTS:.o=.d) $(BUILD)/obj/cmd/*.d)
