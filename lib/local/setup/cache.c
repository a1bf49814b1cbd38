#include <stdlib.h>
#include <unistd.h>

#include "base/os.h"
#include "local/setup/setup.h"

int
setup_open(struct setup *setup, struct error *err)
{
	return cache_open(CACHE_SETUPS, setup->key, &setup->path, &setup->directory, err);
}

void
setup_release(struct setup *setup)
{
	fd_close(&setup->directory);
	free(setup->path);
	setup->path = NULL;
}

int
setup_list(jv *records, struct error *err)
{
	JSON_AUTO jv entries = jv_array();

	if (cache_list(CACHE_SETUPS, &entries, err) < 0)
		return -1;
	JSON_EACH (entry, entries) {
		jv info = jv_copy(entry.value);

		json_delete(&info, "room");
		json_delete(&info, "version");
		json_push(records, json_object("sbx_setup", info));
	}
	return 0;
}

bool
setup_has(const struct setup *setup, const char *name)
{
	return faccessat(setup->directory, name, F_OK, 0) == 0;
}

bool
setup_has_root(const struct setup *setup)
{
	return setup_has(setup, LAYER_WHOLE_ROOT) || setup_has(setup, LAYER_CHANGED_ROOT);
}
